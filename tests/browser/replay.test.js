import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { it } from "node:test";
import { SMALL_POND, describeOnEachDevice } from "../support/browser.js";
import { createTempDirectory } from "../support/server.js";
import { waitUntil } from "../support/wait-until.js";

const createLog = (...lines) =>
  [{ format: "pond-log", version: 1, ...SMALL_POND, seed: 1 }, ...lines]
    .map((line) => `${JSON.stringify(line)}\n`)
    .join("");

/** A 10-minute log, mostly idle, with an island command at the start, in the middle and near the end. */
const LONG_LOG = createLog(
  { tick: 0, type: "island", x: 20, y: 20 },
  { tick: 18_000, type: "island", x: 40, y: 20 },
  { tick: 35_900, type: "island", x: 60, y: 20 },
  { tick: 36_000, type: "end" },
);

const DISPLAY_LOG = join(createTempDirectory(), "display.jsonl");
writeFileSync(DISPLAY_LOG, createLog({ tick: 20, type: "island", x: 20, y: 20 }, { tick: 40, type: "end" }));

/** Waits until the latest `playback` message has every field of `expected`. */
const waitForPlayback = (page, expected) =>
  waitUntil(async () => {
    const playback = await page.getLastMessage("playback");
    return Object.entries(expected).every(([name, value]) => playback?.[name] === value);
  });

async function dropFile(page, name, text) {
  const dataTransfer = await page.tab.evaluateHandle(
    (file) => {
      const transfer = new DataTransfer();
      transfer.items.add(new File([file.text], file.name));
      return transfer;
    },
    { name, text },
  );
  await page.tab.dispatchEvent("body", "dragover", { dataTransfer });
  await page.tab.getByText("Drop a log to replay it").waitFor();
  await page.tab.dispatchEvent("body", "drop", { dataTransfer });
}

