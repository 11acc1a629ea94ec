/** @import { Picture } from "../codec/picture.js" */
/** @import { Look } from "../looks.js" */
/** @import { Cancel, Clock } from "./clock.js" */
import { Decoder } from "../codec/decoder.js";
import { systemClock } from "./clock.js";

/** The protocol's limit is 333 ms. One `seen` then acknowledges up to 20 small deltas. */
const ACK_DELAY_MS = 325;
const MAX_DELAYED_ACK_BYTES = 16 << 10;

/**
 * @typedef {object} FrameListener
 * @property {(picture: Picture) => void} picture
 * @property {(count: number) => void} seen must send `count`, the number of decoded messages, to the server
 * @property {(error: unknown) => void} error a frame was invalid, and the stream is closed; recovery needs a new socket
 */

/** Decodes one socket's binary messages in order, and schedules their acknowledgements. */
export class FrameStream {
  #decoder;
  #listener;
  #clock;
  /** Messages received while a whole picture is inflating. The server's send window bounds their number. */
  #pendingMessages = /** @type {Uint8Array<ArrayBuffer>[]} */ ([]);
  #isInflating = false;
  #isClosed = false;
  #decodedCount = 0;
  /** @type {Cancel | undefined} */
  #cancelAckTimer;

  /**
   * @param {Look[]} looks
   * @param {FrameListener} listener
   * @param {Clock} [clock]
   */
  constructor(looks, listener, clock = systemClock) {
    this.#decoder = new Decoder(looks);
    this.#listener = listener;
    this.#clock = clock;
  }

  /** @param {Uint8Array<ArrayBuffer>} message */
  push(message) {
    if (this.#isClosed) return;
    if (this.#isInflating) {
      this.#pendingMessages.push(message);
      return;
    }
    try {
      const inflation = this.#decoder.decode(message);
      if (inflation) this.#awaitInflation(inflation);
      else this.#onDecoded(this.#decoder.wasSingleDelta && message.length <= MAX_DELAYED_ACK_BYTES);
    } catch (error) {
      this.#fail(error);
    }
  }

  /** Stops all listener calls, so that an old socket's count is never sent on a new socket. */
  close() {
    this.#isClosed = true;
    this.#cancelAckTimer?.();
  }

  /** @param {Promise<void>} inflation */
  async #awaitInflation(inflation) {
    this.#isInflating = true;
    try {
      await inflation;
      if (!this.#isClosed) this.#onDecoded(false);
    } catch (error) {
      this.#fail(error);
    }
    this.#isInflating = false;
    for (const message of this.#pendingMessages.splice(0)) this.push(message);
  }

  /** @param {boolean} canDelayAck false to acknowledge immediately */
  #onDecoded(canDelayAck) {
    this.#decodedCount++;
    this.#listener.picture(/** @type {Picture} */ (this.#decoder.picture));
    if (canDelayAck) this.#cancelAckTimer ??= this.#clock.startTimer(ACK_DELAY_MS, this.#acknowledge);
    else this.#acknowledge();
  }

  #acknowledge = () => {
    this.#cancelAckTimer?.();
    this.#cancelAckTimer = undefined;
    this.#listener.seen(this.#decodedCount);
  };

  /** @param {unknown} error */
  #fail(error) {
    if (this.#isClosed) return;
    this.close();
    this.#listener.error(error);
  }
}
