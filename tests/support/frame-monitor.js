import assert from "node:assert/strict";
import { setImmediate } from "node:timers/promises";
import { KIND_MASK, FrameKind, parseFrameHeader } from "../../client-web/codec/frame.js";
import { BitReader } from "../../client-web/codec/bit-reader.js";
import { TestClient } from "./client.js";
import { waitUntil } from "./wait-until.js";

/** A conforming client that turns on rain in its room, and detects missed frames. */
export class FrameMonitor {
  /** The `performance.now()` of each binary message. */
  arrivalTimes = [];

  /** The number of frames that were not deltas. */
  resyncCount = 0;

  #frameCount = 0;
  #firstTick;

  static async join(server, room, options) {
    const client = await TestClient.join(server, room, options);
    const tick = await client.applyCommand({ type: "rain", on: true, rate: 60 });
    await waitUntil(() => client.picture?.tick > tick && !client.picture.still);
    await setImmediate();
    return new FrameMonitor(client);
  }

  constructor(client) {
    this.client = client;
    this.#firstTick = client.picture.tick;
    client.socket.on("message", (data, isBinary) => isBinary && this.#countFrames(new Uint8Array(data)));
  }

  /** Asserts that a splash is acknowledged and rendered, and that there was one frame per tick since the join. */
  async assertNoMissedFrames() {
    const tick = await this.client.applyCommand({ type: "splash", x: 8, y: 8 });
    await waitUntil(() => this.client.picture.tick >= tick);
    await setImmediate(); // lets pending frames decode
    assert.equal(this.#frameCount, this.client.picture.tick - this.#firstTick);
    assert.deepEqual(this.client.messages.filter(({ type }) => type === "error"), []);
  }

  #countFrames(message) {
    this.arrivalTimes.push(performance.now());
    for (let start = 0; start < message.length; start = parseFrameHeader(new BitReader(), message, start)) {
      if ((message[start] & KIND_MASK) === FrameKind.MOTION) continue;
      this.#frameCount++;
      if ((message[start] & KIND_MASK) !== FrameKind.DELTA) this.resyncCount++;
    }
  }
}
