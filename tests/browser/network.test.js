import assert from "node:assert/strict";
import { describe, it } from "node:test";
import { useBrowserFixture } from "../support/browser.js";
import { FaultProxy } from "../support/fault-proxy.js";
import { waitUntil } from "../support/wait-until.js";

const RAIN = { type: "rain", on: true, rate: 60 };
const PAUSE = { type: "pause", on: true };
const MARKER = { type: "island", x: 20, y: 20 };

/** From proto/wire.md: the maximum number of unacknowledged frames, and the maximum backlog beyond them. */
const [WINDOW_FRAMES, BACKLOG_FRAMES] = [54, 40];

const countFrames = async (page) => (await page.getTraffic()).frames.length;

/** Runs in the page, and queues its binary messages until `decodeFrames` is called, as a slow decoder would. */
function installFrameQueue() {
  const queue = (window.frameQueue = []);
  window.decodeFrames = (count) => queue.splice(0, count).forEach((deliver) => deliver());
  window.WebSocket = class extends WebSocket {
    set onmessage(handler) {
      const enqueue = (event) => (typeof event.data === "string" ? handler(event) : queue.push(() => handler(event)));
      super.onmessage = handler && enqueue;
    }
  };
}

/** Waits until the test's room has advanced by `count` ticks. */
async function waitForTicks(fixture, count) {
  const getTick = () => fixture.applyCommands({ type: "rain" });
  const end = (await getTick()) + count;
  await waitUntil(async () => (await getTick()) >= end);
}

