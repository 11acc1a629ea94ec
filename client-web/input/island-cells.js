// Conversions between commands and sets of cells. A cell is identified by its index, `y * width + x`.
/** @import { Brush, MaskCommand } from "../net/messages.js" */
/** @import { Size } from "../render/fit.js" */

/**
 * In cells. A `mask` command overwrites its whole rectangle, including another player's stroke that this page has not
 * received yet. Small tiles make that unlikely, and limit each command to about 2 KB.
 */
const TILE_SIDE = 32;

/**
 * Returns the cells that a brush covers, as specified in proto/water.md.
 * @param {Size} pond
 * @param {Brush} brush
 */
export function getBrushCells({ width, height }, { x, y, from: [startX, startY] = [x, y], radius }) {
  const [dx, dy] = [x - startX, y - startY];
  const lengthSquared = dx * dx + dy * dy;
  const [left, right] = [Math.max(Math.min(x, startX) - radius, 1), Math.min(Math.max(x, startX) + radius, width - 2)];
  const [top, bottom] = [Math.max(Math.min(y, startY) - radius, 1), Math.min(Math.max(y, startY) + radius, height - 2)];

  const cells = [];
  for (let row = top; row <= bottom; row++) {
    for (let column = left; column <= right; column++) {
      const [px, py] = [column - startX, row - startY];
      const projection = px * dx + py * dy;
      let distanceSquared = (px * dy - py * dx) ** 2 / lengthSquared;
      if (projection <= 0) distanceSquared = px * px + py * py;
      else if (projection >= lengthSquared) distanceSquared = (px - dx) ** 2 + (py - dy) ** 2;
      if (distanceSquared <= radius * radius) cells.push(row * width + column);
    }
  }
  return cells;
}

/**
 * Groups `cells` by the tile that contains them.
 * @param {Size} pond
 * @param {number[]} cells
 */
export function splitIntoTiles({ width }, cells) {
  /** @type {Map<number, number[]>} */
  const tiles = new Map();
  for (const cell of cells) {
    const tile = Math.floor(cell / width / TILE_SIDE) * width + Math.floor((cell % width) / TILE_SIDE);
    if (!tiles.get(tile)?.push(cell)) tiles.set(tile, [cell]);
  }
  return [...tiles.values()];
}

/**
 * Returns the command that sets the bounding box of `cells` to its contents in `mask`.
 * @param {Size} pond
 * @param {number[]} cells within one tile
 * @param {Uint8Array} mask
 * @returns {MaskCommand}
 */
export function createMaskCommand({ width }, cells, mask) {
  const [columns, rows] = [cells.map((cell) => cell % width), cells.map((cell) => Math.floor(cell / width))];
  const [left, right, top, bottom] = [Math.min(...columns), Math.max(...columns), Math.min(...rows), Math.max(...rows)];
  const runs = [0];
  for (let row = top; row <= bottom; row++) {
    for (let column = left; column <= right; column++) {
      if (mask[row * width + column] === runs.length % 2) runs.push(0);
      runs[runs.length - 1]++;
    }
  }
  return { type: "mask", x: left, y: top, width: right - left + 1, height: bottom - top + 1, runs };
}
