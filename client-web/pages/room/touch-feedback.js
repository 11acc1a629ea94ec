/** @import { Tool } from "../../input/brush.js" */
/** @import { Brush } from "../../net/messages.js" */
/** @import { PondLayout } from "../../render/pond-layout.js" */
import { createSvgElement, getElement, reducedMotion } from "../../ui/dom.js";

const DURATION_MS = 380;
const RING_RADIUS_PX = 28;

/**
 * Draws local feedback without waiting for the round trip: a ring for a press, a tapering line for a drag.
 * @param {PondLayout} layout
 * @param {Brush} brush
 * @param {Tool} tool
 */
export function showTouchFeedback(layout, { x, y, from, radius }, tool) {
  const end = layout.cellToPoint({ x, y });
  if (from) {
    const start = layout.cellToPoint({ x: from[0], y: from[1] });
    const width = 2 * radius * layout.cellSize;
    const line = { x1: start.x, y1: start.y, x2: end.x, y2: end.y, "stroke-width": width };
    animateShape("trails", createSvgElement("line", { class: tool, ...line }), { strokeWidth: [`${width}px`, "0px"] });
  } else {
    const ring = createSvgElement("circle", { cx: end.x, cy: end.y, r: RING_RADIUS_PX });
    animateShape("rings", ring, { scale: [0.2, 1], opacity: [0.9, 0] });
  }
}

/**
 * @param {string} layer
 * @param {SVGElement} shape
 * @param {PropertyIndexedKeyframes} keyframes
 */
function animateShape(layer, shape, keyframes) {
  getElement(layer, SVGElement).append(shape);
  if (!reducedMotion.matches) shape.animate(keyframes, { duration: DURATION_MS, easing: "ease-out", fill: "forwards" });
  setTimeout(() => shape.remove(), DURATION_MS);
}
