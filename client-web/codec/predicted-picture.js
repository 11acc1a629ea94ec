/** @import { Picture, Viewport } from "./picture.js" */
/** @import { BitReader } from "./bit-reader.js" */
import { ResidualDecoder, applyFixedPointCorrections } from "./corrections.js";
import { FrameError, checkRange } from "./frame-error.js";
import { FrameFlag, FrameKind } from "./frame.js";
import { readQuantizedPlane } from "./quantized-plane.js";
import { GAIN_HALF_BITS, GAIN_ONE_BITS, Predictor } from "./predictor.js";

/**
 * A picture that a key frame initializes and deltas update.
 * @implements {Picture}
 */
export class PredictedPicture {
  #predictor;
  #residualDecoder = new ResidualDecoder();
  /** Cached until the next delta. @type {Uint8Array | undefined} */
  #shade;
  #awaitsMotion;
  maskVersion = 0;

  /**
   * @param {{view: Viewport, tick: number, still: boolean}} header of the key frame
   * @param {BitReader} reader positioned after the header
   */
  constructor({ view, tick, still }, reader) {
    this.view = view;
    this.tick = tick;
    this.still = still;
    this.#awaitsMotion = !still;
    this.#predictor = new Predictor(view);

    this.#predictor.gain = readGain(reader);
    this.#toggleIslands(reader);
    if (!still) readQuantizedPlane(reader, FrameKind.KEY, view, this.#predictor);
  }

  get mask() {
    return this.#predictor.islands;
  }

  /** Computed lazily, because a device with a backlog decodes more frames than it draws. */
  get shade() {
    return (this.#shade ??= this.#predictor.renderShade());
  }

  /** @param {BitReader} reader at a motion frame's body */
  decodeMotion(reader) {
    if (!this.#awaitsMotion) throw new FrameError("motion frame without a pending key frame");
    checkRange("motion frame's tick", reader.readVarint(), this.tick, this.tick);
    this.#awaitsMotion = false;
    this.#residualDecoder.readTracked(reader, this.#predictor);
    readQuantizedPlane(reader, FrameKind.MOTION, this.view, this.#predictor);
    this.#predictor.predictIntoPrevious(GAIN_HALF_BITS);
  }

  /**
   * @param {number} flags
   * @param {BitReader} reader at a delta's body
   */
  applyDelta(flags, reader) {
    const predictor = this.#predictor;
    const tick = reader.readVarint();
    if (this.#awaitsMotion) throw new FrameError("delta before the motion frame");
    checkRange("delta's base tick", tick - reader.readVarint(), this.tick, this.tick);
    this.tick = tick;
    this.still = (flags & FrameFlag.STILL) !== 0;
    this.#shade = undefined;

    if (flags & FrameFlag.CLEAR) {
      predictor.current.fill(0);
      predictor.previous.fill(0);
      this.#residualDecoder.clearTracked();
    }
    if (flags & FrameFlag.GAIN) predictor.gain = readGain(reader);
    if (flags & FrameFlag.ISLANDS) this.#toggleIslands(reader);
    if (this.still) return;
    if (flags & FrameFlag.STEP) {
      applyFixedPointCorrections(reader, predictor, predictor.current);
      predictor.step();
      this.#residualDecoder.correctTracked(reader, predictor.current);
    }
    this.#residualDecoder.correctListed(reader, predictor, (flags & FrameFlag.STEP) !== 0);
    if (flags & FrameFlag.PATCH) {
      reader.readRuns(predictor.islands.length, this.#clearCell);
      applyFixedPointCorrections(reader, predictor, predictor.current);
      applyFixedPointCorrections(reader, predictor, predictor.previous);
    }
  }

  /** @param {BitReader} reader */
  #toggleIslands(reader) {
    this.maskVersion++;
    reader.readRuns(this.#predictor.islands.length, this.#toggleCell);
  }

  #toggleCell = (/** @type {number} */ index) => {
    if (!this.#predictor.toggleIsland(index)) throw new FrameError(`island cell ${index} is on the border`);
  };

  #clearCell = (/** @type {number} */ index) => this.#predictor.clearCell(index);
}

/** @param {BitReader} reader */
function readGain(reader) {
  return checkRange("gain (float32 bits)", reader.readBits(32), GAIN_HALF_BITS, GAIN_ONE_BITS - 1);
}
