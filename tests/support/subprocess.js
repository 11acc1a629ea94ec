import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { POND_BINARY } from "./project.js";

/** Starts a program. `ended` resolves to its status and output, and `output` gives its standard output so far. */
export function spawnProcess(program, args, { input = "", env, cwd } = {}) {
  const child = spawn(program, args, { env: { ...process.env, ...env }, cwd });
  const chunks = [];
  let stderr = "";
  child.stdout.on("data", (chunk) => chunks.push(chunk));
  child.stderr.on("data", (text) => (stderr += text));
  child.stdin.on("error", () => {}); // it need not read everything
  child.stdin.end(input);
  const output = () => Buffer.concat(chunks);
  const ended = once(child, "close").then(([status]) => ({ status, stdout: output(), stderr }));
  return { child, output, ended };
}

export const runPond = (args, options) => spawnProcess(POND_BINARY, args, options).ended;

/** Resolves to the standard output of a program that must succeed. */
export async function runAndGetStdout(program, args, options) {
  const { status, stdout, stderr } = await spawnProcess(program, args, options).ended;
  assert.equal(status, 0, stderr);
  return stdout;
}

/** Checks a log's hashes with `pond replay`, and resolves to its lines. */
export async function verifyLog(log) {
  await runAndGetStdout(POND_BINARY, ["replay", "-", "--verify"], { input: log });
  return String(log).trim().split("\n").map(JSON.parse);
}

/** Splits what `--pgm` writes. A frame that has not fully arrived is left out. */
export function parsePgmFrames(bytes) {
  const frames = [];
  for (let at = 0; ; ) {
    const header = /^P5\n# tick (\d+)\n(\d+) (\d+)\n255\n/.exec(bytes.toString("latin1", at, at + 64));
    if (!header) return frames;
    const [tick, width, height] = header.slice(1).map(Number);
    at += header[0].length + width * height;
    if (at <= bytes.length) frames.push({ tick, width, height, shade: bytes.subarray(at - width * height, at) });
  }
}

/** The exact frames of a log, by tick. */
export const renderLogFrames = async (log) => parsePgmFrames(await runAndGetStdout(POND_BINARY, ["replay", "-", "--pgm"], { input: log }));

export function getMaxDifference(a, b) {
  assert.equal(a.length, b.length);
  return a.reduce((worst, value, i) => Math.max(worst, Math.abs(value - b[i])), 0);
}
