import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, it } from "node:test";
import { pathToFileURL } from "node:url";
import { useBrowserFixture } from "../support/browser.js";
import { projectPath } from "../support/project.js";
import { createTempDirectory } from "../support/server.js";
import { waitUntil } from "../support/wait-until.js";

/** Exported by the first version of the page. Every later version must open it. */
const VERSION_1_LAYOUT = projectPath("tests/browser/version-1.wall.json");

const SMALL_SCREEN = { viewport: { width: 160, height: 90 } };
const PAIR = ["left", "right"].map((name, i) => ({ name, x: 50 * i, y: 0, width: 48, height: 64 }));

async function fillField(page, label, value) {
  const field = page.tab.getByLabel(label, { exact: true });
  await field.fill(String(value));
  await field.blur();
}

async function importFile(page, text) {
  const [chooser] = await Promise.all([page.tab.waitForEvent("filechooser"), page.press("Import")]);
  await chooser.setFiles({ name: "wall.json", mimeType: "application/json", buffer: Buffer.from(text) });
}

describe("the wall page", () => {
  const fixture = useBrowserFixture();
  const fetchLayout = (room = fixture.room) => fixture.requestJson("GET", `api/rooms/${room}/wall`);

  async function openWall(setup) {
    const keys = await fixture.createRoom(setup);
    await fixture.requestJson("PUT", `api/rooms/${fixture.room}/wall`, { key: keys.own, body: { screens: PAIR } });
    const page = await fixture.gotoPage({ path: `walls/${fixture.room}#key=${keys.own}` });
    await page.tab.getByText("0 of 2 online").waitFor();
    return page;
  }

  async function submitWall(page, name = fixture.room) {
    await page.tab.getByLabel("Name, for the screens").fill(name);
    await page.press("Create wall");
  }

  it("creates a running wall from a grid's measurements", async () => {
    const page = await fixture.gotoPage({ path: "rooms/" });
    await page.press(page.tab.getByRole("link", { name: "Display wall" }));
    const measurements = { Columns: 2, Rows: 1, "Picture width": 1600, "Picture height": 900, "Gap across": 50 };
    for (const [label, value] of Object.entries(measurements)) await fillField(page, label, value);
    await page.tab.getByLabel("Screens are mounted").selectOption("90° clockwise");
    await page.tab.getByLabel("Resolution").selectOption("720p");
    await page.tab.getByText("The pond will be 370 × 320 cells.").waitFor();
    await submitWall(page);

    const url = await page.copyField("address of b1");
    assert.equal(url, `${fixture.server.url}s/${fixture.room}.b1`);
    const screen = await fixture.gotoPage({ path: url, ...SMALL_SCREEN });
    await page.tab.getByRole("row", { name: /^b1 (Online|Late) \d+ fps \d+ ms/ }).waitFor();
    await page.press(page.getRadio("Identify"));
    await screen.tab.getByRole("heading", { name: "b1" }).waitFor();
    await page.press(page.getRadio("Test pattern"));
    await screen.tab.getByRole("img", { name: "Test pattern" }).waitFor();

    await fillField(page, "Trim of b1", -12);
    const expected = { name: "b1", x: 950, y: 0, width: 900, height: 1600, rotation: 90, trim_ms: -12 };
    await waitUntil(async () => (await fetchLayout()).screens[1].trim_ms === -12);
    assert.deepEqual((await fetchLayout()).screens[1], expected);
  });

  it("reports a disconnected screen by name", async () => {
    const page = await openWall();
    const screens = await Promise.all(
      PAIR.map(({ name }) => fixture.gotoPage({ path: `s/${fixture.room}.${name}`, ...SMALL_SCREEN })),
    );
    await page.tab.getByText("2 of 2 online").waitFor();
    await screens[1].tab.close();
    await page.tab.getByRole("alert").getByText("Lost: right", { exact: true }).waitFor();
  });

  it("saves a launcher that polls the server and has a private room's play key", async () => {
    const page = await openWall({ visibility: "private" });
    const { name, bytes } = await page.download(() => page.press("Launcher of left"));
    const file = join(createTempDirectory(), name);
    writeFileSync(file, bytes);
    await page.tab.close();

    let screen;
    await fixture.restartServer("SIGTERM", async () => {
      screen = await fixture.gotoPage({ path: pathToFileURL(file).href, ...SMALL_SCREEN });
      await screen.tab.getByText("Waiting for the pond").waitFor();
    });
    await screen.canvas.waitFor();
    assert.equal((await screen.getLastMessage("you")).role, "play");
    screen.errors = screen.errors.filter((error) => !error.includes("ERR_CONNECTION_REFUSED"));
  });

  it("positions screens freely, and keeps the stored layout after an invalid edit or file", async () => {
    const page = await openWall();
    await page.press("Add a screen");
    await fillField(page, "y of s3", 70);
    await waitUntil(async () => (await fetchLayout()).screens[2]?.y === 70);
    const before = await fetchLayout();

    await fillField(page, "Name of screen 3", "left");
    await page.tab
      .getByRole("alert")
      .getByText(/screens\[2\]: name must be.*runs on as it was/)
      .waitFor();
    await importFile(page, JSON.stringify({ screens: [{ ...PAIR[0], rotation: 45 }] }));
    await page.waitForDialogText(/screens\[0\]: rotation must be/);
    assert.deepEqual(await fetchLayout(), before);
    await page.expectHttpError(400);
  });

  it("imports a layout of version 1, exports it unchanged, and moves it to a pond that fits", async () => {
    const fixtureText = readFileSync(VERSION_1_LAYOUT, "utf8");
    const page = await openWall();
    await importFile(page, fixtureText);
    await page.tab.getByText("0 of 6 online").waitFor();
    const { bytes } = await page.download(() => page.press("Export"));
    assert.deepEqual(JSON.parse(bytes), JSON.parse(fixtureText));

    await page.press("Make a pond that fits");
    await page.tab.getByText("The pond will be").waitFor();
    await submitWall(page, "fitting");
    await page.tab.getByText("0 of 6 online").waitFor();
    assert.deepEqual(await fetchLayout("fitting"), JSON.parse(fixtureText));
  });

  it("deletes the new room when its layout is rejected", async () => {
    const page = await fixture.gotoPage({ path: "walls/" });
    await importFile(page, `\ufeff${JSON.stringify({ screens: [{ ...PAIR[0], colour: "red" }] })}`);
    await page.tab.getByLabel("x of left").waitFor();
    await submitWall(page);
    await page.tab
      .getByRole("alert")
      .getByText(/screens\[0\].*colour/)
      .waitFor();
    assert.equal((await fixture.server.sendRequest("GET", `api/rooms/${fixture.room}`)).status, 404);
    await page.expectHttpError(400);
  });

  it("lets only the owner add and remove a room's wall", async () => {
    const { own } = await fixture.createRoom();
    await (await fixture.gotoPage({ path: `walls/${fixture.room}` })).waitForDialogText(/only a pond's owner/i);

    const page = await fixture.gotoAndWait({ key: own });
    await page.selectMenuItem("Display wall");
    await page.press("Start this wall");
    await waitUntil(
      async () => (await fixture.server.sendRequest("GET", `api/rooms/${fixture.room}/wall`)).status === 200,
    );
    await page.press("Remove the wall");
    await page.press("Remove");
    await page.waitUntilReady();
    assert.equal((await fixture.server.sendRequest("GET", `api/rooms/${fixture.room}/wall`)).status, 404);
    await page.expectHttpError(404);
  });
});
