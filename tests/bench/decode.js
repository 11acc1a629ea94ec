// Measures the page's CPU time per frame, against simulating and colorizing the pond in plain loops.
// Usage: node decode.js FILE..., each as page_bench.cpp writes it and named after its scene.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { parse } from "node:path";
import { GCProfiler, getHeapStatistics } from "node:v8";
import { Decoder } from "../../client-web/codec/decoder.js";
import { PaletteMapper } from "../../client-web/render/palette-mapper.js";
import { findLook } from "../support/project.js";
import { percentile, printTable } from "./statistics.js";
import { colorize, stepWaves } from "./baseline-pond.js";

const [WIDTH, HEIGHT] = [480, 270];
const CELLS = WIDTH * HEIGHT;
const LOOKS = ["lagoon", "paper"].map(findLook);
const WARMUP_FRAMES = 180;
const RUN_COUNT = 3;

function readFrames(path) {
  const file = readFileSync(path);
  const frames = [];
  for (let offset = 0; offset < file.length; ) {
    const end = offset + 4 + file.readUInt32LE(offset);
    frames.push({ bytes: new Uint8Array(file.subarray(offset + 4, end)), exact: file.subarray(end, end + CELLS) });
    offset = end + CELLS;
  }
  return frames;
}

/** Asserts that every frame is within 1 level and that the last is colorized correctly. Returns the last picture. */
function verifyFrames(frames) {
  const [decoder, mapper, pixels] = [new Decoder(LOOKS), new PaletteMapper(), new Uint32Array(CELLS)];
  for (const { bytes, exact } of frames) {
    decoder.decode(bytes);
    const { shade } = decoder.picture;
    for (let i = 0; i < CELLS; i++) if (Math.abs(shade[i] - exact[i]) > 1) assert.fail(`cell ${i} is ${shade[i]}, expected ${exact[i]} within 1 level`);
  }
  const { shade, mask, view } = decoder.picture;
  mapper.mapPixels(decoder.picture, pixels);
  const getPixelHex = (i) => `#${Buffer.from(pixels.buffer, 4 * i, 3).toString("hex")}`;
  assert.ok(shade.every((level, i) => getPixelHex(i) === (mask[i] ? view.look.island : view.look.palette[level])));
  return decoder.picture;
}

/** The mean CPU time and allocated bytes of `processFrame(i)`, for i from `WARMUP_FRAMES` to `count` - 1. */
function measureCpu(count, processFrame) {
  for (let i = 0; i < WARMUP_FRAMES; i++) processFrame(i);
  const collections = new GCProfiler();
  collections.start();
  const [heap, start] = [getHeapStatistics().used_heap_size, process.cpuUsage()];
  for (let i = WARMUP_FRAMES; i < count; i++) processFrame(i);
  const [{ user, system }, growth] = [process.cpuUsage(start), getHeapStatistics().used_heap_size - heap];
  const getFreedBytes = ({ beforeGC, afterGC }) => beforeGC.heapStatistics.usedHeapSize - afterGC.heapStatistics.usedHeapSize;
  const garbage = collections.stop().statistics.reduce((sum, collection) => sum + getFreedBytes(collection), growth);
  return { us: (user + system) / (count - WARMUP_FRAMES), garbage: garbage / (count - WARMUP_FRAMES) };
}

/** For `lagoon` the page uploads the shade to the GPU without colorizing it. */
function measurePage(frames, look) {
  const [decoder, mapper, pixels] = [new Decoder(LOOKS), new PaletteMapper(), new Uint32Array(CELLS)];
  return measureCpu(frames.length, (i) => {
    decoder.decode(frames[i].bytes);
    return look.name === "lagoon" ? decoder.picture.shade : mapper.mapPixels(decoder.picture, pixels);
  });
}

function measureBaseline(count, { shade, mask, view }) {
  let current = Float32Array.from(shade, (level) => level - view.look.rest);
  let previous = current.slice();
  const rgba = new Uint8ClampedArray(4 * CELLS);
  return measureCpu(count, () => {
    stepWaves(current, previous, mask, WIDTH, HEIGHT);
    [current, previous] = [previous, current];
    colorize(current, mask, rgba, WIDTH, HEIGHT);
  });
}

printTable(
  process.argv.slice(2).map((path) => {
    const frames = readFrames(path);
    const picture = verifyFrames(frames);
    const { look } = picture.view;
    const runs = Array.from({ length: RUN_COUNT }, () => {
      return { ...measurePage(frames, look), baseline: measureBaseline(frames.length, picture).us };
    });
    const getMedian = (key) => percentile(runs.map((run) => run[key]), 0.5);
    return {
      scene: parse(path).name,
      look: look.name,
      "page, us": getMedian("us"),
      "baseline, us": getMedian("baseline"),
      "speedup": getMedian("baseline") / getMedian("us"),
      "garbage, bytes": getMedian("garbage"),
    };
  }),
);
