// Maps a wall layout to pond cells. It does not use the DOM.
/** @import { WallScreen } from "../../net/messages.js" */
/** @import { Point, Rect, Size } from "../../render/fit.js" */
import { SHADER_RADIUS_CELLS } from "../../render/water-shaders.js";

const [MIN_SIDE, MAX_SIDE] = [16, 4096];

/** Screen pixels along one side of a cell. */
const PIXELS_PER_CELL = 4;

/**
 * Returns the bounding box of `screens`.
 * @param {Rect[]} screens
 * @returns {Rect}
 */
export function computeBounds(screens) {
  const [x, y] = [Math.min(...screens.map((item) => item.x)), Math.min(...screens.map((item) => item.y))];
  const right = Math.max(...screens.map((item) => item.x + item.width));
  const bottom = Math.max(...screens.map((item) => item.y + item.height));
  return { x, y, width: right - x, height: bottom - y };
}

/**
 * Returns the region of the pond that `screen` shows, with the wall scaled to fit the pond and centered in it.
 * @param {Size} pond
 * @param {Rect[]} screens
 * @param {Rect} screen
 * @returns {Rect} in cells; may be fractional
 */
export function computeCrop(pond, screens, screen) {
  const wall = computeBounds(screens);
  const scale = Math.min(pond.width / wall.width, pond.height / wall.height);
  return {
    x: pond.width / 2 + (screen.x - wall.x - wall.width / 2) * scale,
    y: pond.height / 2 + (screen.y - wall.y - wall.height / 2) * scale,
    width: screen.width * scale,
    height: screen.height * scale,
  };
}

/**
 * Returns the cells needed to render `crop`: its integer bounds plus the shaders' sampling radius.
 * @param {Size} pond
 * @param {Rect} crop
 * @returns {Rect}
 */
export function computeTile(pond, crop) {
  const [x, y] = [crop.x, crop.y].map((start) => Math.max(Math.floor(start) - SHADER_RADIUS_CELLS, 0));
  const right = Math.min(Math.ceil(crop.x + crop.width) + SHADER_RADIUS_CELLS, pond.width);
  const bottom = Math.min(Math.ceil(crop.y + crop.height) + SHADER_RADIUS_CELLS, pond.height);
  return { x, y, width: right - x, height: bottom - y };
}

/**
 * Returns the cell at `point` on a screen.
 * @param {Rect} crop
 * @param {number} rotation the screen's mounting, in degrees clockwise
 * @param {Point} point from 0 to 1 along the screen's own axes
 * @returns {Point}
 */
export function screenPointToCell(crop, rotation, { x, y }) {
  for (let angle = 0; angle < rotation; angle += 90) [x, y] = [1 - y, x];
  return { x: Math.floor(crop.x + x * crop.width), y: Math.floor(crop.y + y * crop.height) };
}

/**
 * Returns the pond size, in cells, that matches the wall's aspect ratio and resolution, including the bezels.
 * @param {Rect[]} screens
 * @param {number} pixels the resolution along the longer side of the largest screen
 * @returns {Size}
 */
export function computePondSize(screens, pixels) {
  const wall = computeBounds(screens);
  const maxScreenSide = Math.max(...screens.flatMap(({ width, height }) => [width, height]));
  const scale = Math.min(pixels / PIXELS_PER_CELL / maxScreenSide, MAX_SIDE / Math.max(wall.width, wall.height));
  const toCells = (/** @type {number} */ length) => Math.max(Math.round(length * scale), MIN_SIDE);
  return { width: toCells(wall.width), height: toCells(wall.height) };
}

/**
 * Returns a copy of `screen` with `rotation`, in degrees clockwise.
 * @param {WallScreen} screen
 * @param {number} rotation
 * @returns {WallScreen} with width and height swapped if it changes between landscape and portrait
 */
export function rotateScreen(screen, rotation) {
  const swapsSides = (rotation - screen.rotation) % 180 !== 0;
  return { ...screen, rotation, ...(swapsSides && { width: screen.height, height: screen.width }) };
}
