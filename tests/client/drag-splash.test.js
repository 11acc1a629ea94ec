// Runs the client's drag commands through the server's simulation.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after, describe, it } from "node:test";
import { createCommand } from "../../client-web/input/brush.js";
import { computeDefaultDamping } from "../../client-web/net/urls.js";
import { LOOKS, POND_BINARY } from "../support/project.js";

const [WIDTH, HEIGHT, TICKS] = [320, 180, 90];
/** In cells per tick. A drag at the wave speed, 0.7, produces the highest amplitude. */
const SPEEDS = [0.3, 0.7, 1, 2, 4, 10];

/** Returns the log of a drag around an ellipse. At a high `speed` it crosses its own waves. */
function createDragLog(look, power, speed) {
  const getCell = (tick) => {
    const angle = (tick * speed) / 90;
    return [Math.floor(WIDTH / 2 + 110 * Math.sin(angle)), Math.floor(HEIGHT / 2 + 70 * Math.cos(angle))];
  };
  const lines = [
    { format: "pond-log", version: 1, width: WIDTH, height: HEIGHT, look, seed: 1 },
    { tick: 0, type: "damping", value: computeDefaultDamping(WIDTH) },
  ];
  for (let tick = 1; tick < TICKS; tick++) {
    const [from, [x, y]] = [getCell(tick - 1), getCell(tick)];
    if (x === from[0] && y === from[1]) continue;
    lines.push({ tick, ...createCommand({ x, y, from }, { tool: "splash", power, look }) });
  }
  return [...lines, { tick: TICKS - 1, type: "end" }].map((line) => `${JSON.stringify(line)}\n`).join("");
}

/** Returns the number of pixels of each shade in a PGM stream. */
function computeHistogram(stream) {
  const counts = new Uint32Array(256);
  for (let offset = 0; offset < stream.length;) {
    offset = stream.indexOf("\n255\n", offset) + "\n255\n".length;
    for (const end = offset + WIDTH * HEIGHT; offset < end; offset++) counts[stream[offset]]++;
  }
  return counts;
}

describe("a drag's splashes", () => {
  const directory = mkdtempSync(join(tmpdir(), "pond-wake-"));
  after(() => rmSync(directory, { recursive: true }));

  for (const { name, rest } of LOOKS) {
    for (const power of [0.1, 1]) {
      it(`are visible in ${name} at power ${power}, and clip under 5% of the disturbed cells`, (t) => {
        const percentages = SPEEDS.map((speed) => {
          const log = join(directory, "drag.jsonl");
          writeFileSync(log, createDragLog(name, power, speed));
          const counts = computeHistogram(
            execFileSync(POND_BINARY, ["replay", log, "--pgm"], { maxBuffer: 1 << 24, stdio: "pipe" }),
          );
          const disturbed = counts.reduce((sum, count, shade) => sum + (Math.abs(shade - rest) > 1 ? count : 0), 0);
          assert.ok(disturbed > 20 * TICKS, `at speed ${speed}, only ${disturbed} pixels moved`);
          return (100 * (counts[0] + counts[255])) / disturbed;
        });
        t.diagnostic(
          `clipped at each speed: ${percentages.map((percentage) => `${percentage.toFixed(1)}%`).join(" ")}`,
        );
        assert.ok(Math.max(...percentages) < 5);
      });
    }
  }
});
