import assert from "node:assert/strict";
import { it } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { getCpuSeconds } from "../support/process-stats.js";
import { runPond } from "../support/subprocess.js";
import { startServer } from "../support/server.js";
import { printTable } from "./figures.js";

const RAMP_SECONDS = 2;
const SECONDS = 8;

/** Each is threads, rooms, viewers and players in a room, and perhaps a look. $LOADS, in JSON, replaces them. */
const LOADS = JSON.parse(process.env.LOADS ?? "null") ?? [
  [1, 1, 1250, 4],
  [1, 1, 2500, 4],
  [2, 1, 2500, 4],
  [1, 75, 0, 1],
  [1, 150, 0, 1],
  [1, 200, 0, 1],
  [1, 100, 0, 1, "retro"],
];

it("loads a server", async () => {
  const rows = [];
  for (const [threads, rooms, viewers, players, look = "lagoon"] of LOADS) {
    const server = await startServer({ flags: ["--threads", String(threads), "--max-load", "1"] });
    const flags = { rooms, viewers, players, look, rain: 15, behaviour: "tap", rate: players > 1 ? 10 : 1, check: 1, ramp: RAMP_SECONDS, seconds: SECONDS };
    const load = runPond(["load", server.url, "--json", ...Object.entries(flags).map(([name, value]) => `--${name}=${value}`)]);
    await sleep(1000 * (RAMP_SECONDS + 2));
    const used = getCpuSeconds(server.pid);
    await sleep(1000 * (SECONDS - 2));
    const cores = (getCpuSeconds(server.pid) - used) / (SECONDS - 2);
    const report = JSON.parse((await load).stdout);
    await server.stop();
    assert.ok(report.sample.checked_frames > 0 && report.sample.worst_error_levels <= 2, "the pictures are right");
    rows.push({
      threads,
      rooms,
      look,
      "people in each": viewers + players,
      "cores used": cores,
      "late ticks, %": (100 * report.server_ticks.late) / report.server_ticks.all,
      "frames a second": report.frames_a_second,
      "touch to picture p99, ms": report.latency_ms.p99,
      "join p99, ms": report.join_ms.p99,
      errors: report.errors,
      "generator kept up": report.generator.bottleneck ? "no" : "yes",
    });
  }
  printTable(rows);
});
