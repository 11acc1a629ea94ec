/** @import { WallScreen } from "../../net/messages.js" */
/** @import { Size } from "../../render/fit.js" */
import { createElement, getElement } from "../../ui/dom.js";
import { computeCrop } from "./geometry.js";

/**
 * Draws each screen at its position in the pond. A thick border marks the screen's native top edge.
 * @param {Size} pond
 * @param {{screen: WallScreen, state?: string}[]} entries
 */
export function drawDiagram(pond, entries) {
  const screens = entries.map(({ screen }) => screen);
  getElement("diagram", HTMLElement).style.setProperty("--aspect-ratio", String(pond.width / pond.height));
  const boxes = entries.map(({ screen, state = "" }) => {
    const { x, y, width, height } = computeCrop(pond, screens, screen);
    const box = createElement("div", { "data-rotation": String(screen.rotation) });
    box.append(createElement("span", { class: "state", "data-state": state }, screen.name));
    Object.assign(box.style, {
      left: `${(100 * x) / pond.width}%`,
      top: `${(100 * y) / pond.height}%`,
      width: `${(100 * width) / pond.width}%`,
      height: `${(100 * height) / pond.height}%`,
    });
    return box;
  });
  getElement("boxes", HTMLElement).replaceChildren(...boxes);
}
