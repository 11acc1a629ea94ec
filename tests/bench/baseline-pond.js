// The baseline: a client-side simulation in plain JavaScript loops.

const DAMPING = 0.982;

/** Writes the next heights into `previous`. */
export function stepWaves(current, previous, islands, width, height) {
  for (let y = 1; y < height - 1; y++) {
    for (let i = y * width + 1, end = (y + 1) * width - 1; i < end; i++) {
      const neighborSum = current[i - 1] + current[i + 1] + current[i - width] + current[i + width];
      previous[i] = islands[i] ? 0 : (neighborSum / 2 - previous[i]) * DAMPING;
    }
  }
}

/** Writes the horizontal slope as a grey level into `rgba`, the bytes of an ImageData. */
export function colorize(current, islands, rgba, width, height) {
  for (let y = 1; y < height - 1; y++) {
    for (let i = y * width + 1, end = (y + 1) * width - 1; i < end; i++) {
      const shade = islands[i] ? 74 : 232 + 1.7 * (current[i - 1] - current[i + 1]);
      rgba[4 * i] = rgba[4 * i + 1] = rgba[4 * i + 2] = shade;
      rgba[4 * i + 3] = 255;
    }
  }
}
