import assert from "node:assert/strict";
import { describe, it } from "node:test";
import { FrameStream } from "../../client-web/net/frame-stream.js";
import { ManualClock } from "../support/manual-clock.js";
import { LOOKS } from "../support/project.js";
import { VALID_VECTOR_FILES, readKeyAndDeltas, getFrameKind, readVectors } from "../support/vectors.js";
import { waitUntil } from "../support/wait-until.js";

const [key, ...deltas] = readKeyAndDeltas(5);
const whole = VALID_VECTOR_FILES.flatMap(readVectors).find(({ bytes }) => getFrameKind(bytes) === "whole");

function createStream(...lines) {
  const events = { ticks: [], seen: [], errorCount: 0 };
  const clock = new ManualClock();
  const listener = {
    picture: ({ tick }) => events.ticks.push(tick),
    seen: (count) => events.seen.push(count),
    error: () => events.errorCount++,
  };
  const stream = new FrameStream(LOOKS, listener, clock);
  for (const { bytes } of lines) stream.push(bytes);
  return { stream, clock, events };
}

describe("a frame stream", () => {
  it("acknowledges a key frame immediately, and batches the acknowledgement of deltas within 333 ms", () => {
    const { clock, events } = createStream(key, ...deltas);
    assert.deepEqual(events.seen, [1]);
    clock.advance(333);
    assert.deepEqual(events.seen, [1, 6]);
    clock.advance(60_000);
    assert.deepEqual(events.seen, [1, 6]);
  });

  it("keeps the server's window of 54 frames open at 60 deltas per second over a 150 ms round trip", () => {
    const [tickMs, roundTripTicks] = [1000 / 60, 9];
    const { stream, clock, events } = createStream(key);
    const seenCounts = [];
    for (const [index, { bytes }] of readKeyAndDeltas(100).slice(1).entries()) {
      stream.push(bytes);
      clock.advance(tickMs);
      seenCounts.push(events.seen.at(-1));
      assert.ok(index + 2 - (seenCounts[index - roundTripTicks] ?? 0) < 54, `the window is full at delta ${index}`);
    }
    assert.equal(events.ticks.length, 101);
  });

  it("acknowledges a bundle immediately, as one message", () => {
    const bundle = { bytes: new Uint8Array(Buffer.concat(deltas.map(({ bytes }) => bytes))) };
    assert.deepEqual(createStream(key, bundle).events.seen, [1, 2]);
  });

  it("keeps frames in order while whole pictures inflate", async () => {
    const lines = [whole, key, deltas[0], whole, key];
    const { events } = createStream(...lines);
    await waitUntil(() => events.ticks.length === lines.length);
    assert.deepEqual(events, { ticks: lines.map(({ tick }) => tick), seen: [1, 2, 4, 5], errorCount: 0 });
  });

  it("calls no listener after close, even for pending frames", async () => {
    const { stream, clock, events } = createStream(key, deltas[0], whole, key);
    stream.close();
    const later = createStream(whole, whole);
    await waitUntil(() => later.events.ticks.length === 2);
    clock.advance(1000);
    assert.deepEqual(events, { ticks: [key.tick, deltas[0].tick], seen: [1], errorCount: 0 });
  });

  it("closes at the first invalid frame", () => {
    assert.deepEqual(createStream(key, deltas[1], deltas[2], key).events, {
      ticks: [key.tick],
      seen: [1],
      errorCount: 1,
    });
  });
});
