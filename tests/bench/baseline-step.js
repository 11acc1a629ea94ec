// The step as a plain JavaScript loop. Usage: node baseline-step.js WIDTH HEIGHT STEPS RESULT < STATE
// STATE is both planes as float32 and then an island byte for each cell. RESULT gets, as float32, the seconds that
// one step takes and then the heights after STEPS of them.
import { readFileSync, writeFileSync } from "node:fs";
import { stepWaves } from "./baseline-pond.js";

const RUN_COUNT = 9;

function runSteps(state, width, height, stepCount) {
  const cells = width * height;
  const { buffer } = new Uint8Array(state);
  let current = new Float32Array(buffer, 0, cells);
  let previous = new Float32Array(buffer, 4 * cells, cells);
  const islands = new Uint8Array(buffer, 8 * cells, cells);
  const start = performance.now();
  for (let stepIndex = 0; stepIndex < stepCount; stepIndex++) {
    stepWaves(current, previous, islands, width, height);
    [current, previous] = [previous, current];
  }
  return { seconds: (performance.now() - start) / 1000 / stepCount, current };
}

const [width, height, stepCount] = process.argv.slice(2, 5).map(Number);
const state = readFileSync(0);
const runs = Array.from({ length: RUN_COUNT }, () => runSteps(state, width, height, stepCount));
const { seconds, current } = runs.sort((a, b) => a.seconds - b.seconds)[RUN_COUNT >> 1];
writeFileSync(process.argv[5], Float32Array.from([seconds, ...current]));
