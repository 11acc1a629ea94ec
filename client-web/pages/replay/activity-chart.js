/** @import { Timeline } from "../../net/messages.js" */

const BAR_SPACING_PX = 5;

/**
 * Returns `barCount` heights from 0 to 1. The square root keeps a single splash visible next to a high peak.
 * @param {Timeline} timeline
 * @param {number} barCount
 */
export function computeBarHeights({ activity, ticks_per_stretch: ticksPerBucket, last_tick: lastTick }, barCount) {
  const bucketsPerBar = (lastTick + 1) / ticksPerBucket / barCount;
  const peaks = Array.from({ length: barCount }, (_, barIndex) => {
    const [first, end] = [Math.floor(barIndex * bucketsPerBar), Math.floor((barIndex + 1) * bucketsPerBar)];
    return Math.max(0, ...activity.slice(first, barIndex === barCount - 1 ? undefined : Math.max(end, first + 1)));
  });
  const maxPeak = Math.max(1, ...peaks);
  return peaks.map((peak) => Math.sqrt(peak / maxPeak));
}

/** Draws the log's activity as a bar chart behind the seek slider. */
export class ActivityChart {
  #svg;
  /** @type {Timeline | undefined} */
  #timeline;

  /** @param {SVGSVGElement} svg the bars are written to each of its paths */
  constructor(svg) {
    this.#svg = svg;
    new ResizeObserver(() => this.#draw()).observe(/** @type {Element} */ (svg.parentElement));
  }

  /** @param {Timeline} timeline */
  setTimeline(timeline) {
    this.#timeline = timeline;
    this.#draw();
  }

  #draw() {
    if (!this.#timeline) return;
    const { width, height } = this.#svg.getBoundingClientRect();
    const barCount = Math.floor(width / BAR_SPACING_PX);
    const bars = computeBarHeights(this.#timeline, barCount).map((relativeHeight, barIndex) => {
      const length = Math.max(0.1, relativeHeight * (height - BAR_SPACING_PX));
      return `M${((barIndex + 0.5) * width) / barCount} ${(height - length) / 2}v${length}`;
    });
    for (const path of this.#svg.querySelectorAll("path")) path.setAttribute("d", bars.join(""));
  }
}
