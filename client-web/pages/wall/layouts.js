// Creates and parses wall layouts. It does not use the DOM.
/** @import { WallGrid, WallLayout, WallScreen } from "../../net/messages.js" */
import { computeBounds } from "./geometry.js";

/** The server's limit on screens per wall. */
export const MAX_SCREENS = 256;

/** In millimeters, for 55-inch screens with thin bezels. @type {WallGrid} */
export const DEFAULT_GRID = { columns: 3, rows: 2, screen_width: 1210, screen_height: 680, gap_x: 20, gap_y: 20 };

const DEFAULTS = { format: "pond-wall", version: 1, delay_ms: 150, idle_rain_seconds: 0, show: "water" };

/**
 * Returns the initial layout of a new wall.
 * @returns {WallLayout}
 */
export const createDefaultLayout = () => ({
  ...DEFAULTS,
  grid: DEFAULT_GRID,
  screens: createGridScreens(DEFAULT_GRID, []),
});

/**
 * Returns a grid's screens. They are named like spreadsheet cells, so a name keeps its position as the grid grows.
 * @param {WallGrid} grid
 * @param {WallScreen[]} previousScreens a screen with the same name keeps its trim, and its rotation if that has the
 *   grid's orientation
 * @returns {WallScreen[]}
 */
export function createGridScreens(
  { columns, rows, screen_width: width, screen_height: height, gap_x: gapX, gap_y: gapY },
  previousScreens,
) {
  const defaultRotation = previousScreens[0]?.rotation ?? 0;
  return Array.from({ length: columns * rows }, (_, index) => {
    const [column, row] = [index % columns, Math.floor(index / columns)];
    const name = `${formatColumnName(column)}${row + 1}`;
    const { rotation = defaultRotation, trim_ms = 0 } = previousScreens.find((screen) => screen.name === name) ?? {};
    const [x, y] = [column * (width + gapX), row * (height + gapY)].map((coordinate) =>
      Number(coordinate.toPrecision(12)),
    );
    return {
      name,
      x,
      y,
      width,
      height,
      rotation: (rotation - defaultRotation) % 180 ? defaultRotation : rotation,
      trim_ms,
    };
  });
}

/**
 * Returns a copy of the last screen, with an unused name, to the right of all `screens`.
 * @param {WallScreen[]} screens
 * @returns {WallScreen}
 */
export function createNextScreen(screens) {
  const { x, y, width } = computeBounds(screens);
  let number = screens.length + 1;
  while (screens.some(({ name }) => name === `s${number}`)) number++;
  return { ...screens[screens.length - 1], name: `s${number}`, x: x + width, y, trim_ms: 0 };
}

/**
 * Parses a layout file for a wall without a room. It validates only what the preview needs; the server does the rest.
 * @param {string} text
 * @returns {WallLayout}
 */
export function parseLayout(text) {
  const layout = JSON.parse(text);
  if (!Array.isArray(layout?.screens) || layout.screens.length === 0 || layout.screens.length > MAX_SCREENS) {
    throw new Error(`screens must be an array of 1 to ${MAX_SCREENS} items`);
  }
  const screens = layout.screens.map((/** @type {any} */ screen, /** @type {number} */ index) => {
    const invalidCoordinate = ["x", "y"].find((field) => !Number.isFinite(screen?.[field]));
    if (invalidCoordinate) throw new Error(`screens[${index}]: ${invalidCoordinate} must be a number`);
    const invalidSide = ["width", "height"].find((field) => !(Number.isFinite(screen[field]) && screen[field] > 0));
    if (invalidSide) throw new Error(`screens[${index}]: ${invalidSide} must be a number above 0`);
    return { rotation: 0, trim_ms: 0, ...screen };
  });
  return { ...DEFAULTS, ...layout, grid: layout.grid && { gap_x: 0, gap_y: 0, ...layout.grid }, screens };
}

/**
 * @param {number} column zero-based
 * @returns {string} a to z, then aa
 */
const formatColumnName = (column) =>
  (column >= 26 ? formatColumnName(Math.floor(column / 26) - 1) : "") + String.fromCharCode(97 + (column % 26));
