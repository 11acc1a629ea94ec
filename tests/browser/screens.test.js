import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { describe, it } from "node:test";
import { useBrowserFixture } from "../support/browser.js";
import { FaultProxy } from "../support/fault-proxy.js";
import { waitUntil } from "../support/wait-until.js";

const createScreen = (name, x, y, overrides) => ({ name, x, y, width: 160, height: 120, ...overrides });

/** In pixels, with 10-pixel gaps. A cell is 3⅓ pixels, so most screen edges are not on a cell boundary. */
const WALL = { width: 500, height: 290 };
const POND = { width: 150, height: 87 };
const SCREENS = [
  createScreen("a1", 0, 0),
  createScreen("b1", 170, 0, { rotation: 180 }),
  createScreen("c1", 340, 0),
  createScreen("a2", 0, 130),
  createScreen("b2", 170, 130),
  createScreen("c2", 340, 130, { width: 120, height: 160, rotation: 90 }),
];
const PAIR = [createScreen("left", 0, 0), createScreen("right", 170, 0)];

/** Returns the RGB bytes of `png`, rotated clockwise by `rotation` degrees. */
function decodePixels(png, rotation = 0) {
  const filter = ["null", ...Array(rotation / 90).fill("transpose=clock")].join();
  return execFileSync("ffmpeg", ["-v", "error", "-i", "-", "-vf", filter, "-f", "rawvideo", "-pix_fmt", "rgb24", "-"], {
    input: png,
  });
}

function getMaxDifference(fullPixels, part, { x, y, width }) {
  const getOffset = (i) => 3 * ((y + Math.floor(i / (3 * width))) * WALL.width + x) + (i % (3 * width));
  return part.reduce((max, level, i) => Math.max(max, Math.abs(level - fullPixels[getOffset(i)])), 0);
}

