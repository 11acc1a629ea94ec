/** @typedef {{width: number, height: number}} Size */
/** @typedef {{x: number, y: number}} Point */
/** @typedef {Point & Size} Rect */

/**
 * The pond's box in its container, in CSS pixels. It may overflow. `isRotated` means by 90 degrees clockwise.
 * @typedef {{left: number, top: number, width: number, height: number, isRotated: boolean}} FittedBox
 */

/**
 * @typedef {object} FitOptions
 * @property {number} pixelRatio
 * @property {boolean} integerScaling use an integer number of device pixels per cell, and never crop
 * @property {boolean} fill cover the container, if at least MIN_VISIBLE_FRACTION of the pond stays visible
 * @property {boolean} allowRotation rotate the pond, if it can cover the container only when rotated
 */

/** The minimum fraction of the pond that stays visible when it covers the container. */
const MIN_VISIBLE_FRACTION = 0.7;

/**
 * Returns the pond's box, centered in `container` and aligned to device pixels.
 * @param {Size} pond cells
 * @param {Size} container CSS pixels
 * @param {FitOptions} options
 * @returns {FittedBox}
 */
export function fitPond(pond, container, { pixelRatio, integerScaling, fill, allowRotation }) {
  const uprightScales = [container.width / pond.width, container.height / pond.height];
  const rotatedScales = [container.width / pond.height, container.height / pond.width];
  const canCover = (/** @type {number[]} */ scales) =>
    fill && !integerScaling && Math.min(...scales) >= MIN_VISIBLE_FRACTION * Math.max(...scales);

  const isRotated = allowRotation && !canCover(uprightScales) && canCover(rotatedScales);
  const scales = isRotated ? rotatedScales : uprightScales;
  let pixelsPerCell = (canCover(scales) ? Math.max(...scales) : Math.min(...scales)) * pixelRatio;
  if (integerScaling && pixelsPerCell >= 1) pixelsPerCell = Math.floor(pixelsPerCell);

  const snapToPixel = (/** @type {number} */ devicePixels) => Math.round(devicePixels) / pixelRatio;
  const width = snapToPixel((isRotated ? pond.height : pond.width) * pixelsPerCell);
  const height = snapToPixel((isRotated ? pond.width : pond.height) * pixelsPerCell);
  const left = snapToPixel(((container.width - width) / 2) * pixelRatio);
  const top = snapToPixel(((container.height - height) / 2) * pixelRatio);
  return { left, top, width, height, isRotated };
}

/**
 * Returns the cell at `point`, in container coordinates. The cell may be outside the pond.
 * @param {Size} pond
 * @param {FittedBox} box
 * @param {Point} point
 * @returns {Point}
 */
export function pointToCell(pond, box, point) {
  const fractionX = (point.x - box.left) / box.width;
  const fractionY = (point.y - box.top) / box.height;
  const [x, y] = box.isRotated ? [fractionY, 1 - fractionX] : [fractionX, fractionY];
  return { x: Math.floor(x * pond.width), y: Math.floor(y * pond.height) };
}

/**
 * Returns the center of `cell`, in container coordinates.
 * @param {Size} pond
 * @param {FittedBox} box
 * @param {Point} cell
 * @returns {Point}
 */
export function cellToPoint(pond, box, cell) {
  const [x, y] = [(cell.x + 0.5) / pond.width, (cell.y + 0.5) / pond.height];
  const [fractionX, fractionY] = box.isRotated ? [1 - y, x] : [x, y];
  return { x: box.left + fractionX * box.width, y: box.top + fractionY * box.height };
}
