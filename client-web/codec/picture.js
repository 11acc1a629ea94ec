/** @import { Look } from "../looks.js" */
/** @import { BitReader } from "./bit-reader.js" */
import { FrameError, checkRange } from "./frame-error.js";

const MIN_SIDE = 16;
const MAX_SIDE = 4096;

/**
 * A rectangle of a pond, in cells, and the look that shades it.
 * @typedef {object} Viewport
 * @property {{width: number, height: number}} pond
 * @property {number} x
 * @property {number} y
 * @property {number} width
 * @property {number} height
 * @property {Look} look
 */

/**
 * A decoded frame. Deltas modify it in place.
 * @typedef {object} Picture
 * @property {Viewport} view
 * @property {number} tick
 * @property {boolean} still the water is flat, and no frame follows until the picture changes
 * @property {Uint8Array} shade one byte per cell, row-major
 * @property {Uint8Array} mask 1 on islands, otherwise 0
 * @property {number} maskVersion changes whenever `mask` changes in place
 */

/**
 * Reads and validates the viewport of a key frame or a whole picture.
 * @param {BitReader} reader
 * @param {Look[]} looks
 * @returns {Viewport}
 */
export function readViewport(reader, looks) {
  const [pondWidth, pondHeight, x, y, width, height] = Array.from({ length: 6 }, () => reader.readBits(16));
  checkRange("pond width", pondWidth, MIN_SIDE, MAX_SIDE);
  checkRange("pond height", pondHeight, MIN_SIDE, MAX_SIDE);
  checkRange("rectangle width", width, 1, pondWidth - x);
  checkRange("rectangle height", height, 1, pondHeight - y);
  const lookId = reader.readBits(8);
  const look = looks.find(({ id }) => id === lookId);
  if (!look) throw new FrameError(`unknown look id ${lookId}`);
  return { pond: { width: pondWidth, height: pondHeight }, x, y, width, height, look };
}
