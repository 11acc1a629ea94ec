// Logs that are expensive to load, open or fork.
import { appendFileSync, mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";

const formatSizedLog = (width, height, ...lines) =>
  [{ format: "pond-log", version: 1, width, height }, ...lines].map((line) => `${JSON.stringify(line)}\n`).join("");

/** Rain until `lastTick`, without a hash line. */
export const formatRainLog = (lastTick, width = 480, height = 270) =>
  formatSizedLog(width, height, { tick: 0, type: "rain", on: true, rate: 600 }, { tick: lastTick, type: "end" });

export const WEEK_TICKS = 7 * 86_400 * 60;

/** Writes a room's log of at least `byteCount` bytes, with 20 small splashes in each tick. Returns its last tick. */
export function writeLargeLog(data, name, byteCount, width = 480, height = 270) {
  mkdirSync(join(data, "rooms", name), { recursive: true });
  const path = join(data, "rooms", name, "log.jsonl");
  writeFileSync(path, formatSizedLog(width, height));
  let tick = 0;
  for (let writtenCount = 0; writtenCount < byteCount; ) {
    let text = "";
    for (const endTick = tick + 500; tick < endTick; tick++) {
      for (let index = 0; index < 20; index++) {
        text += `{"tick":${tick},"type":"splash","x":${(7 * tick + 23 * index) % width},"y":${(tick + 13 * index) % height},"radius":2,"power":0.1}\n`;
      }
    }
    appendFileSync(path, text);
    writtenCount += text.length;
  }
  return tick - 1;
}
