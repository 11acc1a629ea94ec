// Checks that each scene shows the effect in its caption, within the first seconds of its room.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { describe, it } from "node:test";
import { POND_BINARY, findLook, projectPath } from "../support/project.js";

/** Returns a function that gives a cell's mean deviation from the rest shade, over 60 ticks from `startTick`. */
function measureAmplitudes(scene, startTick) {
  const log = readFileSync(projectPath(`client-web/scenes/${scene}.jsonl`), "utf8");
  const lines = log
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));
  const [{ width, height, look }, ticks] = [lines[0], 60];
  const input = `${log}${JSON.stringify({ tick: lines.at(-1).tick + startTick + ticks, type: "end" })}\n`;
  const stream = execFileSync(POND_BINARY, ["replay", "-", "--pgm"], { input, maxBuffer: 1 << 28, stdio: "pipe" });

  const frames = [];
  for (let end = stream.length; frames.length < ticks; end = stream.lastIndexOf("P5\n# tick", end - width * height)) {
    frames.push(stream.subarray(end - width * height, end));
  }
  const { rest } = findLook(look);
  return (x, y) => frames.reduce((sum, frame) => sum + Math.abs(frame[y * width + x] - rest), 0) / ticks;
}

const range = (from, to) => Array.from({ length: to - from }, (_, i) => from + i);

describe("the starting scenes", () => {
  it("double slit: has a central maximum, and a minimum and another maximum on each side", () => {
    const getAmplitude = measureAmplitudes("double-slit", 0);
    for (const side of [-1, 1]) {
      const amplitudes = range(0, 45).map((offset) => getAmplitude(160, 108 + side * offset));
      const darkest = Math.min(...amplitudes.slice(8, 22));
      assert.ok(amplitudes[0] > 3 * darkest && Math.max(...amplitudes.slice(22)) > 3 * darkest, String(amplitudes));
    }
  });

  it("parabolic mirror: the amplitude at the focus is over 2.5 times that beside it", () => {
    const getAmplitude = measureAmplitudes("parabolic-mirror", 260);
    const atFocus = Math.max(...range(252, 262).map((x) => getAmplitude(x, 108)));
    assert.ok(atFocus > 2.5 * Math.max(getAmplitude(256, 50), getAmplitude(256, 166)), String(atFocus));
  });

  it("harbour: the amplitude inside is nonzero, and under a third of that outside", () => {
    const getAmplitude = measureAmplitudes("harbour", 0);
    const getMean = (from, to) => range(from, to).reduce((sum, x) => sum + getAmplitude(x, 100), 0) / (to - from);
    assert.ok(
      getMean(190, 250) > 1 && getMean(40, 100) > 3 * getMean(190, 250),
      `${getMean(40, 100)} ${getMean(190, 250)}`,
    );
  });

  it("rainy day: the water keeps moving", () => {
    const getAmplitude = measureAmplitudes("rainy-day", 300);
    assert.ok(range(200, 280).every((x) => getAmplitude(x, 135) > 0));
  });
});