describe("on a faulty network or slow device, the page", () => {
  const fixture = useBrowserFixture();

  async function openThroughProxy(t, conditions = {}) {
    const proxy = Object.assign(await FaultProxy.start(fixture.server.port), conditions);
    const page = await fixture.gotoAndWait({ url: proxy.url });
    t.after(() => proxy.stop());
    return { proxy, page };
  }

  /** Waits until the page shows the paused room's exact picture, within the codec's error bound of 2 levels. */
  async function assertShowsFinalPicture(page) {
    const { shades: exact, isFlat } = await (await fixture.gotoAndWait({ query: "frames=whole" })).readPicture();
    assert.ok(!isFlat);
    await page.waitForPicture(({ shades }) => shades.every((shade, i) => Math.abs(shade - exact[i]) <= 2));
  }

  it("receives no frames while hidden, and resumes with a key frame", async () => {
    const page = await fixture.gotoAndWait();
    await fixture.applyCommands(RAIN);
    await page.waitForPicture(({ isFlat }) => !isFlat);

    await page.setHidden(true);
    await page.flushSocket();
    const whenHidden = await countFrames(page);
    await waitForTicks(fixture, WINDOW_FRAMES + BACKLOG_FRAMES);
    await fixture.applyCommands(PAUSE);
    assert.equal(await countFrames(page), whenHidden);

    await page.setHidden(false);
    await assertShowsFinalPicture(page);
    const onReturn = (await page.getTraffic()).frames.slice(whenHidden);
    assert.ok(onReturn[0] === "key" && onReturn.length < 5, String(onReturn));
  });

  async function openWithFrameQueue() {
    const page = await fixture.gotoPage({ prepare: (tab) => tab.addInitScript(installFrameQueue) });
    await page.tab.waitForFunction(() => window.frameQueue.length > 0);
    await page.tab.evaluate(() => window.decodeFrames(Infinity));
    return page.waitUntilReady();
  }

  it("has a bounded lag when it decodes too slowly", async () => {
    const page = await openWithFrameQueue();
    await fixture.applyCommands(RAIN);
    await waitUntil(async () => {
      await waitForTicks(fixture, WINDOW_FRAMES + BACKLOG_FRAMES + 10);
      assert.ok((await page.tab.evaluate(() => window.frameQueue.length)) <= WINDOW_FRAMES);
      await page.tab.evaluate(() => window.decodeFrames(Infinity));
      return (await page.getTraffic()).frames.includes("whole");
    });

    await fixture.applyCommands(MARKER);
    for (let decodedCount = 0; !(await page.readPicture()).hasIslands; decodedCount++) {
      assert.ok(decodedCount <= 2 * WINDOW_FRAMES, `no marker after ${decodedCount} frames`);
      await page.tab.waitForFunction(() => window.frameQueue.length > 0);
      await page.tab.evaluate(() => window.decodeFrames(1));
      await waitForTicks(fixture, 4);
    }
  });

  // tests/client/frame-stream.test.js shows that acknowledgements keep this window open over a 150 ms round trip.
  it("gets a window of deltas without waiting for a round trip", async () => {
    const page = await openWithFrameQueue();
    await page.flushSocket();
    await fixture.applyCommands(RAIN);
    await waitUntil(async () => (await countFrames(page)) > WINDOW_FRAMES);
    assert.deepEqual((await page.getTraffic()).frames, ["key", ...Array(WINDOW_FRAMES).fill("delta")]);
  });

  for (const ticksBehind of [WINDOW_FRAMES + 10, WINDOW_FRAMES + BACKLOG_FRAMES + 10]) {
    it(`shows a paused pond's final picture after falling ${ticksBehind} frames behind`, async (t) => {
      const { proxy, page } = await openThroughProxy(t);
      const resume = proxy.pause();
      await fixture.applyCommands(RAIN, MARKER);
      await waitForTicks(fixture, ticksBehind);
      await fixture.applyCommands(PAUSE);
      resume();
      await assertShowsFinalPicture(page);
    });
  }

  it("shows flat water after the pond settles, at 4000 bytes per second", async (t) => {
    const { proxy, page } = await openThroughProxy(t);
    proxy.bytesPerSecond = 4000;
    await fixture.applyCommands(PAUSE, { type: "damping", value: 0.9 }, { type: "splash", x: 40, y: 30, power: 1 });
    await page.waitForPicture(({ isFlat }) => !isFlat);
    await fixture.applyCommands({ type: "pause", on: false });
    await page.waitForPicture(({ isFlat }) => isFlat);
  });

  it("draws touch feedback before the server responds", async (t) => {
    const { proxy, page } = await openThroughProxy(t);
    await page.tab.evaluate(() => {
      window.shapes = new Set();
      const recordShapes = (changes) =>
        changes.forEach(({ addedNodes }) => addedNodes.forEach((n) => window.shapes.add(n.nodeName)));
      new MutationObserver(recordShapes).observe(document.querySelector("#touches"), {
        childList: true,
        subtree: true,
      });
    });
    const resume = proxy.pause();
    await page.drag([20, 20], [60, 30]);
    await page.tab.waitForFunction(() => window.shapes.has("circle") && window.shapes.has("line"));
    assert.ok((await page.readPicture()).isFlat);
    resume();
  });

  it("replaces a dead socket, and leaves no stale member", async (t) => {
    const [{ proxy, page }, other] = [await openThroughProxy(t), await fixture.gotoAndWait()];
    const { person: stalePerson } = await page.getLastMessage("you");
    await other.getButton("People: 2 here").waitFor();
    proxy.blackHole();
    await fixture.applyCommands(MARKER);
    await page.waitForPicture(({ hasIslands }) => hasIslands);
    assert.equal((await page.getTraffic()).sockets, 2);

    const { person } = await page.getLastMessage("you");
    const roster = await waitUntil(async () => {
      const people = await other.getLastMessage("people");
      return people.listed.some((item) => item.person === person) && people;
    });
    assert.deepEqual([roster.count, roster.listed.some((item) => item.person === stalePerson)], [2, false]);
  });

  for (const signal of ["SIGTERM", "SIGKILL"]) {
    it(`reports reconnecting after ${signal}, and resumes with the islands intact`, async () => {
      const page = await fixture.gotoAndWait();
      await fixture.applyCommands(MARKER);
      await fixture.restartServer(signal, () => page.status.getByText("Reconnecting…").waitFor());
      await waitUntil(async () => (await page.status.textContent()) === "");
      await page.drag([60, 30]);
      await page.waitForPicture(({ isFlat, isIsland }) => !isFlat && isIsland(20, 20));
    });
  }

  it("shows the error of a rejected join", async () => {
    const page = await fixture.gotoPage({ query: "width=5" });
    await page.waitForDialogText(/width.*16.*4096/i);
    assert.equal((await page.getTraffic()).sockets, 1);
  });
});
