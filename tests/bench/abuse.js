// `pond load` is the well-behaved crowd, in a process of its own, so that the abuse cannot hold up its clock.
import assert from "node:assert/strict";
import { it } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { ABUSE_CASES } from "../support/abuse-cases.js";
import { runPond } from "../support/subprocess.js";
import { startServer } from "../support/server.js";
import { waitUntil } from "../support/wait-until.js";
import { printTable } from "./figures.js";

const SECONDS = 4;
const ROUND_MS = 500;

it("times each abuse", async () => {
  const rows = [];
  for (const [name, abuse] of Object.entries({ none: (_server, _room, meanwhile) => meanwhile(), ...ABUSE_CASES })) {
    const server = await startServer({ flags: ["--threads", "1"] });
    const flags = `--rooms 2 --viewers 4 --players 2 --rain 15 --ramp 0 --seconds ${SECONDS} --json`;
    const load = runPond(["load", server.url, ...flags.split(" ")]);
    await waitUntil(async () => (await server.getStatus()).viewers === 12);
    const room = (await server.getStatus()).rooms[0].name;
    for (const end = performance.now() + 1000 * SECONDS - 2 * ROUND_MS; performance.now() < end; ) {
      await abuse(server, room, () => sleep(ROUND_MS));
    }
    const report = JSON.parse((await load).stdout);
    await server.stop();
    assert.equal(report.errors, 0, JSON.stringify(report.errors_by_kind));
    rows.push({
      abuse: name,
      "frames a second": report.frames_a_second,
      "gap p99, ms": report.frame_gap_ms.p99,
      "longest gap, ms": report.frame_gap_ms.max,
      "touch to picture p99, ms": report.latency_ms.p99,
      resyncs: report.resyncs,
    });
  }
  printTable(rows);
});
