/** @import { Picture } from "../codec/picture.js" */
/** @import { Look } from "../looks.js" */
/** @import { Rect, Size } from "./fit.js" */
import { parseRgb, toRgbaBytes } from "../looks.js";
import { ShaderPass, Texture } from "./gl.js";
import { COAST, FLOOR, SURFACE, WATER } from "./water-shaders.js";

/** The floor has an integer number of texels per cell, so that every tile of a wall samples the same positions. */
const FLOOR_TEXELS = { maxPerCell: 6, maxSide: 4096 };
const ROUNDING_TOLERANCE = 0.01;

/** Renders a picture as lit, refracting water with WebGL 2. */
export class WebGlRenderer {
  canvas = document.createElement("canvas");
  #gl = this.canvas.getContext("webgl2", { alpha: false, antialias: false, depth: false });
  #resources = this.#createResources();

  /** @param {() => void} onAvailabilityChange called when the WebGL context is lost or restored */
  constructor(onAvailabilityChange) {
    this.canvas.addEventListener("webglcontextlost", (event) => {
      event.preventDefault(); // allows the context to be restored
      this.#resources = undefined;
      onAvailabilityChange();
    });
    this.canvas.addEventListener("webglcontextrestored", () => {
      this.#resources = this.#createResources();
      onAvailabilityChange();
    });
  }

  get isAvailable() {
    return this.#resources !== undefined;
  }

  /**
   * @param {Picture} picture
   * @param {Rect} crop the region of the pond to render, in cells
   * @param {Size} pixels the render resolution
   */
  render(picture, crop, pixels) {
    if (pixels.width !== this.canvas.width || pixels.height !== this.canvas.height) Object.assign(this.canvas, pixels);
    this.#resources?.draw(picture, crop, pixels);
  }

  #createResources() {
    if (!this.#gl) return undefined;
    try {
      return new GlResources(this.#gl);
    } catch (error) {
      console.warn("WebGL shader compilation failed; falling back to the canvas renderer.", error);
      return undefined;
    }
  }
}

/**
 * The shader passes and textures of one WebGL context. The floor and coast are rendered only when their inputs change.
 */
class GlResources {
  #passes;
  #textures;
  /** @type {Look | undefined} */
  #look;
  /** @type {Uint8Array | undefined} */
  #mask;
  #maskVersion = 0;
  /** The pond size and viewport origin that the floor was rendered for. */
  #floorKey = "";

  /** @param {WebGL2RenderingContext} gl */
  constructor(gl) {
    this.#passes = {
      floor: new ShaderPass(gl, FLOOR),
      coast: new ShaderPass(gl, COAST),
      surface: new ShaderPass(gl, SURFACE),
      water: new ShaderPass(gl, WATER),
    };
    this.#textures = {
      shade: new Texture(gl, 1),
      mask: new Texture(gl, 1),
      palette: new Texture(gl, 4),
      seabed: new Texture(gl, 4),
      halfBlurred: new Texture(gl, 4),
      coast: new Texture(gl, 4),
      surface: new Texture(gl, 4),
    };
  }

  /**
   * @param {Picture} picture
   * @param {Rect} crop
   * @param {Size} pixels
   */
  draw(picture, crop, pixels) {
    const { shade, mask, palette, seabed, halfBlurred, coast, surface } = this.#textures;
    const { pond, x, y, width, height, look } = picture.view;
    const cells = [width, height];
    const isNewPond = shade.resize(width, height);
    if (isNewPond) for (const layer of [mask, halfBlurred, coast, surface]) layer.resize(width, height);

    const floorKey = String([pond.width, pond.height, x, y]);
    const maxTexels = Math.min(FLOOR_TEXELS.maxPerCell, Math.floor(FLOOR_TEXELS.maxSide / Math.max(width, height)));
    const texels = Math.max(Math.min(Math.ceil(pixels.width / crop.width - ROUNDING_TOLERANCE), maxTexels), 1);
    if (seabed.resize(texels * width, texels * height) || isNewPond || floorKey !== this.#floorKey) {
      this.#floorKey = floorKey;
      this.#passes.floor.run(seabed, { corner: [x, y], pond: [pond.width, pond.height], texelsPerCell: texels });
    }

    if (picture.mask !== this.#mask || picture.maskVersion !== this.#maskVersion) {
      this.#mask = picture.mask;
      this.#maskVersion = picture.maskVersion;
      mask.upload(picture.mask);
      this.#passes.coast.run(halfBlurred, { source: mask, direction: [1, 0], fromMask: 1 });
      this.#passes.coast.run(coast, { source: halfBlurred, direction: [0, 1], fromMask: 0 });
    }

    if (look !== this.#look) {
      this.#look = look;
      palette.resize(look.palette.length, 1);
      palette.upload(toRgbaBytes(look.palette));
    }

    shade.upload(picture.shade);
    this.#passes.surface.run(surface, { shade });
    const sand = parseRgb(look.island).map((channel) => channel / 255);
    const cropCorner = [(crop.x - x) / width, (crop.y - y) / height];
    const cropSize = [crop.width / width, crop.height / height];
    const rest = look.rest / 255;
    this.#passes.water.run(null, { surface, coast, seabed, palette, cells, cropCorner, cropSize, rest, sand });
  }
}
