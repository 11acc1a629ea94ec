import { buildAssetUrl } from "./asset-url.js";

/**
 * An entry of proto/looks.json.
 * @typedef {object} Look
 * @property {string} name
 * @property {number} id the look's ID in a frame
 * @property {number} rest the shade of still water
 * @property {"smooth" | "bilinear" | "nearest"} upscale
 * @property {string} island "#rrggbb"
 * @property {string[]} palette "#rrggbb" for each of the 256 shades
 */

/**
 * Fetches the definitions of all looks.
 * @returns {Promise<Look[]>}
 */
export async function loadLooks() {
  const response = await fetch(buildAssetUrl("looks.json"));
  if (!response.ok) throw new Error(`GET looks.json returned HTTP status ${response.status}`);
  return response.json();
}

/**
 * Returns red, green and blue, each from 0 to 255.
 * @param {string} color "#rrggbb"
 */
export const parseRgb = (color) => [1, 3, 5].map((offset) => parseInt(color.slice(offset, offset + 2), 16));

/**
 * Returns four bytes per color: red, green, blue and an alpha of 255.
 * @param {string[]} colors
 */
export const toRgbaBytes = (colors) => Uint8Array.from(colors.flatMap((color) => [...parseRgb(color), 255]));
