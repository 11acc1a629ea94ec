/** @import { Point, Size } from "../render/fit.js" */

/**
 * A press at a cell or, with `from`, the line that a pointer has moved along since its previous segment.
 * @typedef {{x: number, y: number, from?: [number, number]}} StrokeSegment
 */

/** @typedef {number | string} PointerId */
/**
 * @typedef {{id: PointerId, gestureId: number, startCell: Point, currentCell: Point, lastEmittedCell?: Point,
 *   isReleased: boolean}} PointerState
 */

/** Slightly less than one tick, so that a 120 Hz display sends no more commands than a 60 Hz one. */
const MIN_INTERVAL_MS = 15;

/** Converts pointer movement into contiguous segments, at most one per pointer per animation frame. */
export class StrokeSampler {
  #layout;
  #onSegment;
  #requestFrame;
  /** A released pointer stays until its last segment is emitted. @type {PointerState[]} */
  #pointers = [];
  #isScheduled = false;
  #lastEmitMs = -Infinity;
  #gestureId = 0;

  /**
   * @param {{pond: Size}} layout
   * @param {(segment: StrokeSegment, gestureId: number) => void} onSegment pointers that are down at the same time
   *   share a `gestureId`
   * @param {(callback: (nowMs: number) => void) => unknown} [requestFrame]
   */
  constructor(layout, onSegment, requestFrame = (callback) => requestAnimationFrame(callback)) {
    this.#layout = layout;
    this.#onSegment = onSegment;
    this.#requestFrame = requestFrame;
  }

  /**
   * @param {PointerId} id
   * @param {Point} cell may be outside the pond, here and in `move`
   */
  press(id, cell) {
    this.release(id);
    if (this.#pointers.every((pointer) => pointer.isReleased)) this.#gestureId++;
    this.#pointers.push({ id, gestureId: this.#gestureId, startCell: cell, currentCell: cell, isReleased: false });
    this.#scheduleFrame();
  }

  /**
   * @param {PointerId} id ignored unless it is pressed
   * @param {Point} cell
   */
  move(id, cell) {
    const pointer = this.#findPressed(id);
    if (!pointer) return;
    pointer.currentCell = cell;
    this.#scheduleFrame();
  }

  /** @param {PointerId} id */
  release(id) {
    const pointer = this.#findPressed(id);
    if (!pointer) return;
    pointer.isReleased = true;
    this.#scheduleFrame();
  }

  /** @param {PointerId} id */
  #findPressed(id) {
    return this.#pointers.find((pointer) => pointer.id === id && !pointer.isReleased);
  }

  #scheduleFrame() {
    if (!this.#isScheduled) this.#requestFrame((now) => this.#emitSegments(now));
    this.#isScheduled = true;
  }

  /** @param {number} now */
  #emitSegments(now) {
    this.#isScheduled = false;
    if (now - this.#lastEmitMs >= MIN_INTERVAL_MS) {
      this.#lastEmitMs = now;
      for (const pointer of this.#pointers.filter(hasPendingSegment)) this.#emitSegment(pointer);
      this.#pointers = this.#pointers.filter((pointer) => !pointer.isReleased || hasPendingSegment(pointer));
    }
    if (this.#pointers.some(hasPendingSegment)) this.#scheduleFrame();
  }

  /** @param {PointerState} pointer */
  #emitSegment(pointer) {
    const { pond } = this.#layout;
    const start = pointer.lastEmittedCell;
    const end = (pointer.lastEmittedCell = start ? pointer.currentCell : pointer.startCell);
    const to = clampCell(pond, end);
    if (!start) {
      if (isSameCell(to, end)) this.#onSegment(to, pointer.gestureId);
      return;
    }
    // A segment with both ends outside the pond is dropped, because clamping it would draw along the border.
    const from = clampCell(pond, start);
    if (isSameCell(from, start) || isSameCell(to, end))
      this.#onSegment({ ...to, from: [from.x, from.y] }, pointer.gestureId);
  }
}

/** @param {PointerState} pointer */
const hasPendingSegment = ({ lastEmittedCell, currentCell }) =>
  !lastEmittedCell || !isSameCell(lastEmittedCell, currentCell);

/**
 * @param {Point} a
 * @param {Point} b
 */
const isSameCell = (a, b) => a.x === b.x && a.y === b.y;

/**
 * Returns the cell of `pond` that is nearest to `point`.
 * @param {Size} pond
 * @param {Point} point
 */
export const clampCell = ({ width, height }, { x, y }) => ({
  x: Math.min(Math.max(x, 0), width - 1),
  y: Math.min(Math.max(y, 0), height - 1),
});
