/** @import { Picture } from "../codec/picture.js" */
/** @import { Rect } from "./fit.js" */
import { PaletteMapper } from "./palette-mapper.js";

/** Renders one pixel per cell from the look's palette to a 2D canvas, which the browser's compositor upscales. */
export class CanvasRenderer {
  canvas = document.createElement("canvas");
  #context = /** @type {CanvasRenderingContext2D} */ (this.canvas.getContext("2d", { alpha: false }));
  #image = new ImageData(1, 1);
  #pixels = new Uint32Array(this.#image.data.buffer);
  #paletteMapper = new PaletteMapper();

  /**
   * @param {Picture} picture
   * @param {Rect} crop the region of the pond that fills the canvas element, in cells
   */
  render(picture, crop) {
    const { x, y, width, height, look } = picture.view;
    // A transform, unlike a position, is not rounded to whole pixels.
    const shift = `translate(${(100 * (x - crop.x)) / crop.width}%, ${(100 * (y - crop.y)) / crop.height}%)`;
    this.canvas.style.transform = `${shift} scale(${width / crop.width}, ${height / crop.height})`;
    if (width !== this.#image.width || height !== this.#image.height) this.#resize(width, height);
    this.canvas.style.imageRendering = look.upscale === "nearest" ? "pixelated" : "auto";

    this.#paletteMapper.mapPixels(picture, this.#pixels);
    this.#context.putImageData(this.#image, 0, 0);
  }

  /**
   * @param {number} width
   * @param {number} height
   */
  #resize(width, height) {
    Object.assign(this.canvas, { width, height });
    this.#image = new ImageData(width, height);
    this.#pixels = new Uint32Array(this.#image.data.buffer);
  }
}
