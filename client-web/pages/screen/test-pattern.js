/** @import { Rect, Size } from "../../render/fit.js" */

/** Distance between lines, in cells. */
const SPACING = 40;
/** `speed` is in cells per tick, the others in cells. A lag of one frame offsets a bar by half its width. */
const BAR = { speed: 4, width: 8, spacing: 240 };
const TICK_MS = 1000 / 60;

/**
 * Draws the test pattern in pond coordinates. A wrong gap misaligns the diagonals and circles at a bezel, and a wrong
 * delay misaligns the moving bars.
 * @param {HTMLCanvasElement} canvas
 * @param {{pond: Size, crop: Rect}} placement
 * @param {number} timeMs the playout time, which is the same on every screen
 */
export function drawTestPattern(canvas, { pond, crop }, timeMs) {
  const context = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d", { alpha: false }));
  const [scaleX, scaleY] = [canvas.width / crop.width, canvas.height / crop.height];
  context.setTransform(scaleX, 0, 0, scaleY, -crop.x * scaleX, -crop.y * scaleY);
  context.fillStyle = "#04202e";
  context.fillRect(crop.x - 1, crop.y - 1, crop.width + 2, crop.height + 2);

  context.lineWidth = 2 / scaleX;
  context.strokeStyle = "#1692a4";
  context.beginPath();
  for (let x = -Math.ceil(pond.height / SPACING) * SPACING; x < pond.width; x += SPACING) {
    context.moveTo(x, 0);
    context.lineTo(x + pond.height, pond.height);
    context.moveTo(x, pond.height);
    context.lineTo(x + pond.height, 0);
  }
  context.stroke();

  context.strokeStyle = "#f0fafa";
  for (let radius = SPACING; radius < Math.hypot(pond.width, pond.height) / 2; radius += 2 * SPACING) {
    context.beginPath();
    context.arc(pond.width / 2, pond.height / 2, radius, 0, 2 * Math.PI);
    context.stroke();
  }

  const tick = Math.floor(timeMs / TICK_MS);
  context.fillStyle = "#ffc15e";
  for (
    let offset = (tick * BAR.speed) % BAR.spacing;
    offset < Math.max(pond.width, pond.height);
    offset += BAR.spacing
  ) {
    context.fillRect(offset, 0, BAR.width, pond.height);
    context.fillRect(0, offset, pond.width, BAR.width);
  }

  // A frame counter: a photograph of the wall shows the offset between screens.
  const size = Math.min(crop.width, crop.height) / 5;
  const [x, y] = [crop.x + crop.width / 2, crop.y + crop.height / 2];
  context.fillStyle = "#000";
  context.fillRect(x - size, y - 0.7 * size, 2 * size, 1.4 * size);
  Object.assign(context, {
    fillStyle: "#fff",
    font: `${size}px monospace`,
    textAlign: "center",
    textBaseline: "middle",
  });
  context.fillText(String(tick % 60).padStart(2, "0"), x, y);
}
