/** @import { ServerStatus } from "../../net/api.js" */

/** @param {number} number */
const formatInteger = (number) => Math.round(number).toLocaleString("en");

/**
 * Returns the summary tiles. Rates need two samples, so they are dashes while `previous` is undefined.
 * @param {ServerStatus} current
 * @param {ServerStatus | undefined} previous
 */
export function computeSummaryMetrics(current, previous) {
  const seconds = previous ? (current.time - previous.time) / 1000 : 0;
  /** @param {"ticks" | "late_ticks" | "tick_seconds" | "commands" | "sent_bytes"} counter */
  const computeRate = (counter) => Math.max(current[counter] - (previous?.[counter] ?? 0), 0) / seconds;
  /** @param {string} text */
  const ifKnown = (text) => (seconds > 0 ? text : "–");
  const tickMs = computeRate("ticks") > 0 ? (1000 * computeRate("tick_seconds")) / computeRate("ticks") : 0;

  return [
    {
      label: "Viewers",
      value: formatInteger(current.viewers),
      note: `${formatInteger(current.connections)} of ${formatInteger(current.max_connections)} connections`,
    },
    {
      label: "Rooms in use",
      value: formatInteger(current.rooms_loaded),
      note: `${formatInteger(current.rooms_stored)} stored`,
    },
    {
      label: "Mean tick",
      value: ifKnown(`${tickMs.toFixed(2)} ms`),
      note: ifKnown(
        `${formatInteger(computeRate("ticks"))} a second, ${formatInteger(computeRate("late_ticks"))} late`,
      ),
    },
    {
      label: "Sending",
      value: ifKnown(`${((8 * computeRate("sent_bytes")) / 1e6).toFixed(2)} Mbit/s`),
      note: ifKnown(`${formatInteger(computeRate("commands"))} commands a second`),
    },
  ];
}
