/** @import { Picture } from "../codec/picture.js" */

/** The maximum delay plus trim is 1500 ms, or 90 ticks. */
const MAX_PICTURES = 100;

/** Buffers pictures until their due time, so that screens with different latencies show each one simultaneously. */
export class PlayoutBuffer {
  /** Oldest first. @type {{picture: Picture, dueMs: number}[]} */
  #queue = [];
  /** The mask rarely changes, so pictures share one copy of it. */
  #maskCache = { source: /** @type {Uint8Array | undefined} */ (undefined), version: 0, copy: new Uint8Array() };

  /**
   * @param {Picture} picture copied, since the decoder changes it in place
   * @param {number} dueMs
   */
  push({ view, tick, still, shade, mask, maskVersion }, dueMs) {
    if (mask !== this.#maskCache.source || maskVersion !== this.#maskCache.version) {
      this.#maskCache = { source: mask, version: maskVersion, copy: mask.slice() };
    }
    const picture = { view, tick, still, shade: shade.slice(), mask: this.#maskCache.copy, maskVersion };
    if (this.#queue.push({ picture, dueMs }) > MAX_PICTURES) this.#queue.shift();
  }

  /**
   * Removes all pictures that are due at `nowMs`, and returns the latest of them, if any.
   * @param {number} nowMs
   */
  popDue(nowMs) {
    let newest;
    while (this.#queue[0]?.dueMs <= nowMs) newest = this.#queue.shift();
    return newest?.picture;
  }
}
