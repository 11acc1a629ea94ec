/** @import { FittedBox, Point, Size } from "./fit.js" */
import { cellToPoint, fitPond, pointToCell } from "./fit.js";

/** Fits the pond element to its parent, and converts between pointer coordinates and cells. Fires "layout". */
export class PondLayout extends EventTarget {
  #element;
  #parent;
  /** @type {Size} */
  #pond = { width: 1, height: 1 };
  #integerScaling = false;
  #fitOptions = { fill: false, allowRotation: false };
  /** @type {FittedBox} */
  #box = { left: 0, top: 0, width: 1, height: 1, isRotated: false };

  /** The pond's rendered size, along its own axes. @type {Size} */
  devicePixels = { width: 1, height: 1 };

  /** @param {HTMLElement} element absolutely positioned, with its top left corner as its transform origin */
  constructor(element) {
    super();
    this.#element = element;
    this.#parent = /** @type {HTMLElement} */ (element.parentElement);
    new ResizeObserver(() => this.#updateLayout()).observe(this.#parent);
    this.#observePixelRatio();
  }

  /** The pond's size in cells. */
  get pond() {
    return this.#pond;
  }

  /** The pond's box in CSS pixels, relative to the parent. */
  get box() {
    return this.#box;
  }

  /**
   * @param {Size} pond
   * @param {boolean} integerScaling whether to use an integer number of device pixels per cell
   */
  setPondSize({ width, height }, integerScaling) {
    if (width === this.#pond.width && height === this.#pond.height && integerScaling === this.#integerScaling) return;
    this.#pond = { width, height };
    this.#integerScaling = integerScaling;
    this.#updateLayout();
  }

  /** The side of one cell, in CSS pixels. */
  get cellSize() {
    return (this.#box.isRotated ? this.#box.height : this.#box.width) / this.#pond.width;
  }

  /** @param {{fill: boolean, allowRotation: boolean}} fitOptions */
  setFitOptions(fitOptions) {
    this.#fitOptions = fitOptions;
    this.#updateLayout();
  }

  /**
   * @param {Point} cell
   * @returns {Point} in CSS pixels, relative to the parent
   */
  cellToPoint(cell) {
    return cellToPoint(this.#pond, this.#box, cell);
  }

  /** @param {Point} cell */
  isCellVisible(cell) {
    const { x, y } = this.cellToPoint(cell);
    return x >= 0 && y >= 0 && x <= this.#parent.clientWidth && y <= this.#parent.clientHeight;
  }

  /**
   * @param {{clientX: number, clientY: number}} pointer
   * @returns {Point}
   */
  pointerToCell({ clientX, clientY }) {
    const { left, top } = this.#parent.getBoundingClientRect();
    return pointToCell(this.#pond, this.#box, { x: clientX - left, y: clientY - top });
  }

  #updateLayout() {
    const pixelRatio = window.devicePixelRatio;
    const fitOptions = { ...this.#fitOptions, pixelRatio, integerScaling: this.#integerScaling };
    const box = (this.#box = fitPond(this.#pond, this.#parent.getBoundingClientRect(), fitOptions));
    const { isRotated } = box;

    const [width, height] = isRotated ? [box.height, box.width] : [box.width, box.height];
    Object.assign(this.#element.style, {
      left: `${isRotated ? box.left + box.width : box.left}px`,
      top: `${box.top}px`,
      width: `${width}px`,
      height: `${height}px`,
      rotate: isRotated ? "90deg" : "",
    });
    this.devicePixels = { width: Math.round(width * pixelRatio), height: Math.round(height * pixelRatio) };
    this.dispatchEvent(new Event("layout"));
  }

  /** Moving a window to another display changes the pixel ratio without a resize event. */
  #observePixelRatio() {
    const onChange = () => {
      this.#updateLayout();
      this.#observePixelRatio();
    };
    matchMedia(`(resolution: ${window.devicePixelRatio}dppx)`).addEventListener("change", onChange, { once: true });
  }
}
