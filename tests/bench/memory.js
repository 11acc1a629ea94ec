import assert from "node:assert/strict";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { it } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import WebSocket from "ws";
import { getCpuSeconds, getRssBytes } from "../support/process-stats.js";
import { spawnProcess } from "../support/subprocess.js";
import { POND_BINARY } from "../support/project.js";
import { fetchMetrics } from "../support/request.js";
import { expectStatus } from "../support/rooms.js";
import { startServer } from "../support/server.js";
import { waitUntil } from "../support/wait-until.js";
import { printTable } from "./statistics.js";

const SECONDS = 3;

/** Measures a server's RSS and CPU while `pond load` keeps `viewersPerRoom` viewers in each of `roomCount` rooms. */
async function measureUsage(roomCount, viewersPerRoom, ...flags) {
  const server = await startServer({ flags: ["--threads", "1"] });
  const load = spawnProcess(POND_BINARY, ["load", server.url, `--rooms=${roomCount}`, `--viewers=${viewersPerRoom}`, "--players=0", "--seconds=60", "--check=0", ...flags]);
  await waitUntil(async () => (await fetchMetrics(server)).pond_viewers === roomCount * viewersPerRoom);
  await sleep(3000); // with the next sleep, long enough for the server to trim its heap after the joins
  const initialCpuSeconds = getCpuSeconds(server.pid);
  await sleep(1000 * SECONDS);
  const usage = { bytes: getRssBytes(server.pid), cores: (getCpuSeconds(server.pid) - initialCpuSeconds) / SECONDS };
  load.child.kill("SIGINT");
  await load.ended;
  await server.stop();
  return usage;
}

it("measures memory", async () => {
  const baseline = await measureUsage(1, 1, "--rain=15");
  const createRow = (metric, value, target) => ({ metric, value, limit: target, target: value <= target ? "met" : "MISSED" });
  const still = await measureUsage(1000, 1);
  printTable([
    createRow("one more viewer, KB", ((await measureUsage(1, 1001, "--rain=15")).bytes - baseline.bytes) / 1e6, 16),
    createRow("one more rainy 480x270 room, MB", ((await measureUsage(51, 1, "--rain=15")).bytes - baseline.bytes) / 50e6, 3),
    createRow("the same in retro, MB", ((await measureUsage(51, 1, "--rain=15", "--look=retro")).bytes - baseline.bytes) / 50e6, 3),
    createRow("one more still room, MB", (still.bytes - baseline.bytes) / 999e6, 3),
    createRow("1000 still rooms with a viewer each, % of a core", 100 * still.cores, 2),
  ]);
});

/** Fills `--max-cells` with closed-loop rooms and tiles in heavy rain, and changes their looks, which makes key frames. */
async function measurePeak(side, tileCount) {
  const maxCells = 2 ** 25;
  const server = await startServer({ flags: ["--max-cells", String(maxCells)] });
  const names = Array.from({ length: Math.floor(maxCells / side ** 2 / (1 + tileCount)) }, (_, index) => `room-${index}`);
  for (const name of names) {
    for (let offset = 0; offset <= tileCount; offset++) {
      const socket = new WebSocket(`${server.url}rooms/${name}/ws?width=${side}&height=${side}&look=retro&tile=${offset},0,${side - offset},${side}`);
      let count = 0;
      socket.on("error", () => {}).on("message", (_data, isBinary) => isBinary && socket.send(`{"type":"seen","count":${++count}}`));
      assert.equal(JSON.parse((await once(socket, "message"))[0]).type, "hello");
    }
  }
  for (const body of [{ type: "rain", on: true, rate: 600 }, ...["paper", "retro", "paper", "retro"].map((name) => ({ type: "look", name }))]) {
    await Promise.all(names.map((name) => expectStatus(200, server.sendRequest("POST", `api/rooms/${name}/commands`, { body }))));
    await sleep(1000);
  }
  const peakBytes = 1024 * /VmHWM:\s*(\d+)/.exec(readFileSync(`/proc/${server.pid}/status`, "utf8"))[1];
  const cellCount = (await fetchMetrics(server)).pond_cells_loaded;
  await server.stop("SIGKILL");
  return { rooms: `${names.length} of ${side}x${side}`, "tiles in each": tileCount, "peak, MB": peakBytes / 1e6, "bytes per counted cell": peakBytes / cellCount };
}

it("measures peak memory at --max-cells", async () => {
  const rows = [];
  for (const [side, tileCount] of [[4096, 0], [4096, 1], [2048, 3], [512, 0]]) rows.push(await measurePeak(side, tileCount));
  printTable(rows);
});
