import assert from "node:assert/strict";
import { it } from "node:test";
import { describeOnEachDevice } from "../support/browser.js";
import { waitUntil } from "../support/wait-until.js";

const ISLAND = { type: "island", x: 20, y: 20, radius: 3 };

describeOnEachDevice("the menu", (fixture) => {
  it("switches between filling the window and letterboxing, and persists the choice", async () => {
    const page = await fixture.gotoAndWait({ query: "width=96&height=54&look=paper" });
    const { width, height } = page.tab.viewportSize();
    const filling = await page.canvas.boundingBox();
    assert.ok(filling.width >= width && filling.height >= height);

    await page.selectMenuItem("Show the whole pond");
    await page.tab.reload();
    const whole = await (await page.waitUntilReady()).canvas.boundingBox();
    assert.deepEqual([whole.width, whole.height], [width, Math.round((width * 54) / 96)]);
  });

  it("enters and leaves full screen", async () => {
    const page = await fixture.gotoAndWait();
    await page.selectMenuItem("Full screen");
    await page.tab.waitForFunction(() => document.fullscreenElement);
    await page.tab.keyboard.press("f");
    await page.tab.waitForFunction(() => !document.fullscreenElement);
  });

  it("saves the whole pond as a PNG with the WebGL shading", async () => {
    const page = await fixture.gotoAndWait({ query: "width=96&height=64&look=lagoon" });
    await fixture.applyCommands(ISLAND);
    await waitUntil(async () => (await page.getTraffic()).frames.length > 1);
    const { name, bytes } = await page.download(() => page.selectMenuItem("Save a picture"));
    assert.deepEqual([name, bytes.readUInt32BE(16), bytes.readUInt32BE(20)], [`${fixture.room}.png`, 384, 256]);
    const [sand, water, floor] = await Promise.all(
      [
        [82, 82],
        [200, 130],
        [370, 240],
      ].map((point) => page.readPixel(bytes, ...point)),
    );
    assert.ok(sand[0] > sand[2] + 20 && water[2] > water[0] + 50, `${sand} is not sand, or ${water} not water`);
    assert.notDeepEqual(water, floor);
  });

  it("shows the frame rate, bandwidth and round-trip time", async () => {
    const page = await fixture.gotoAndWait();
    const getStatistics = () => page.tab.locator("#statistics dd").allTextContents();
    await page.selectMenuItem("Statistics");
    await waitUntil(async () => /^0 fps,0\.[01] kB\/s,\d+ ms,96 × 64$/.test(await getStatistics()));
    await fixture.applyCommands({ type: "rain", on: true, rate: 120 });
    await waitUntil(async () => (await getStatistics()).slice(0, 2).every((value) => parseFloat(value) > 1));
  });

  it("downloads a private room's log", async () => {
    const { own } = await fixture.createRoom({ visibility: "private" });
    await fixture.requestJson("POST", `api/rooms/${fixture.room}/commands`, { body: ISLAND, key: own });
    const page = await fixture.gotoAndWait({ key: own });
    const { name, bytes } = await page.download(() => page.selectMenuItem("Download the log"));
    assert.equal(name, `${fixture.room}.jsonl`);
    assert.match(String(bytes), /^{"format":"pond-log".*"type":"island".*"type":"end"}\n$/s);
  });
});
