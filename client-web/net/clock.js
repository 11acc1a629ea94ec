/**
 * An injectable time source, so that tests of timeouts need not wait.
 * @typedef {object} Clock
 * @property {() => number} now monotonic time in milliseconds
 * @property {(delayMs: number, callback: () => void) => Cancel} startTimer
 */
/** @typedef {() => void} Cancel */

/** The real clock. @type {Clock} */
export const systemClock = {
  now: () => performance.now(),
  startTimer(delayMs, callback) {
    const timer = setTimeout(callback, delayMs);
    return () => clearTimeout(timer);
  },
};
