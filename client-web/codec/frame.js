/** @import { BitReader } from "./bit-reader.js" */
import { FrameError } from "./frame-error.js";

// The parts of a frame's type byte.
export const KIND_MASK = 0x03;
export const FrameKind = { DELTA: 0, KEY: 1, WHOLE: 2, MOTION: 3 };
export const FrameFlag = { STILL: 0x04, CLEAR: 0x08, ISLANDS: 0x10, GAIN: 0x20, STEP: 0x40, PATCH: 0x80 };

const CHECKSUM_BYTES = 4;
/** Indexed by `FrameKind`. */
const KNOWN_FLAGS = [~KIND_MASK, FrameFlag.STILL, FrameFlag.STILL, 0];

const CRC_TABLE = Int32Array.from({ length: 256 }, (_, crc) => {
  for (let bit = 0; bit < 8; bit++) crc = (crc >>> 1) ^ (crc & 1 ? 0xedb88320 : 0);
  return crc;
});

/**
 * Returns the CRC-32 as a signed integer, which engines need not allocate.
 * @param {Uint8Array} bytes
 */
export function crc32(bytes, start = 0, end = bytes.length) {
  let crc = -1;
  for (let i = start; i < end; i++) crc = CRC_TABLE[(crc ^ bytes[i]) & 255] ^ (crc >>> 8);
  return ~crc;
}

/**
 * Checks the envelope of the frame whose type byte is at `start`, and opens the reader on its body.
 * @param {BitReader} reader
 * @param {Uint8Array<ArrayBuffer>} message
 * @param {number} start
 * @returns {number} the offset of the next frame
 */
export function parseFrameHeader(reader, message, start) {
  reader.open(message, start, message.length);
  const type = reader.readBits(8);
  const length = reader.readVarint();
  const end = reader.offset + length;
  if (end + CHECKSUM_BYTES > message.length) throw new FrameError("truncated");

  const checksum = message[end] | (message[end + 1] << 8) | (message[end + 2] << 16) | (message[end + 3] << 24);
  if (checksum !== crc32(message, start, end)) throw new FrameError("checksum mismatch");
  if (type & ~KIND_MASK & ~KNOWN_FLAGS[type & KIND_MASK]) throw new FrameError(`unknown flag in type byte ${type}`);

  reader.open(message, reader.offset, end);
  return end + CHECKSUM_BYTES;
}
