// `./run soak`: a server under churn for $MINUTES, which must end as it began.
import assert from "node:assert/strict";
import { it } from "node:test";
import { runConcurrently } from "../support/abuse-cases.js";
import { countOpenFiles, getCpuSeconds, getRssBytes } from "../support/process-stats.js";
import { seededRandom } from "../support/random.js";
import { fetchMetrics } from "../support/request.js";
import { startServer } from "../support/server.js";
import { waitUntil } from "../support/wait-until.js";
import { FrameMonitor } from "../support/frame-monitor.js";
import { Ledger, visitsTo } from "./visits.js";

const MINUTES = Number(process.env.MINUTES);
const VISITORS = 12;
const TICK_MS = 1000 / 60;

const median = (values) => [...values].sort((a, b) => a - b)[values.length >> 1];
const quarter = (values, which) => values.slice((values.length * (which - 1)) / 4, (values.length * which) / 4);

/** When tick 0 was due on the server's clock. It moves only when a stall makes the room let time go. */
const originOf = ({ tick, time }) => time - tick * TICK_MS;

it(`a server stays flat for ${MINUTES} minutes`, async () => {
  assert.ok(MINUTES >= 1, "give at least one minute");
  const server = await startServer({ flags: ["--threads", "2"] });
  const witness = await FrameMonitor.join(server, "main", { query: "width=480&height=270" });
  const filesAtStart = countOpenFiles(server.pid);
  const main = new Ledger(server, "main");

  const clocks = () => witness.client.messages.filter(({ type }) => type === "clock");
  const letGo = () => originOf(clocks().at(-1)) - originOf(clocks()[0]);
  const samples = [];
  const sampler = setInterval(() => {
    const lateness = witness.arrivals.at(-1) - witness.client.picture.tick * TICK_MS - letGo();
    samples.push({ megabytes: getRssBytes(server.pid) / 1e6, lateness });
    witness.client.messages = witness.client.messages.filter(({ type }) => type === "clock" || type === "error");
    if (samples.length % 60 === 0) console.log(`minute ${samples.length / 60}: ${samples.at(-1).megabytes.toFixed(1)} MB, ${countOpenFiles(server.pid)} files`);
  }, 1000).unref();

  const random = seededRandom(1);
  const below = (limit) => Math.floor(random() * limit);
  const visits = visitsTo(server, main, below);
  const end = performance.now() + MINUTES * 60_000;
  let visitCount = 0;
  await runConcurrently(VISITORS, async () => {
    for (; performance.now() < end; visitCount++) await visits.kinds[below(visits.kinds.length)]();
  });
  clearInterval(sampler);

  await witness.assertNoMissedFrames();
  const metrics = await fetchMetrics(server);
  const change = (field, from) => [from, 4].map((which) => median(quarter(samples, which).map((sample) => sample[field])));
  const [memoryBefore, memoryAfter] = change("megabytes", 2); // the first quarter warms up
  const [latenessBefore, latenessAfter] = change("lateness", 1);
  const drift = latenessAfter - latenessBefore;
  console.table({
    visits: visitCount,
    "acknowledged commands, all in the logs": visits.audited + (await main.audit()),
    "MB in the second quarter": memoryBefore.toFixed(1),
    "MB in the last quarter": memoryAfter.toFixed(1),
    "drift, ms": drift.toFixed(2),
    "let go after stalls, ms": letGo().toFixed(0),
    "late ticks, %": ((100 * metrics.pond_late_ticks_total) / metrics.pond_ticks_total).toFixed(3),
    "server's share of a core, %": ((100 * getCpuSeconds(server.pid)) / (MINUTES * 60)).toFixed(1),
  });

  assert.equal(witness.resyncs, 0);
  assert.ok(memoryAfter <= 1.1 * memoryBefore, "memory grew");
  assert.ok(Math.abs(drift) < TICK_MS / 2, "ticks drifted");
  assert.ok(letGo() < 0.001 * MINUTES * 60_000, "stalls lost over 0.1% of the time");
  await waitUntil(() => countOpenFiles(server.pid) <= filesAtStart);
  console.log(`${filesAtStart} files were open at the start, and ${countOpenFiles(server.pid)} at the end`);
  await server.stop();
});
