/** A frame violates proto/frames.md. */
export class FrameError extends Error {
  /** @param {string} reason */
  constructor(reason) {
    super(`invalid frame: ${reason}`);
    this.name = "FrameError";
  }
}

/**
 * Returns `value`, or throws a `FrameError` about `name` unless it is from `min` to `max`, inclusive.
 * @param {string} name
 * @param {number} value
 * @param {number} min
 * @param {number} max
 */
export function checkRange(name, value, min, max) {
  if (value < min || value > max) throw new FrameError(`${name} is ${value}, expected ${min} to ${max}`);
  return value;
}
