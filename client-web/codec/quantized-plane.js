/** @import { Viewport } from "./picture.js" */
/** @import { BitReader } from "./bit-reader.js" */
/** @import { Predictor } from "./predictor.js" */
import { checkRange } from "./frame-error.js";
import { FrameKind } from "./frame.js";
import { createKernels } from "./kernels.js";
import { checkMagnitude, decodeZigzag } from "./bit-reader.js";
import { LANES } from "./predictor.js";

const SAMPLES_PER_LEVEL = 32;
const MAX_SAMPLE = 1 << 25;
/** The number of consecutive samples that share a block mode. */
const BLOCK_CELLS = 16;
const MAX_BLOCK_MODE = 25;

/** The prediction window extends this many samples left, right and up. */
const RADIUS = 3;
const WINDOW = 2 * RADIUS + 1;
const TAPS_ABOVE = RADIUS * WINDOW;
const WEIGHT_FRACTION_BITS = 6;
const MAX_WEIGHT = 1 << 10;

/**
 * Returns the dither that supplies a sample's low bits, which are not sent.
 * @param {number} index
 * @param {number} kind of the frame
 */
function computeDither(index, kind) {
  const hash = Math.imul(4 * index + kind, 0x9e3779b1);
  return Math.imul(hash ^ (hash >>> 15), 0x85ebca6b) >>> 24;
}

/**
 * Reads a key frame's plane into `predictor.current`, or a motion frame's into `predictor.previous`.
 * @param {BitReader} reader
 * @param {number} kind
 * @param {Viewport} view
 * @param {Predictor} predictor
 */
export function readQuantizedPlane(reader, kind, { width, height }, predictor) {
  const plane = kind === FrameKind.KEY ? predictor.current : predictor.previous;
  const droppedBitCount = reader.readBits(3);
  const weights = Array.from({ length: TAPS_ABOVE + RADIUS }, () =>
    checkMagnitude("prediction weight", decodeZigzag(reader.readExpGolomb(3)), MAX_WEIGHT),
  );
  const [thirdWeight, secondWeight, firstWeight] = weights.slice(TAPS_ABOVE);

  // A ring buffer of the last rows, each with zero padding on both sides.
  const stride = RADIUS + width + RADIUS + LANES;
  const { kernels, buffer, addresses } = createKernels([4 * stride * RADIUS, 4 * stride]);
  const recent = new Int32Array(buffer, addresses[0], stride * RADIUS);
  const sums = new Int32Array(buffer, addresses[1], stride);

  for (let row = 0, blockMode = 0; row < height; row++) {
    sums.fill(0);
    for (let tap = 0; tap < TAPS_ABOVE; tap++) {
      const from = ((row + ((tap / WINDOW) | 0)) % RADIUS) * stride + (tap % WINDOW);
      kernels.addWeighted(recent.byteOffset + 4 * from, weights[tap], width, sums.byteOffset);
    }
    const recentOffset = (row % RADIUS) * stride + RADIUS;
    const planeOffset = predictor.getOffset(row * width);
    for (let column = 0, first = 0, second = 0, third = 0; column < width; column++) {
      if (column % BLOCK_CELLS === 0) blockMode += decodeZigzag(reader.readExpGolomb(0));
      checkRange("block mode", blockMode, 0, MAX_BLOCK_MODE);
      let sample = 0;
      if (blockMode > 0) {
        const dither = computeDither(row * width + column, kind) & ((1 << droppedBitCount) - 1);
        const leftSum = Math.imul(firstWeight, first) + Math.imul(secondWeight, second) + Math.imul(thirdWeight, third);
        const shift = WEIGHT_FRACTION_BITS + droppedBitCount;
        const prediction = (sums[column] + leftSum - (dither << WEIGHT_FRACTION_BITS) + (1 << (shift - 1))) >> shift;
        const highBits = prediction + decodeZigzag(reader.readRice(blockMode - 1));
        checkMagnitude("quantized sample", highBits, MAX_SAMPLE >> droppedBitCount);
        sample = (highBits << droppedBitCount) + dither;
      }
      if (predictor.isWater(planeOffset + column)) plane[planeOffset + column] = sample / SAMPLES_PER_LEVEL;
      third = second;
      second = first;
      recent[recentOffset + column] = first = sample;
    }
  }
}
