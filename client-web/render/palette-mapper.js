/** @import { Picture } from "../codec/picture.js" */
/** @import { Look } from "../looks.js" */
import { toRgbaBytes } from "../looks.js";

const SHADE_COUNT = 256;

/** Reuses a DataView while the underlying array is the same, so that a frame allocates nothing. */
class DataViewCache {
  /** @type {ArrayBufferView | undefined} */
  #bytes;
  /** @type {DataView} */
  #view = new DataView(new ArrayBuffer(0));

  /** @param {ArrayBufferView} bytes */
  getView(bytes) {
    if (bytes !== this.#bytes) this.#view = new DataView(bytes.buffer, bytes.byteOffset, bytes.byteLength);
    this.#bytes = bytes;
    return this.#view;
  }
}

/** Maps each cell's shade to its color in the look's palette. */
export class PaletteMapper {
  /** @type {Look | undefined} */
  #look;
  /** 256 water colors, then 256 copies of the island color, so that the lookup is branchless. */
  #colors = new Uint32Array(2 * SHADE_COUNT);
  #shadeView = new DataViewCache();
  #maskView = new DataViewCache();

  /**
   * @param {Picture} picture
   * @param {Uint32Array} pixels receives one RGBA value per cell
   */
  mapPixels({ view: { look }, shade, mask }, pixels) {
    const colors = this.#colors;
    if (look !== this.#look) {
      this.#look = look;
      colors.set(new Uint32Array(toRgbaBytes([...look.palette, ...Array(SHADE_COUNT).fill(look.island)]).buffer));
    }
    const shades = this.#shadeView.getView(shade);
    const islands = this.#maskView.getView(mask);
    // Reading four cells at a time halves the time.
    let i = 0;
    for (const end = pixels.length - 3; i < end; i += 4) {
      const levels = shades.getInt32(i, true);
      const maskBytes = islands.getInt32(i, true);
      pixels[i] = colors[(levels & 255) | ((maskBytes << 8) & SHADE_COUNT)];
      pixels[i + 1] = colors[((levels >> 8) & 255) | (maskBytes & SHADE_COUNT)];
      pixels[i + 2] = colors[((levels >> 16) & 255) | ((maskBytes >> 8) & SHADE_COUNT)];
      pixels[i + 3] = colors[(levels >>> 24) | ((maskBytes >> 16) & SHADE_COUNT)];
    }
    for (; i < pixels.length; i++) pixels[i] = colors[shade[i] + mask[i] * SHADE_COUNT];
  }
}
