import { FrameError, checkRange } from "./frame-error.js";

const MAX_VARINT_BYTES = 7;
const MAX_CODE_WIDTH = 27;
/** After this many leading zeros, a Rice code escapes to an Exp-Golomb code whose order is higher by `ESCAPE_ORDER`. */
const RICE_ESCAPE = 12;
const ESCAPE_ORDER = 3;

/** Reads a byte range, least significant bit first, and throws `FrameError` past its end. Reused for every frame. */
export class BitReader {
  /** @type {Uint8Array<ArrayBuffer>} */
  #bytes = new Uint8Array(0);
  #offset = 0;
  #end = 0;
  /** The unread bits of the last loaded byte, and their count, which is below 8 between calls. */
  #bitBuffer = 0;
  #bitCount = 0;

  /**
   * @param {Uint8Array<ArrayBuffer>} bytes
   * @param {number} start
   * @param {number} end
   */
  open(bytes, start, end) {
    this.#bytes = bytes;
    this.#offset = start;
    this.#end = end;
    this.#bitBuffer = this.#bitCount = 0;
  }

  /** The offset of the first byte from which no bit has been read. */
  get offset() {
    return this.#offset;
  }

  /** @param {number} count at most 32 */
  readBits(count) {
    if (count > 16) return this.#readWideBits(count);
    let value = this.#bitBuffer;
    let available = this.#bitCount;
    for (; available < count; available += 8) value |= this.#readByte() << available;
    this.#bitBuffer = value >> count;
    this.#bitCount = available - count;
    return value & ((1 << count) - 1);
  }

  /** @param {number} golombOrder */
  readExpGolomb(golombOrder) {
    let length = golombOrder;
    while (this.#bitBuffer === 0) {
      length += this.#bitCount;
      this.#bitBuffer = this.#readByte();
      this.#bitCount = 8;
    }
    const zeros = 31 - Math.clz32(this.#bitBuffer & -this.#bitBuffer);
    length += zeros;
    checkRange("Exp-Golomb code width", length, 0, MAX_CODE_WIDTH);
    this.#bitBuffer >>= zeros + 1;
    this.#bitCount -= zeros + 1;
    return (1 << length) + this.readBits(length) - (1 << golombOrder);
  }

  /** @param {number} riceParameter */
  readRice(riceParameter) {
    let value = this.#bitBuffer;
    let available = this.#bitCount;
    for (; value === 0 && available < RICE_ESCAPE; available += 8) value = this.#readByte() << available;
    const zeros = 31 - Math.clz32(value & -value || 1 << RICE_ESCAPE);
    const used = Math.min(zeros + 1, RICE_ESCAPE);
    this.#bitBuffer = value >> used;
    this.#bitCount = available - used;
    if (zeros >= RICE_ESCAPE) return this.readExpGolomb(riceParameter + ESCAPE_ORDER);
    return (zeros << riceParameter) + this.readBits(riceParameter);
  }

  readVarint() {
    let value = 0;
    for (let i = 0, weight = 1; i < MAX_VARINT_BYTES; i++, weight *= 128) {
      const byte = this.readBits(8);
      value += (byte & 127) * weight;
      if (byte < 128) return value;
    }
    throw new FrameError(`readVarint is longer than ${MAX_VARINT_BYTES} bytes`);
  }

  /**
   * Reads the next of an increasing sequence of cell indexes.
   * @param {number} previous -1 for the first
   * @param {number} cellCount
   */
  readIndex(previous, cellCount) {
    const index = previous + 1 + (this.readBits(1) === 0 ? 0 : this.readExpGolomb(9) + 1);
    return checkRange("cell index", index, 0, cellCount - 1);
  }

  /**
   * Reads runs of cells, and calls `visit` with the index of each cell.
   * @param {number} cellCount
   * @param {(index: number) => void} visit
   */
  readRuns(cellCount, visit) {
    for (let runCount = this.readExpGolomb(0), index = 0; runCount > 0; runCount--) {
      index += this.readExpGolomb(6);
      const end = index + this.readExpGolomb(2) + 1;
      checkRange("run end", end, 1, cellCount);
      for (; index < end; index++) visit(index);
    }
  }

  /** Consumes and returns the bytes from `offset` to the end. */
  readRemainingBytes() {
    return this.#bytes.subarray(this.#offset, (this.#offset = this.#end));
  }

  expectEnd() {
    checkRange("trailing byte count", this.#end - this.#offset, 0, 0);
  }

  #readByte() {
    if (this.#offset >= this.#end) throw new FrameError("truncated");
    return this.#bytes[this.#offset++];
  }

  /**
   * @param {number} count
   * @returns {number}
   */
  #readWideBits(count) {
    return (this.readBits(16) | (this.readBits(count - 16) << 16)) >>> 0;
  }
}

/**
 * Maps 0, 1, 2, 3, 4, ... to 0, -1, 1, -2, 2, ...
 * @param {number} zigzagValue
 */
export const decodeZigzag = (zigzagValue) => (zigzagValue >> 1) ^ -(zigzagValue & 1);

/**
 * Returns the Rice parameter or Exp-Golomb order for values near `zigzagValue`: floor(log2).
 * @param {number} zigzagValue
 */
export const computeCodeOrder = (zigzagValue) => 32 - Math.clz32(zigzagValue >> 1);

/**
 * Returns `value` after checking that it is within ±`limit`, which keeps later arithmetic within 32 bits.
 * @param {string} name
 * @param {number} value
 */
export function checkMagnitude(name, value, limit = 1 << 24) {
  return checkRange(name, value, -limit, limit);
}
