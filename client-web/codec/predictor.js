/** @import { Viewport } from "./picture.js" */
import { createKernels } from "./kernels.js";

/** The kernels process this many cells at a time, and so may access that many past a row's end. */
export const LANES = 16;

// A gain is stored as its float32 bit pattern, which increases with the value.
export const GAIN_HALF_BITS = 0x3f000000;
export const GAIN_ONE_BITS = 0x3f800000;

// Cell types, as the kernels read them.
const WATER = 0;
const LAND = 1;

/**
 * The last two pictures of a viewport, in unclamped levels from rest, and the step that predicts the next.
 * Planes have zero padding, so a cell is at `getOffset(index)`.
 */
export class Predictor {
  #view;
  #kernels;
  #stride;
  #cells;
  #shade;
  // In the paper look, the border columns are stepped like water, with their inner neighbour mirrored outside.
  #mirrorsLeft;
  #mirrorsRight;

  /** @param {Viewport} view */
  constructor(view) {
    const { pond, x, y, width, height, look } = (this.#view = view);
    this.#stride = Math.ceil((width + 2) / LANES) * LANES;
    const length = this.#stride * (height + 3);
    const { kernels, buffer, addresses } = createKernels([4 * length, 4 * length, length, width * height]);
    this.#kernels = kernels;
    this.current = new Float32Array(buffer, addresses[0], length);
    this.previous = new Float32Array(buffer, addresses[1], length);
    this.#cells = new Uint8Array(buffer, addresses[2], length).fill(LAND);
    this.#shade = new Uint8Array(buffer, addresses[3], width * height);
    this.islands = new Uint8Array(width * height);
    this.gain = GAIN_HALF_BITS;

    this.#mirrorsLeft = look.name === "paper" && x === 0;
    this.#mirrorsRight = look.name === "paper" && x + width === pond.width;
    const left = x === 0 && !this.#mirrorsLeft ? 1 : 0;
    const right = x + width === pond.width && !this.#mirrorsRight ? width - 1 : width;
    for (let row = y === 0 ? 1 : 0; row < Math.min(height, pond.height - 1 - y); row++) {
      const start = this.getOffset(row * width);
      this.#cells.fill(WATER, start + left, start + right);
    }
  }

  /** @param {number} index */
  getOffset(index) {
    const { width } = this.#view;
    return index + this.#stride + ((index / width) | 0) * (this.#stride - width);
  }

  /**
   * Changes a cell between water and island. Returns false for a border cell.
   * @param {number} index
   */
  toggleIsland(index) {
    const { pond, x, y, width } = this.#view;
    const column = x + (index % width);
    const row = y + ((index / width) | 0);
    if (column === 0 || row === 0 || column === pond.width - 1 || row === pond.height - 1) return false;
    this.#cells[this.getOffset(index)] = this.islands[index] ^= 1;
    this.clearCell(index);
    return true;
  }

  /** @param {number} index */
  clearCell(index) {
    const offset = this.getOffset(index);
    this.current[offset] = this.previous[offset] = 0;
  }

  /** @param {number} offset from `getOffset` */
  isWater(offset) {
    return this.#cells[offset] === WATER;
  }

  /**
   * Whether one of a cell's four neighbours is land, or outside the viewport.
   * @param {number} offset from `getOffset`
   */
  isOnBoundary(offset) {
    const cells = this.#cells;
    const stride = this.#stride;
    return (cells[offset - 1] | cells[offset + 1] | cells[offset - stride] | cells[offset + stride]) !== WATER;
  }

  step() {
    const { current, previous } = this;
    this.predictIntoPrevious(this.gain);
    this.current = previous;
    this.previous = current;
  }

  /**
   * Overwrites `previous` with the prediction, without swapping the planes.
   * @param {number} gain
   */
  predictIntoPrevious(gain) {
    const { width, height } = this.#view;
    const { current, previous } = this;
    const stride = this.#stride;
    for (let start = stride, end = stride * height; start <= end; start += stride) {
      if (this.#mirrorsLeft) current[start - 1] = current[start + 1];
      if (this.#mirrorsRight) current[start + width] = current[start + width - 2];
    }
    const cells = this.#cells.byteOffset + stride;
    const origin = 4 * stride;
    this.#kernels.step(current.byteOffset + origin, previous.byteOffset + origin, cells, stride, width, height, gain);
  }

  /** Converts `current` to shade bytes. Every call returns the same array. */
  renderShade() {
    const { width, height, look } = this.#view;
    const shade = this.#shade;
    const firstRow = this.current.byteOffset + 4 * this.#stride;
    this.#kernels.shade(firstRow, this.#stride, width, height, look.rest, shade.byteOffset);
    for (let start = 0; start < shade.length; start += width) {
      if (this.#mirrorsLeft) shade[start] = look.rest;
      if (this.#mirrorsRight) shade[start + width - 1] = look.rest;
    }
    return shade;
  }
}
