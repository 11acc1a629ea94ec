/** @import { Viewport } from "./picture.js" */
import { FrameError } from "./frame-error.js";

/**
 * Inflates and validates the shade and the island mask of a whole picture.
 * @param {Uint8Array<ArrayBuffer>} deflated
 * @param {Viewport} view
 */
export async function inflatePicture(deflated, { width, height }) {
  const cellCount = width * height;
  const bytes = await inflate(deflated, 2 * cellCount);
  const mask = bytes.subarray(cellCount);
  for (let i = 0; i < cellCount; i++) {
    if (mask[i] > 1) throw new FrameError(`island byte is ${mask[i]}, expected 0 or 1`);
  }
  return { shade: bytes.subarray(0, cellCount), mask };
}

/**
 * Stops as soon as the stream exceeds `size` bytes, which guards against a decompression bomb.
 * @param {Uint8Array<ArrayBuffer>} deflated
 * @param {number} size
 */
async function inflate(deflated, size) {
  const { readable, writable } = new DecompressionStream("deflate");
  const writer = writable.getWriter();
  // The reader reports any error of the writer too.
  Promise.allSettled([writer.write(deflated), writer.close()]);

  const reader = readable.getReader();
  const read = () => reader.read().catch(() => Promise.reject(new FrameError("zlib stream is corrupt")));
  const bytes = new Uint8Array(size);
  let filled = 0;
  for (let chunk = await read(); !chunk.done; chunk = await read()) {
    if (filled + chunk.value.length > size) throw new FrameError(`whole picture exceeds ${size} bytes`);
    bytes.set(chunk.value, filled);
    filled += chunk.value.length;
  }
  if (filled < size) throw new FrameError(`whole picture has ${filled} bytes, expected ${size}`);
  return bytes;
}
