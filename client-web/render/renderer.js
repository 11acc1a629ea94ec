/** @import { Picture } from "../codec/picture.js" */
/** @import { Rect, Size } from "./fit.js" */
import { AdaptiveResolution } from "./adaptive-resolution.js";
import { CanvasRenderer } from "./canvas-renderer.js";
import { WebGlRenderer } from "./webgl-renderer.js";

/** A snapshot's scale. It is reduced if a side would exceed `maxSide` pixels. */
const SNAPSHOT = { pixelsPerCell: 4, maxSide: 4096 };

/** Draws the latest picture in the next animation frame, with WebGL or a 2D canvas according to the look. */
export class Renderer {
  /** The number of pictures drawn. */
  drawCount = 0;

  #element;
  #canvasRenderer = new CanvasRenderer();
  /** Created on first use, so that the palette looks create no WebGL context. @type {WebGlRenderer | undefined} */
  #webGlRenderer;
  #resolution = new AdaptiveResolution();
  /** @type {Size} */
  #devicePixels = { width: 1, height: 1 };

  /** @type {Picture | undefined} */
  #picture;
  /** @type {Rect | undefined} */
  #crop;
  /** @type {((nowMs: number) => Picture | undefined) | undefined} */
  #source;
  #isStale = false;
  #isScheduled = false;
  /** Start time of the last animation frame, if it rendered with WebGL. @type {number | undefined} */
  #webGlFrameStartMs;

  /** @param {HTMLElement} element receives one canvas, which CSS must stretch to fill it */
  constructor(element) {
    this.#element = element;
  }

  /** @param {Picture} picture not copied; it is read when it is drawn */
  setPicture(picture) {
    this.#picture = picture;
    this.#invalidate();
  }

  /** @param {(nowMs: number) => Picture | undefined} source polled in every animation frame for a new picture */
  setSource(source) {
    this.#source = source;
    this.#requestFrame();
  }

  /** @param {Rect} cells the region of the pond to show instead of the whole viewport; may be fractional */
  setCrop(cells) {
    this.#crop = cells;
    this.#invalidate();
  }

  /** @param {Size} devicePixels */
  resize(devicePixels) {
    this.#devicePixels = devicePixels;
    this.#invalidate();
  }

  /**
   * Returns a new canvas with the latest picture, unrotated and at the SNAPSHOT scale, or undefined if there is none.
   */
  createSnapshot() {
    const picture = this.#picture;
    if (!picture) return undefined;
    const { width, height, look } = picture.view;
    const scale = Math.min(SNAPSHOT.pixelsPerCell, Math.floor(SNAPSHOT.maxSide / Math.max(width, height)));
    const pixels = { width: scale * width, height: scale * height };
    const copy = Object.assign(document.createElement("canvas"), pixels);
    const context = /** @type {CanvasRenderingContext2D} */ (copy.getContext("2d"));
    context.imageSmoothingEnabled = look.upscale !== "nearest";
    context.drawImage(this.#renderPicture(picture, pixels), 0, 0, pixels.width, pixels.height);
    this.#invalidate();
    return copy;
  }

  #invalidate() {
    this.#isStale = true;
    this.#requestFrame();
  }

  #requestFrame() {
    if (!this.#isScheduled) requestAnimationFrame(this.#onAnimationFrame);
    this.#isScheduled = true;
  }

  /** @param {number} now */
  #onAnimationFrame = (now) => {
    this.#isScheduled = false;
    if (this.#webGlFrameStartMs !== undefined) this.#resolution.recordFrameTime(now - this.#webGlFrameStartMs);
    this.#webGlFrameStartMs = undefined;
    if (this.#source) {
      this.#requestFrame();
      const next = this.#source(now);
      if (next) this.setPicture(next);
    }
    const picture = this.#picture;
    if (!this.#isStale || !picture) return;
    this.#isStale = false;

    const canvas = this.#renderPicture(picture, this.#resolution.selectSize(this.#devicePixels));
    this.#attachCanvas(canvas);
    this.drawCount++;
    if (canvas === this.#canvasRenderer.canvas) return;
    // The GPU renders asynchronously, so the render time is measured at the next animation frame.
    this.#webGlFrameStartMs = now;
    this.#requestFrame();
  };

  /**
   * @param {Picture} picture
   * @param {Size} pixels the WebGL render resolution
   */
  #renderPicture(picture, pixels) {
    const isShaded = picture.view.look.upscale === "smooth";
    const webGlRenderer = isShaded ? (this.#webGlRenderer ??= new WebGlRenderer(() => this.#invalidate())) : undefined;
    const crop = this.#crop ?? picture.view;
    if (webGlRenderer?.isAvailable) {
      webGlRenderer.render(picture, crop, pixels);
      return webGlRenderer.canvas;
    }
    this.#canvasRenderer.render(picture, crop);
    return this.#canvasRenderer.canvas;
  }

  /** @param {HTMLCanvasElement} canvas */
  #attachCanvas(canvas) {
    if (canvas.parentNode === this.#element) return;
    this.#element.querySelector("canvas")?.remove();
    this.#element.prepend(canvas);
  }
}
