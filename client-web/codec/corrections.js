/** @import { BitReader } from "./bit-reader.js" */
/** @import { Predictor } from "./predictor.js" */
import { checkRange } from "./frame-error.js";
import { checkMagnitude, computeCodeOrder, decodeZigzag } from "./bit-reader.js";

// A tracked cell is four consecutive elements of an Int32Array. Its corrections are in quarter levels.
const OFFSET = 0;
const PREVIOUS_CORRECTION = 1;
const SECOND_PREVIOUS_CORRECTION = 2;
const RESIDUAL_MAGNITUDE = 3;
const FIELD_COUNT = 4;

/**
 * Returns the contribution of one residual to a tracked cell's residual magnitude.
 * @param {number} zigzagValue
 */
const getWeight = (zigzagValue) => 5 * Math.min(zigzagValue, 0xffff);

const MAX_CORRECTION = 1 << 22;

/** Iterates over a list of corrections without allocating. */
class CorrectionIterator {
  index = -1;
  zigzagValue = 0;
  value = 0;
  #remaining = 0;

  /** @param {BitReader} reader */
  open(reader) {
    this.index = -1;
    this.zigzagValue = 0;
    this.#remaining = reader.readExpGolomb(0);
  }

  /**
   * Reads the next correction, or returns false at the end of the list.
   * @param {BitReader} reader
   * @param {number} cellCount
   */
  next(reader, cellCount) {
    if (this.#remaining-- === 0) return false;
    this.index = reader.readIndex(this.index, cellCount);
    this.zigzagValue = reader.readExpGolomb(computeCodeOrder(this.zigzagValue | 2));
    this.value = checkMagnitude("correction", decodeZigzag(this.zigzagValue + 1), MAX_CORRECTION);
    return true;
  }
}

/** Shared, because only one list is read at a time. */
const iterator = new CorrectionIterator();

/**
 * Reads fixed-point corrections, and adds them to `plane`.
 * @param {BitReader} reader
 * @param {Predictor} predictor
 * @param {Float32Array} plane one of the planes of `predictor`
 */
export function applyFixedPointCorrections(reader, predictor, plane) {
  const unitsPerLevel = 1 << reader.readBits(4);
  for (iterator.open(reader); iterator.next(reader, predictor.islands.length); ) {
    plane[predictor.getOffset(iterator.index)] += iterator.value / unitsPerLevel;
  }
}

/** A list of tracked cells that reuses its array, so that decoding a delta does not allocate. */
class TrackedCellList {
  fields = new Int32Array(64 * FIELD_COUNT);
  /** In array elements, not cells. */
  length = 0;

  /**
   * @param {number} offset into a plane
   * @param {number} previousCorrection
   * @param {number} secondPreviousCorrection
   * @param {number} residualMagnitude
   */
  push(offset, previousCorrection, secondPreviousCorrection, residualMagnitude) {
    if (this.length === this.fields.length) {
      const oldFields = this.fields;
      this.fields = new Int32Array(2 * oldFields.length);
      this.fields.set(oldFields);
    }
    const { fields, length } = this;
    fields[length + OFFSET] = offset;
    fields[length + PREVIOUS_CORRECTION] = previousCorrection;
    fields[length + SECOND_PREVIOUS_CORRECTION] = secondPreviousCorrection;
    fields[length + RESIDUAL_MAGNITUDE] = residualMagnitude;
    this.length += FIELD_COUNT;
  }

  /**
   * Copies a cell from another list's array, unless its residual magnitude is 0.
   * @param {Int32Array} fields
   * @param {number} start
   */
  copyIfActive(fields, start) {
    const magnitude = fields[start + RESIDUAL_MAGNITUDE];
    if (magnitude === 0) return;
    const offset = fields[start + OFFSET];
    this.push(offset, fields[start + PREVIOUS_CORRECTION], fields[start + SECOND_PREVIOUS_CORRECTION], magnitude);
  }
}

/**
 * Decodes corrections to the prediction. Cells that need one in every step, such as those beside an island, are
 * tracked: both sides know their indexes and predict their corrections.
 */
export class ResidualDecoder {
  #tracked = new TrackedCellList();
  /** The next frame's list, built while the listed corrections are read. */
  #merged = new TrackedCellList();

  clearTracked() {
    this.#tracked.length = 0;
  }

  /**
   * Reads a motion frame's list of tracked cells.
   * @param {BitReader} reader
   * @param {Predictor} predictor
   */
  readTracked(reader, predictor) {
    const readCorrection = () => checkMagnitude("tracked correction", decodeZigzag(reader.readExpGolomb(2)));
    for (let count = reader.readExpGolomb(0), index = -1; count > 0; count--) {
      index = reader.readIndex(index, predictor.islands.length);
      this.#tracked.push(predictor.getOffset(index), readCorrection(), readCorrection(), reader.readExpGolomb(2));
    }
  }

  /**
   * @param {BitReader} reader
   * @param {Float32Array} plane
   */
  correctTracked(reader, plane) {
    const { fields, length } = this.#tracked;
    for (let start = 0; start < length; start += FIELD_COUNT) {
      const previousCorrection = fields[start + PREVIOUS_CORRECTION];
      const residualMagnitude = fields[start + RESIDUAL_MAGNITUDE];
      const residualCode = reader.readRice(computeCodeOrder(residualMagnitude >> 5));
      const prediction = ((9 * previousCorrection - 5 * fields[start + SECOND_PREVIOUS_CORRECTION]) / 8) | 0;
      const correction = checkMagnitude("tracked correction", prediction + 4 * decodeZigzag(residualCode));
      plane[fields[start + OFFSET]] += correction / 4;
      fields[start + SECOND_PREVIOUS_CORRECTION] = previousCorrection;
      fields[start + PREVIOUS_CORRECTION] = correction;
      fields[start + RESIDUAL_MAGNITUDE] = ((7 * residualMagnitude) >> 3) + getWeight(residualCode);
    }
  }

  /**
   * Applies the corrections that are sent with indexes. After a step, starts tracking those on a boundary.
   * @param {BitReader} reader
   * @param {Predictor} predictor
   * @param {boolean} stepped
   */
  correctListed(reader, predictor, stepped) {
    const plane = predictor.current;
    const { fields, length } = this.#tracked;
    const merged = this.#merged;
    merged.length = 0;
    let start = 0;

    for (iterator.open(reader); iterator.next(reader, predictor.islands.length); ) {
      const { index, zigzagValue, value: levels } = iterator;
      const offset = predictor.getOffset(index);
      plane[offset] += levels;
      if (!stepped || !predictor.isOnBoundary(offset)) continue;

      for (; start < length && fields[start + OFFSET] <= offset; start += FIELD_COUNT) {
        merged.copyIfActive(fields, start);
      }
      merged.push(offset, 4 * levels, 0, 2 * getWeight(zigzagValue + 1) + 20);
    }
    if (!stepped) return;
    for (; start < length; start += FIELD_COUNT) merged.copyIfActive(fields, start);
    checkRange("tracked cell count", merged.length / FIELD_COUNT, 0, predictor.islands.length);

    this.#merged = this.#tracked;
    this.#tracked = merged;
  }
}
