/** @import { Look } from "../looks.js" */
/** @import { Picture } from "./picture.js" */
import { FrameError } from "./frame-error.js";
import { FrameFlag, KIND_MASK, FrameKind, parseFrameHeader } from "./frame.js";
import { readViewport } from "./picture.js";
import { PredictedPicture } from "./predicted-picture.js";
import { BitReader } from "./bit-reader.js";
import { inflatePicture } from "./whole-picture.js";

/** Decodes the binary messages of proto/frames.md to pictures. */
export class Decoder {
  #looks;
  #reader = new BitReader();
  /** The next delta's base; unset if a key frame is required. @type {PredictedPicture | undefined} */
  #predicted;

  /** The last frame's picture. @type {Picture | undefined} */
  picture;
  /** Whether the last message was a single delta, which is the case while the viewer has no backlog. */
  wasSingleDelta = false;

  /** @param {Look[]} looks */
  constructor(looks) {
    this.#looks = looks;
  }

  /**
   * Decodes every frame of a message. After a `FrameError`, synchronous or not, deltas are rejected until a key frame.
   * @param {Uint8Array<ArrayBuffer>} message
   * @returns {Promise<void> | undefined} a promise only if a whole picture is inflating; the next message must wait
   */
  decode(message) {
    return this.#decodeFrom(message, 0);
  }

  /**
   * @param {Uint8Array<ArrayBuffer>} message
   * @param {number} start
   * @returns {Promise<void> | undefined}
   */
  #decodeFrom(message, start) {
    const reader = this.#reader;
    do {
      // Restored only if the frame is valid.
      let predicted = this.#predicted;
      this.#predicted = undefined;

      const end = parseFrameHeader(reader, message, start);
      const type = message[start];
      this.wasSingleDelta = start === 0 && (type & KIND_MASK) === FrameKind.DELTA;
      if ((type & KIND_MASK) === FrameKind.WHOLE) return this.#decodeWhole(type, message, end);

      if ((type & KIND_MASK) === FrameKind.KEY) predicted = new PredictedPicture(this.#readHeader(type), reader);
      else if (!predicted) throw new FrameError("delta or motion frame without a key frame");
      else if ((type & KIND_MASK) === FrameKind.MOTION) predicted.decodeMotion(reader);
      else predicted.applyDelta(type, reader);
      reader.expectEnd();
      this.picture = this.#predicted = predicted;
      start = end;
    } while (start < message.length);
    return undefined;
  }

  /**
   * @param {number} type
   * @param {Uint8Array<ArrayBuffer>} message
   * @param {number} end the offset of the next frame in `message`
   */
  async #decodeWhole(type, message, end) {
    const header = this.#readHeader(type);
    const planes = await inflatePicture(this.#reader.readRemainingBytes(), header.view);
    this.picture = { ...header, ...planes, maskVersion: 0 };
    if (end < message.length) await this.#decodeFrom(message, end);
  }

  /** @param {number} type */
  #readHeader(type) {
    const tick = this.#reader.readVarint();
    return { tick, view: readViewport(this.#reader, this.#looks), still: (type & FrameFlag.STILL) !== 0 };
  }
}