describe("a wall's screens", () => {
  const fixture = useBrowserFixture();

  async function createWall(layout, setup) {
    const keys = await fixture.createRoom({ ...POND, ...setup });
    const put = (body) => fixture.requestJson("PUT", `api/rooms/${fixture.room}/wall`, { key: keys.own, body });
    await put(layout);
    return { keys, put };
  }

  function visitScreen({ name, width, height, rotation = 0 }, { suffix = "", ...options } = {}) {
    const viewport = rotation % 180 ? { width: height, height: width } : { width, height };
    return fixture.gotoPage({ path: `s/${fixture.room}.${name}${suffix}`, viewport, ...options });
  }

  async function openScreen(screen, options) {
    const page = await visitScreen(screen, options);
    await page.canvas.waitFor();
    return page;
  }

  // Lagoon's highlights amplify the one level by which deltas may differ, so it is compared on whole pictures.
  for (const [look, suffix] of [
    ["paper", ""],
    ["lagoon", "?frames=whole"],
  ]) {
    it(`together match one full view within 2 levels, in ${look}`, async () => {
      await createWall({ screens: SCREENS }, { look });
      const pages = [];
      for (const screen of SCREENS.slice(0, 3)) pages.push(await openScreen(screen, { suffix }));
      const start = await fixture.applyCommands(
        { type: "island", from: [30, 45], x: 58, y: 30, radius: 7 },
        { type: "island", x: 104, y: 44, radius: 3 },
        { type: "rain", on: true, rate: 60 },
      );
      await waitUntil(async () => (await fixture.applyCommands({ type: "rain" })) > start + 60);
      await fixture.applyCommands({ type: "pause", on: true });
      for (const screen of SCREENS.slice(3)) pages.push(await openScreen(screen, { suffix }));

      const full = await fixture.gotoAndWait({ query: "frames=whole", viewport: WALL });
      await full.tab
        .locator(".auto-hide, #touch-hint")
        .evaluateAll((all) => all.forEach((item) => (item.hidden = true)));
      const fullPixels = decodePixels(await full.tab.screenshot());
      assert.ok(new Set(fullPixels).size > 100, "the water is flat");
      for (const [i, screen] of SCREENS.entries()) {
        const difference = async () =>
          getMaxDifference(fullPixels, decodePixels(await pages[i].tab.screenshot(), screen.rotation), screen);
        await waitUntil(async () => (await difference()) <= 2);
      }
    });
  }

  it("show each tick within one frame of each other, at 5 ms and 80 ms latency and with skewed clocks", async (t) => {
    const overlappingScreens = [createScreen("near", 0, 0), createScreen("far", 0, 0)];
    await createWall({ screens: overlappingScreens, delay_ms: 600 }, { width: 120, height: 90 });

    /** Runs in the page. Records the true time at which each test cell first shows an island, and skews `Date.now`. */
    function recordIslandTimes(skewMs) {
      const [{ putImageData }, { now }] = [CanvasRenderingContext2D.prototype, Date];
      window.islandTimes = [];
      CanvasRenderingContext2D.prototype.putImageData = function (image, ...rest) {
        const frameAt = now() - performance.now() + document.timeline.currentTime;
        for (let i = 0; i < 25; i++) {
          if (image.data[4 * (40 * image.width + 10 + 4 * i)] === 0x4a) window.islandTimes[i] ??= frameAt;
        }
        putImageData.call(this, image, ...rest);
      };
      Date.now = () => now() + skewMs;
    }

    const pages = [];
    for (const [screen, delayMs, skewMs] of [
      [overlappingScreens[0], 5, 3_600_000],
      [overlappingScreens[1], 80, -86_400_000],
    ]) {
      const proxy = Object.assign(await FaultProxy.start(fixture.server.port), { delayMs });
      t.after(() => proxy.stop());
      pages.push(
        await openScreen(screen, { url: proxy.url, prepare: (tab) => tab.addInitScript(recordIslandTimes, skewMs) }),
      );
    }
    await waitUntil(
      async () => (await pages[1].getTraffic()).received.filter(({ type }) => type === "pong").length >= 8,
    );

    for (let i = 0; i < 25; i++) await fixture.applyCommands({ type: "island", x: 10 + 4 * i, y: 40, radius: 1 });
    await Promise.all(pages.map(({ tab }) => tab.waitForFunction(() => window.islandTimes[24])));
    const [near, far] = await Promise.all(pages.map(({ tab }) => tab.evaluate(() => window.islandTimes)));
    const offsetsMs = near.map((time, i) => Math.abs(time - far[i])).sort((a, b) => a - b);
    t.diagnostic(`ms apart: median ${offsetsMs[12].toFixed(1)}, worst ${offsetsMs[24].toFixed(1)}`);
    // Uses the minimum, because a slow machine can delay any number of frames; unsynchronized screens would differ by
    // 75 ms on every tick. tests/client/wall.test.js bounds every tick on a manual clock. The 2 ms cover the rounding
    // of two timestamps.
    assert.ok(offsetsMs[0] <= 1000 / 60 + 2);
  });

  it("map a touch to its cell, before and after a layout change", async () => {
    const { put, keys } = await createWall({ screens: SCREENS }, { guests: "view" });
    const page = await openScreen(SCREENS[5], { suffix: `#key=${keys.play}`, hasTouch: true });
    async function touch() {
      const before = (await page.getSentMessages("splash")).length;
      await page.tab.touchscreen.tap(41, 31);
      const { x, y } = await waitUntil(async () => (await page.getSentMessages("splash"))[before]);
      return [x, y];
    }
    // A 90-degree clockwise rotation puts that point 31 pixels from the screen's right edge and 41 from its top.
    assert.deepEqual(await touch(), [Math.floor(0.3 * (460 - 31)), Math.floor(0.3 * (130 + 41))]);
    await page.waitForPicture(({ isFlat }) => !isFlat);

    await put({ screens: [createScreen("c2", 0, 0), createScreen("other", 340, 170)], show: "names" });
    await page.tab.getByRole("heading", { name: "c2" }).waitFor();
    await waitUntil(async () => (await page.getTraffic()).received.filter(({ type }) => type === "hello").length === 2);
    await waitUntil(async () => (await page.getLastMessage("hello", "you")).type === "you");
    assert.deepEqual(await touch(), [Math.floor(0.3 * 41), Math.floor(0.3 * 31)]);
  });

  it("show a QR code with the play key, even when opened with the owner key", async () => {
    const { keys } = await createWall({ screens: PAIR, qr_screen: "left" }, { visibility: "private" });
    const qrTexts = [];
    const prepare = (tab) =>
      tab.on("request", (request) => request.url().endsWith("/qr") && qrTexts.push(request.postDataJSON().text));
    const page = await openScreen(PAIR[0], { suffix: `#key=${keys.own}`, prepare });
    await page.tab.getByAltText("QR code").waitFor();
    assert.deepEqual(new Set(qrTexts), new Set([`${fixture.server.url}rooms/${fixture.room}#key=${keys.play}`]));
  });

  it("retry while the room does not exist or the layout omits the screen", async () => {
    const page = await visitScreen(PAIR[1]);
    await page.tab.getByText(/no room named/).waitFor();
    const { put } = await createWall({ screens: PAIR });
    await page.canvas.waitFor();

    await put({ screens: [PAIR[0]] });
    await page.tab.getByText(/no screen named right/).waitFor();
    await put({ screens: PAIR });
    await page.tab.locator("body[data-show=water][data-connection=open]").waitFor();
    await page.expectHttpError(404);
  });

  it("reconnect after a restart, and reload only when the server's version has changed", async () => {
    await createWall({ screens: PAIR });
    let build = "old";
    const prepare = (tab) =>
      tab.routeWebSocket(/./, (socket) => {
        socket.connectToServer().onMessage((message) => {
          socket.send(typeof message === "string" ? message.replace(/"build":"\w+"/, `"build":"${build}"`) : message);
        });
      });
    const page = await openScreen(PAIR[0], { prepare });
    await page.tab.evaluate(() => (window.isFirstLoad = true));
    await fixture.restartServer();
    await fixture.applyCommands({ type: "pause", on: true }, { type: "island", x: 30, y: 40, radius: 9 });
    await waitUntil(async () => String(await page.getColorAt({ x: 66, y: 52 })) === "74,70,64");
    assert.ok(await page.tab.evaluate(() => window.isFirstLoad));

    build = "new";
    await Promise.all([page.tab.waitForEvent("load"), fixture.restartServer()]);
    await page.canvas.waitFor();
  });
});
