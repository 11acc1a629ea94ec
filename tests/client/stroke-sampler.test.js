import assert from "node:assert/strict";
import { describe, it } from "node:test";
import { StrokeSampler } from "../../client-web/input/stroke-sampler.js";

function createSampler() {
  let [now, callbacks, segments] = [0, [], []];
  const sampler = new StrokeSampler(
    { pond: { width: 100, height: 50 } },
    (segment) => segments.push(segment),
    (callback) => callbacks.push(callback),
  );

  /** Runs an animation frame, and returns the segments that it emitted. */
  function runFrame(ms = 1000 / 60) {
    const dueCallbacks = callbacks;
    [now, callbacks, segments] = [now + ms, [], []];
    dueCallbacks.forEach((callback) => callback(now));
    return segments;
  }
  return { sampler, runFrame };
}

describe("a stroke sampler", () => {
  it("emits both ends of a drag that lasts less than one frame", () => {
    const { sampler, runFrame } = createSampler();
    sampler.press(1, { x: 5, y: 5 });
    for (let x = 6; x <= 40; x++) sampler.move(1, { x, y: 5 });
    sampler.release(1);
    sampler.move(1, { x: 90, y: 9 });
    assert.deepEqual([runFrame(), runFrame(), runFrame()], [[{ x: 5, y: 5 }], [{ x: 40, y: 5, from: [5, 5] }], []]);
  });

  it("emits nothing for a move within one cell", () => {
    const { sampler, runFrame } = createSampler();
    sampler.press(1, { x: 5, y: 5 });
    runFrame();
    sampler.move(1, { x: 5, y: 5 });
    assert.deepEqual(runFrame(), []);
  });

  it("emits contiguous segments, at most one per tick on a 240 Hz display", () => {
    const { sampler, runFrame } = createSampler();
    sampler.press(1, { x: 0, y: 0 });
    const segments = [];
    for (let x = 1; x <= 80; x++) {
      sampler.move(1, { x, y: 0 });
      segments.push(...runFrame(1000 / 240));
    }
    assert.equal(segments.length, 20);
    segments.slice(1).forEach(({ from }, i) => assert.deepEqual(from, [segments[i].x, 0]));
  });

  it("clamps segments to the pond's edge", () => {
    const { sampler, runFrame } = createSampler();
    sampler.press(1, { x: -9, y: 10 });
    assert.deepEqual(runFrame(), []);
    const segments = [
      [-5, 20],
      [10, 20],
      [10, 70],
      [30, 70],
    ].map(([x, y]) => {
      sampler.move(1, { x, y });
      return runFrame();
    });
    assert.deepEqual(segments, [[], [{ x: 10, y: 20, from: [0, 20] }], [{ x: 10, y: 49, from: [10, 20] }], []]);
  });
});
