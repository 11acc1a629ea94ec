import { readFileSync, readdirSync } from "node:fs";
import { projectPath } from "./project.js";

const VECTOR_DIRECTORY = projectPath("proto/vectors");

export const fromHex = (hex) => new Uint8Array(Buffer.from(hex, "hex"));

/** Returns the lines of one file of golden vectors, each with its frame as `bytes`. */
export function readVectors(name) {
  const lines = readFileSync(`${VECTOR_DIRECTORY}/${name}`, "utf8").trim().split("\n");
  return lines.map((line) => JSON.parse(line)).map((line) => ({ ...line, bytes: fromHex(line.frame) }));
}

/** The files whose frames are all valid. */
export const VALID_VECTOR_FILES = readdirSync(VECTOR_DIRECTORY).filter(
  (name) => name.endsWith(".jsonl") && name !== "refused.jsonl",
);

export const getFrameKind = (frame) => ["delta", "key", "whole", "motion"][frame[0] & 3];

/** Returns a key frame and the `deltaCount` deltas after it. */
export function readKeyAndDeltas(deltaCount) {
  const lines = readVectors("paper.jsonl").filter(({ bytes }) => getFrameKind(bytes) !== "whole");
  const firstDelta = lines.findIndex(({ bytes }) => getFrameKind(bytes) === "delta");
  return lines.slice(firstDelta - 1, firstDelta + deltaCount);
}