function defineReplayTests(fixture) {
  async function openReplayAt(tick) {
    const { id } = await fixture.requestJson("POST", "api/replays", { body: LONG_LOG });
    const page = await fixture.gotoAndWait({ path: `replays/${id}?tick=${tick}` });
    await waitForPlayback(page, { tick, playing: false });
    return page;
  }

  it("steps by one tick, and seeks by dragging", async () => {
    const page = await openReplayAt(17_998);
    await page.press("Step forward");
    await page.press("Step forward");
    await page.waitForPicture(({ isIsland }) => isIsland(40, 20));
    await page.tab.keyboard.press(",");
    await page.waitForPicture(({ isIsland }) => !isIsland(40, 20));
    assert.match(await page.tab.locator("#clock").innerText(), /4:59 \/ 10:00\s+tick 17999/);

    const { x, y, width, height } = await page.getSlider("Position").boundingBox();
    await page.dragThroughPoints([0.5, 0.2, 0.75].map((fraction) => ({ x: x + fraction * width, y: y + height / 2 })));
    await waitUntil(async () => Math.abs((await page.getLastMessage("playback")).tick - 27_000) < 300);
    await page.waitForPicture(({ isIsland }) => isIsland(40, 20) && !isIsland(60, 20));
  });

  it("draws activity bars at the commands' ticks", async () => {
    const page = await openReplayAt(0);
    const bars = [...(await page.tab.locator("#activity path").first().getAttribute("d")).matchAll(/v([\d.]+)/g)];
    const positions = bars.flatMap(([, length], i) => (length > 5 ? [(i / bars.length).toFixed(1)] : []));
    assert.deepEqual(positions, ["0.0", "0.5", "1.0"]);
  });

  it("changes speed, skips idle intervals, stops at the end and loops", async () => {
    const page = await openReplayAt(0);
    await page.tab.getByLabel("Speed").selectOption("0.25×");
    await page.press("Play");
    await waitForPlayback(page, { playing: true, speed: 0.25 });
    await page.press("Pause");
    await waitForPlayback(page, { playing: false });

    await page.tab.getByLabel("Speed").selectOption("16×");
    await page.press("Skip idle");
    await page.press("Play");
    await waitForPlayback(page, { tick: 36_000, playing: false, speed: 16 });
    await page.waitForPicture(({ isIsland }) => isIsland(60, 20));

    await page.press("Loop");
    await page.press("Skip idle");
    await page.getSlider("Position").fill("35950");
    await waitForPlayback(page, { tick: 35_950, loop: true, skip_idle: false });
    await page.press("Play");
    await page.waitForPicture(({ isIsland }) => !isIsland(40, 20));
  });

  it("shares playback between viewers, and forks a room", async () => {
    const firstPage = await openReplayAt(100);
    await firstPage.press("Share");
    await firstPage.press(firstPage.getRadio("Watch together"));
    const secondPage = await fixture.gotoAndWait({ path: await firstPage.copyField("link") });
    await secondPage.getSlider("Position").fill("20000");
    await firstPage.waitForPicture(({ isIsland }) => isIsland(40, 20));

    await secondPage.press("Continue from here");
    await secondPage.tab.locator("body[data-role=own]").waitFor();
    await (await secondPage.waitUntilReady()).drag([60, 30]);
    await secondPage.waitForPicture(({ isIsland, isFlat }) => isIsland(40, 20) && !isIsland(60, 20) && !isFlat);
  });

  it("opens a private room's history, links to a tick, and resumes after a server restart", async () => {
    const { own } = await fixture.createRoom({ visibility: "private" });
    const post = (body) => fixture.requestJson("POST", `api/rooms/${fixture.room}/commands`, { body, key: own });
    const { tick } = await post({ type: "island", x: 20, y: 20 });
    await post({ type: "clear" });

    const page = await fixture.gotoAndWait({ key: own, reducedMotion: "reduce" });
    await Promise.all([page.tab.waitForEvent("load"), page.selectMenuItem("History")]);
    await waitForPlayback(page, { playing: false, skip_idle: true });
    await page.getSlider("Position").fill(String(tick));
    await page.waitForPicture(({ hasIslands }) => hasIslands);
    await page.press("Share");
    const link = await page.copyField("link");
    assert.ok(!link.includes(own));
    await page.press("Close");

    await fixture.restartServer();
    await (await fixture.gotoAndWait({ path: link })).waitForPicture(({ hasIslands }) => hasIslands);
    await waitUntil(async () => (await page.getTraffic()).received.filter(({ type }) => type === "hello").length === 2);
    await waitForPlayback(page, { tick, playing: false });
  });

  it("plays a selected log, and reports the line number of an invalid one", async () => {
    const page = await fixture.gotoPage({ path: "replays/new" });
    async function selectFile(text) {
      const [chooser] = await Promise.all([page.tab.waitForEvent("filechooser"), page.press("Choose a file")]);
      await chooser.setFiles({ name: "my log.jsonl", mimeType: "text/plain", buffer: Buffer.from(text) });
    }
    await selectFile(createLog({ tick: 0, type: "splosh" }));
    await page.waitForDialogText(/my log.jsonl.*2.*splosh/i);
    await page.expectHttpError(422);
    await page.press("Close");

    await selectFile(LONG_LOG);
    await (await page.waitUntilReady()).waitForPicture(({ hasIslands }) => hasIslands);
    assert.equal(await page.tab.title(), "my log.jsonl · pond");
  });

  it("plays a log that is dropped on a room or the lobby, and warns of a truncated last line", async () => {
    for (const page of [await fixture.gotoAndWait(), await fixture.gotoPage({ path: "rooms/" })]) {
      await dropFile(page, "torn.jsonl", LONG_LOG.slice(0, -6));
      await page.status.getByText(/torn.jsonl:5/).waitFor();
      await (await page.waitUntilReady()).waitForPicture(({ hasIslands }) => hasIslands);
    }
  });

  it("retries after a 429 response", async () => {
    await fixture.createRoom();
    const busy = { status: 429, json: { type: "error", code: "rate_limited", message: "wait" } };
    const prepare = (tab) => tab.route("**/replays?*", (route) => route.fulfill(busy), { times: 1 });
    await (await fixture.gotoAndWait({ path: `history/${fixture.room}`, prepare })).expectHttpError(429);
  });

  it("retries while a room's state is unconfirmed", async () => {
    await fixture.createRoom();
    const unconfirmed = { status: 503, json: { type: "error", code: "unconfirmed", message: "try again" } };
    const prepare = (tab) => tab.route("**/replays?*", (route) => route.fulfill(unconfirmed), { times: 1 });
    await (await fixture.gotoAndWait({ path: `history/${fixture.room}`, prepare })).expectHttpError(503);
  });

  it("loops a locked replay without controls", async () => {
    const page = await fixture.gotoAndWait({ path: "replays/foyer" });
    await page.tab.keyboard.press("Space");
    for (const expected of [true, false, true]) await page.waitForPicture(({ hasIslands }) => hasIslands === expected);
    assert.deepEqual([await page.tab.getByRole("button").count(), await page.getSentMessages("playback")], [0, []]);
  });

  it("reports an unknown replay ID", async () => {
    await (await fixture.gotoPage({ path: "replays/nosuch" })).waitForDialogText(/no such replay/);
  });
}

describeOnEachDevice("a replay", defineReplayTests, { flags: ["--replay", `foyer=${DISPLAY_LOG}`] });
