import assert from "node:assert/strict";
import { describe, it } from "node:test";
import { FrameScheduler } from "../../client-web/pages/screen/frame-scheduler.js";
import { computeCrop, computePondSize, computeTile, screenPointToCell } from "../../client-web/pages/wall/geometry.js";
import { createGridScreens, parseLayout } from "../../client-web/pages/wall/layouts.js";
import { PlayoutBuffer } from "../../client-web/view/playout-buffer.js";
import { ManualClock } from "../support/manual-clock.js";
import { seededRandom } from "../support/random.js";

const TICK_MS = 1000 / 60;

const createGrid = (columns, rows, gap = 0) =>
  createGridScreens({ columns, rows, screen_width: 1600, screen_height: 900, gap_x: gap, gap_y: gap }, []);

describe("a wall's geometry", () => {
  it("sizes the pond at 4 pixels per cell including bezels, within 16 to 4096 cells", () => {
    assert.deepEqual(computePondSize(createGrid(4, 4), 1920), { width: 1920, height: 1080 });
    assert.deepEqual(computePondSize(createGrid(4, 4), 3840), { width: 3840, height: 2160 });
    assert.deepEqual(computePondSize(createGrid(2, 1, 100), 1920), { width: 990, height: 270 });
    assert.deepEqual(computePondSize(createGrid(256, 1), 1920), { width: 4096, height: 16 });
  });

  it("centers a wall in a pond of another aspect ratio, and keeps tiles inside the pond", () => {
    const [pond, screens] = [{ width: 320, height: 200 }, createGrid(2, 1)];
    const crop = computeCrop(pond, screens, screens[1]);
    assert.deepEqual(crop, { x: 160, y: 55, width: 160, height: 90 });
    assert.deepEqual(computeTile(pond, crop), { x: 144, y: 39, width: 176, height: 122 });
  });

  it("maps a screen's native top left corner to its cell at each rotation", () => {
    const crop = { x: 100, y: 0, width: 10, height: 10 };
    const corners = [0, 90, 180, 270].map((rotation) =>
      Object.values(screenPointToCell(crop, rotation, { x: 0.05, y: 0.05 })),
    );
    assert.deepEqual(corners, [
      [100, 0],
      [109, 0],
      [109, 9],
      [100, 9],
    ]);
  });

  it("keeps each name's position and trim as a grid grows", () => {
    const before = createGrid(2, 2).map((screen) => ({ ...screen, trim_ms: screen.name === "b2" ? 7 : 0 }));
    const grown = createGridScreens(
      { columns: 28, rows: 2, screen_width: 1600, screen_height: 900, gap_x: 0, gap_y: 0 },
      before,
    );
    assert.deepEqual(
      grown.find(({ name }) => name === "b2"),
      before[3],
    );
    assert.deepEqual([grown[27].name, new Set(grown.map(({ name }) => name)).size], ["ab1", 56]);
  });

  it("names the invalid field of a layout file", () => {
    assert.throws(() => parseLayout('{"screens":[]}'), /screens must be an array/);
    assert.throws(
      () => parseLayout('{"screens":[{"x":0,"y":0,"width":"9","height":9}]}'),
      /screens\[0\]: width must be/,
    );
  });
});

/**
 * Simulates a screen for 10 s of frames, with a one-way latency of `linkMs`, up to 30 ms of queueing, a clock offset of
 * `skewMs` and a random display phase. Returns the server time at which each tick was shown, and the last report.
 */
function runScreen({ linkMs, skewMs, delayMs = 150, seed }) {
  const [serverClock, random, shownAt, reports] = [new ManualClock(), seededRandom(seed), new Map(), []];
  const clock = {
    now: () => serverClock.now() + skewMs,
    startTimer: (ms, action) => serverClock.startTimer(ms, action),
  };
  const createLink = () => {
    let freeAt = 0;
    return (action) => {
      freeAt = Math.max(freeAt, serverClock.now() + linkMs + 30 * random() ** 4);
      serverClock.startTimer(freeAt - serverClock.now(), action);
    };
  };
  const [up, down] = [createLink(), createLink()];

  function serve({ type, id, ...report }) {
    const time = serverClock.now();
    if (type === "ping") down(() => scheduler.handleMessage({ type: "pong", id, time }));
    else reports.push(report);
  }
  const scheduler = new FrameScheduler((message) => up(() => serve(message)), clock);
  scheduler.delayMs = delayMs;
  scheduler.handleMessage({ type: "hello", paused: false });
  scheduler.handleMessage({ type: "clock", tick: 0, time: 0 });

  const [bytes, phaseMs] = [new Uint8Array(1), random() * TICK_MS];
  for (let tick = 0; tick < 600; tick++) {
    serverClock.startTimer(tick * TICK_MS, () =>
      down(() => scheduler.addPicture({ tick, still: false, shade: bytes, mask: bytes })),
    );
    serverClock.startTimer(tick * TICK_MS + phaseMs, () =>
      shownAt.set(scheduler.popPicture(clock.now())?.tick, serverClock.now()),
    );
  }
  serverClock.advance(600 * TICK_MS);
  return { shownAt, report: reports.at(-1) };
}

describe("a frame scheduler", () => {
  it("keeps screens within one frame of each other, at 5 ms and 80 ms latency and with skewed clocks", () => {
    for (let seed = 1; seed <= 10; seed++) {
      const near = runScreen({ linkMs: 5, skewMs: 3_600_000, seed });
      const far = runScreen({ linkMs: 80, skewMs: -86_400_000, seed: seed + 100 });
      const shownByBoth = [...near.shownAt.keys()].filter((tick) => tick >= 120 && far.shownAt.has(tick));
      const maxOffsetMs = Math.max(
        ...shownByBoth.map((tick) => Math.abs(near.shownAt.get(tick) - far.shownAt.get(tick))),
      );
      assert.ok(
        shownByBoth.length > 460 && maxOffsetMs <= TICK_MS,
        `${shownByBoth.length} ticks, ${maxOffsetMs} ms apart`,
      );
    }
  });

  it("shows each tick delayMs after its due time", () => {
    const measureDelay = (delayMs) =>
      runScreen({ linkMs: 5, skewMs: 0, delayMs, seed: 1 }).shownAt.get(300) - 300 * TICK_MS;
    for (const delayMs of [100, 1000]) assert.ok(Math.abs(measureDelay(delayMs) - delayMs - TICK_MS / 2) < TICK_MS);
  });

  it("buffers at most 100 pictures", () => {
    const [playout, bytes] = [new PlayoutBuffer(), new Uint8Array(1)];
    for (let tick = 0; tick < 1000; tick++) playout.push({ tick, shade: bytes, mask: bytes }, tick);
    assert.deepEqual([playout.popDue(899), playout.popDue(900).tick], [undefined, 900]);
  });

  it("reports its frame rate and maximum lag", () => {
    const { fps, lag_ms: lagMs } = runScreen({ linkMs: 80, skewMs: 12_345, seed: 1 }).report;
    assert.ok(fps > 58 && lagMs >= 80 && lagMs <= 112, `${fps} ${lagMs}`);
  });
});
