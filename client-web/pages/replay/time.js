/** The simulation rate. */
export const TICKS_PER_SECOND = 60;

/**
 * Formats `tick` as a duration, such as "0:07" or "26:03:09".
 * @param {number} tick
 */
export function formatTickTime(tick) {
  const totalSeconds = Math.floor(tick / TICKS_PER_SECOND);
  const [hours, minutes, seconds] = [
    Math.floor(totalSeconds / 3600),
    Math.floor(totalSeconds / 60) % 60,
    totalSeconds % 60,
  ];
  const padTwoDigits = (/** @type {number} */ number) => String(number).padStart(2, "0");
  return `${hours > 0 ? `${hours}:${padTwoDigits(minutes)}` : minutes}:${padTwoDigits(seconds)}`;
}
