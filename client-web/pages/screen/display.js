/** @import { WallScreen } from "../../net/messages.js" */
/** @import { Rect, Size } from "../../render/fit.js" */
/** @import { FrameScheduler } from "./frame-scheduler.js" */
import { Renderer } from "../../render/renderer.js";
import { getElement, setText } from "../../ui/dom.js";
import { screenPointToCell } from "../wall/geometry.js";
import { drawTestPattern } from "./test-pattern.js";

/**
 * A screen's position in its wall, and the wall's display mode.
 * @typedef {{pond: Size, screen: WallScreen, crop: Rect, show: string}} ScreenPlacement
 */

/** Renders a screen's content, rotated to compensate for how the screen is mounted. */
export class Display {
  #pondElement = getElement("pond", HTMLElement);
  #pattern = getElement("pattern", HTMLCanvasElement);
  #renderer = new Renderer(this.#pondElement);
  /** @type {ScreenPlacement | undefined} */
  #placement;

  /** @param {FrameScheduler} scheduler */
  constructor(scheduler) {
    this.#resize();
    new ResizeObserver(() => this.#resize()).observe(this.#pondElement);
    this.#renderer.setSource((now) => {
      if (this.#placement?.show === "pattern")
        drawTestPattern(this.#pattern, this.#placement, scheduler.getPlayoutTime(now));
      return scheduler.popPicture(now);
    });
  }

  get pond() {
    return this.#placement?.pond ?? { width: 1, height: 1 };
  }

  /** @param {ScreenPlacement} placement */
  setPlacement(placement) {
    this.#placement = placement;
    Object.assign(document.body.dataset, { show: placement.show, rotation: placement.screen.rotation });
    this.#renderer.setCrop(placement.crop);
  }

  /** @param {string} reason shown with the screen's name instead of the pond */
  showError(reason) {
    this.#placement = undefined;
    document.body.dataset.show = "error";
    setText(getElement("error", HTMLElement), reason);
  }

  /** @param {{clientX: number, clientY: number}} pointer */
  pointerToCell({ clientX, clientY }) {
    if (!this.#placement) return { x: -1, y: -1 };
    const { crop, screen } = this.#placement;
    return screenPointToCell(crop, screen.rotation, { x: clientX / innerWidth, y: clientY / innerHeight });
  }

  #resize() {
    const { clientWidth, clientHeight } = this.#pondElement;
    const [width, height] = [clientWidth, clientHeight].map((side) => Math.max(1, Math.round(side * devicePixelRatio)));
    this.#renderer.resize({ width, height });
    Object.assign(this.#pattern, { width: clientWidth, height: clientHeight });
  }
}
