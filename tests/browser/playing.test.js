import assert from "node:assert/strict";
import { describe, it } from "node:test";
import { useBrowserFixture } from "../support/browser.js";
import { waitUntil } from "../support/wait-until.js";

const PAUSE = { type: "pause", on: true };

const getSliderText = (page, name) => page.getSlider(name).getAttribute("aria-valuetext");

describe("room input", () => {
  const fixture = useBrowserFixture();

  it("opens the room main from the root URL", async () => {
    const page = await fixture.gotoAndWait({ path: "", viewport: { width: 400, height: 300 } });
    const { width, height, look, damping, paused } = await page.getSettings();
    assert.deepEqual([width, height, look, damping, paused], [480, 270, "lagoon", 0.994, false]);
    assert.equal(await page.tab.title(), "main · pond");
    assert.equal(await page.status.textContent(), "");
  });

  it("shows each page's splashes on the other", async () => {
    const pages = [await fixture.gotoAndWait(), await fixture.gotoAndWait()];
    await fixture.applyCommands(PAUSE); // so that a splash cannot settle between two polls
    for (const [player, watcher] of [pages, [...pages].reverse()]) {
      await fixture.applyCommands({ type: "reset" });
      await watcher.waitForPicture(({ isFlat }) => isFlat);
      await player.drag([30, 30]);
      await watcher.waitForPicture(({ isFlat }) => !isFlat);
    }
  });

  it("synchronizes the settings to current and later members", async () => {
    const [firstPage, secondPage] = [await fixture.gotoAndWait(), await fixture.gotoAndWait()];
    await firstPage.getButton("Settings").click();
    await firstPage.getSlider("Energy retention").fill("0.95");
    await firstPage.getSlider("Splash power").fill("0.8");
    await firstPage.getSlider("Raindrops").press("End");
    await firstPage.getButton("Rain").click();
    await firstPage.getButton("Pause").click();
    await firstPage.getRadio("Retro").check();

    for (const page of [secondPage, await fixture.gotoAndWait()]) {
      await page.getButton("Settings").click();
      await waitUntil(() => page.getRadio("Retro").isChecked());
      const values = ["Energy retention", "Splash power", "Raindrops"].map((name) => getSliderText(page, name));
      assert.deepEqual(await Promise.all(values), ["95.0%", "80%", "600 a second"]);
      assert.equal(await page.getButton("Rain").getAttribute("aria-pressed"), "true");
      assert.ok(await page.getButton("Play").isVisible());
    }

    await secondPage.getSlider("Energy retention").fill("0.999");
    await waitUntil(async () => (await getSliderText(firstPage, "Energy retention")) === "99.9%");
  });

  it("draws and erases islands while paused, and resumes", async () => {
    const page = await fixture.gotoAndWait();
    await page.getButton("Pause").click();
    await page.getRadio("Draw Island").check();
    await page.drag([10, 20], [80, 20]);
    await page.waitForPicture(({ isIsland }) => [10, 27, 45, 63, 80].every((x) => isIsland(x, 20)));

    await page.getRadio("Erase").check();
    await page.drag([45, 10], [45, 30]);
    await page.waitForPicture(({ isIsland }) => isIsland(27, 20) && !isIsland(45, 20));

    assert.equal((await page.getSettings()).paused, true);
    await page.getButton("Play").click();
    await waitUntil(async () => !(await page.getSettings()).paused);
  });

  it("keeps the islands on Reset Water, and removes them on Clear All", async () => {
    const page = await fixture.gotoAndWait();
    const splash = { type: "splash", x: 60, y: 30 };
    await page.getButton("Settings").click();
    await fixture.applyCommands(PAUSE, { type: "island", x: 20, y: 20 }, splash);
    await page.waitForPicture(({ isFlat, hasIslands }) => !isFlat && hasIslands);
    await page.getButton("Reset Water").click();
    await page.waitForPicture(({ isFlat, hasIslands }) => isFlat && hasIslands);

    await fixture.applyCommands(splash);
    await page.waitForPicture(({ isFlat }) => !isFlat);
    await page.getButton("Clear All").click();
    await page.waitForPicture(({ isFlat, hasIslands }) => isFlat && !hasIslands);
  });

  it("applies the splash power to taps, and to the rain while it is on", async () => {
    const page = await fixture.gotoAndWait();
    await page.getButton("Rain").click();
    await page.waitForPicture(({ isFlat }) => !isFlat);
    await page.getButton("Settings").click();
    await page.getSlider("Splash power").fill("0.6");
    await waitUntil(async () => (await page.getSettings()).rain.power === 0.6);

    await page.getButton("Rain").click();
    await waitUntil(async () => !(await page.getSettings()).rain.on);
    await page.getSlider("Splash power").fill("1");
    await page.drag([10, 10], [10, 20]);
    await waitUntil(async () => (await page.getSentMessages("splash")).length === 2);
    const [tap, dragSplash] = await page.getSentMessages("splash");
    assert.deepEqual([tap.power, dragSplash.from, (await page.getSentMessages("rain")).length], [1, [10, 10], 3]);
    assert.ok(dragSplash.power < 0.1);
  });

  it("works with only a keyboard", async () => {
    const page = await fixture.gotoAndWait();
    const { keyboard } = page.tab;
    for (const key of ["p", "Tab", "Space"]) await keyboard.press(key);
    await page.waitForPicture(({ isFlat }) => !isFlat);
    assert.ok(await page.tab.locator("#cursor").isVisible());

    await keyboard.press("i");
    await keyboard.down("Space");
    for (let i = 0; i < 10; i++) await keyboard.press("ArrowRight");
    await keyboard.up("Space");
    await page.waitForPicture(({ isIsland }) => [48, 58, 68].every((x) => isIsland(x, 32)) && !isIsland(72, 32));

    // Tab over the tools, Undo, Rain and Play to Settings, open it, and select the next look.
    for (const key of [...Array(5).fill("Tab"), "Enter", "Tab", "ArrowRight"]) await keyboard.press(key);
    await waitUntil(async () => (await page.getSettings()).look === "retro");
    await keyboard.press("Escape");
    assert.ok(await page.getRadio("Retro").isHidden());
    assert.ok(await page.getButton("Settings").evaluate((button) => button === document.activeElement));
  });

  it("hides the controls when idle, and shows them on pointer movement", async () => {
    const page = await fixture.gotoAndWait({ prepare: (tab) => tab.clock.install(), reducedMotion: "reduce" });
    const opacity = () => page.tab.locator("#controls").evaluate((form) => getComputedStyle(form).opacity);
    await page.tab.mouse.move(100, 100);
    await page.setHidden(true); // stops the heartbeat, which would time out on the clock jump
    await page.tab.clock.fastForward(5000);
    assert.equal(await opacity(), "0");
    await page.tab.mouse.move(110, 100);
    assert.equal(await opacity(), "1");
  });
});
