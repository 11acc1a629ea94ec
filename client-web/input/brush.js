/** @import { Brush, Command } from "../net/messages.js" */
/** @import { StrokeSegment } from "./stroke-sampler.js" */

/** @typedef {"splash" | "island" | "erase"} Tool */

const TAP_RADIUS = 3;
const ISLAND_RADIUS = 2;
const ERASER_RADIUS = 6;

/** The minimum `power` that the server accepts. */
const MIN_SPLASH_POWER = 0.005;

// Segment lengths, in cells, at which `slowPower` and `fastPower` apply. Waves travel 0.7 cells per tick.
const SLOW_LENGTH = 1.5;
const FAST_LENGTH = 5;

/**
 * Radius (cells) and power of a drag's splashes at 100% splash power, by look. A drag splashes a whole segment per
 * frame, and a slow drag moves with its own crest, so it saturates the palette unless it is much weaker than a tap.
 * Paper's rest shade is only 23 levels below white. With these values under 5% of the disturbed cells clip.
 * @type {Record<string, {radius: number, slowPower: number, fastPower: number}>}
 */
const DRAG_PRESETS = {
  lagoon: { radius: 2, slowPower: 0.028, fastPower: 0.05 },
  retro: { radius: 2, slowPower: 0.038, fastPower: 0.06 },
  paper: { radius: 1, slowPower: 0.007, fastPower: 0.03 },
};

/**
 * Returns the command that applies `tool` to `segment`.
 * @param {StrokeSegment} segment
 * @param {{tool: Tool, power: number, look: string}} brush
 * @returns {Command & Brush}
 */
export function createCommand(segment, { tool, power, look }) {
  if (tool === "island") return { type: "island", ...segment, radius: ISLAND_RADIUS };
  if (tool === "erase") return { type: "island", ...segment, radius: ERASER_RADIUS, erase: true };
  if (!segment.from) return { type: "splash", ...segment, radius: TAP_RADIUS, power };

  const { radius, slowPower, fastPower } = DRAG_PRESETS[look] ?? DRAG_PRESETS.lagoon;
  const length = Math.hypot(segment.x - segment.from[0], segment.y - segment.from[1]);
  const speedFactor = Math.min(Math.max((length - SLOW_LENGTH) / (FAST_LENGTH - SLOW_LENGTH), 0), 1);
  // The square root keeps a drag visible at low `power`.
  const dragPower = (slowPower + speedFactor * (fastPower - slowPower)) * Math.sqrt(power);
  return { type: "splash", ...segment, radius, power: Number(Math.max(dragPower, MIN_SPLASH_POWER).toFixed(4)) };
}
