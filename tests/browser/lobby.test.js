import assert from "node:assert/strict";
import { it } from "node:test";
import { describeOnEachDevice, disableWebGl } from "../support/browser.js";
import { TestClient } from "../support/client.js";
import { waitUntil } from "../support/wait-until.js";

const LOBBY = { path: "rooms/" };

const getCards = (page, heading) => page.tab.getByRole("region", { name: heading }).getByRole("link");

describeOnEachDevice("the lobby", (fixture) => {
  it("lists only public rooms, and refreshes their thumbnails", async (t) => {
    await fixture.createRoom({ visibility: "public" });
    await fixture.createRoom({ name: "unlisted" });
    const player = await TestClient.join(fixture.server, fixture.room);
    t.after(() => player.close());

    const page = await fixture.gotoPage(LOBBY);
    const card = getCards(page, "Public ponds");
    await card.getByText("1 here").waitFor();
    assert.deepEqual(await card.getByRole("heading").allTextContents(), [fixture.room]);

    const readRedChannel = (canvas) => {
      const copy = new OffscreenCanvas(1, 1).getContext("2d");
      copy.drawImage(canvas, -20, -20);
      return copy.getImageData(0, 0, 1, 1).data[0];
    };
    const getRed = () => card.locator("canvas").evaluate(readRedChannel);
    await waitUntil(async () => (await getRed()) === 0xe8);
    await player.applyCommand({ type: "island", x: 20, y: 20, radius: 4 });
    await waitUntil(async () => (await getRed()) === 0x4a);

    await page.press(card);
    await (await page.waitUntilReady()).waitForPicture(({ hasIslands }) => hasIslands);
  });

  it("creates a room with the selected size and look, and lists it under Your ponds", async () => {
    await fixture.createRoom();
    const page = await fixture.gotoPage(LOBBY);
    await page.press("New pond");
    await page.press(page.getRadio("Retro"));
    assert.equal(await page.tab.getByLabel("Height").inputValue(), "200");
    await page.tab.getByLabel("Width").fill("160");
    await page.tab.getByLabel("Height").fill("90");
    await page.press(page.getRadio("Paper"));
    await page.press(page.getRadio("Private"));

    await page.tab.getByLabel("Name").fill(fixture.room);
    await page.press("Create pond");
    await page.waitForDialogText(/is taken/);
    await page.expectHttpError(409);

    await page.tab.getByLabel("Name").fill(" tea break ");
    await page.press("Create pond");
    await page.waitUntilReady();
    const [{ width, height, look, damping }, { role, visibility }] = [
      await page.getSettings(),
      await page.getLastMessage("you"),
    ];
    assert.deepEqual([width, height, look, damping, role, visibility], [160, 90, "paper", 0.982, "own", "private"]);
    assert.equal(page.tab.url(), `${fixture.server.url}rooms/tea-break`);

    await page.selectMenuItem("All ponds");
    await getCards(page, "Your ponds").getByText("Owner · private").waitFor();
  });

  it("starts a scene with moving water, and resends its splashes on Wave again", async () => {
    const page = await fixture.gotoPage({ ...LOBBY, prepare: disableWebGl });
    await page.press(page.tab.getByRole("button", { name: "Double slit" }));
    await page.waitUntilReady();
    assert.equal(await page.tab.title(), "Double slit · pond");
    await waitUntil(async () => (await page.getTraffic()).frames.length > 1);

    await page.press("Wave again");
    await waitUntil(async () => (await page.getSentMessages("splash")).length > 2);
    assert.equal(await page.getLastMessage("error"), undefined);
  });
});
