/** @import { Size } from "./fit.js" */

/** A higher resolution adds no detail, because the shade is upscaled from far fewer cells. */
const MAX_PIXELS = 2560 * 1440;
const MIN_PIXELS = 640 * 360;

/** Above the 33 ms frame time of a phone that runs at 30 Hz to save power. */
const SLOW_FRAME_MS = 40;
/** The resolution is lowered when slow frames outnumber fast ones by this many, so a short stall has no effect. */
const SLOW_FRAME_THRESHOLD = 12;

/** Selects the WebGL render resolution, and halves the pixel count when frames are consistently slow. */
export class AdaptiveResolution {
  #pixelBudget = MAX_PIXELS;
  #pixelCount = MAX_PIXELS;
  #slowFrameCount = 0;

  /**
   * @param {Size} displaySize device pixels
   * @returns {Size}
   */
  selectSize({ width, height }) {
    const scale = Math.min(1, Math.sqrt(this.#pixelBudget / (width * height)));
    this.#pixelCount = Math.min(this.#pixelBudget, width * height);
    return { width: Math.max(1, Math.round(width * scale)), height: Math.max(1, Math.round(height * scale)) };
  }

  /** @param {number} frameMs time from a render to the next animation frame */
  recordFrameTime(frameMs) {
    this.#slowFrameCount = Math.max(0, this.#slowFrameCount + (frameMs > SLOW_FRAME_MS ? 1 : -1));
    if (this.#slowFrameCount < SLOW_FRAME_THRESHOLD) return;
    this.#slowFrameCount = 0;
    this.#pixelBudget = Math.max(this.#pixelCount / 2, MIN_PIXELS);
  }
}
