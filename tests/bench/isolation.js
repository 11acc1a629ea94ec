// Times are medians, with the maximum in parentheses.
import assert from "node:assert/strict";
import { statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { it } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { Worker } from "node:worker_threads";
import { TestClient } from "../support/client.js";
import { WEEK_TICKS, formatRainLog, writeLargeLog } from "../support/long-logs.js";
import { fetchMetrics } from "../support/request.js";
import { SPLASH, createRoom, expectStatus, formatLog, openHistory, writeRoomLog } from "../support/rooms.js";
import { createTempDirectory, startServer } from "../support/server.js";
import { GREEDY_CASES } from "./greedy-client.js";
import { medianMs, percentile, printTable } from "./statistics.js";

const SECONDS = 17; // over 1000 ticks
const LARGE_LOG_BYTES = 500e6;
const ROOM_COUNT = 99_500; // the default limit, less the rooms that the cases create

let nextIdleIndex = 1000;

/** Plays in a rainy room for `SECONDS`, and meanwhile opens stored rooms and short histories. */
async function measureBystander(server, player) {
  const samples = { ack: [], room: [], history: [] };
  const before = await fetchMetrics(server);
  for (const end = performance.now() + 1000 * SECONDS; performance.now() < end; await sleep(200 + 17 * Math.random())) {
    const name = `idle-${nextIdleIndex++}`;
    samples.ack.push(await medianMs(1, () => player.applyCommand(SPLASH)));
    samples.room.push(await medianMs(1, async () => {
      const client = await TestClient.connect(server, `rooms/${name}/ws`);
      assert.equal((await client.sendRequest({ type: "ping" })).type, "pong"); // follows hello
      client.close();
    }));
    samples.history.push(await medianMs(1, () => expectStatus(201, openHistory(server, name))));
  }
  const after = await fetchMetrics(server);
  const getIncrease = (name) => after[name] - before[name];
  const formatSamples = (values) => `${percentile(values, 0.5).toFixed(1)} (${percentile(values, 1).toFixed(0)})`;
  return {
    "late ticks": `${getIncrease("pond_late_ticks_total")} of ${getIncrease("pond_ticks_total")}`,
    "acknowledgement, ms": formatSamples(samples.ack),
    "open a room, ms": formatSamples(samples.room),
    "open a history, ms": formatSamples(samples.history),
  };
}

function writeIdleRooms(data, count) {
  const log = formatLog({ tick: 0, ...SPLASH }, { tick: 60, ...SPLASH });
  for (let index = 0; index < count; index++) {
    writeRoomLog(data, `idle-${index}`, log);
    writeFileSync(join(data, `rooms/idle-${index}/room.json`), '{"format":"pond-room","version":1,"visibility":"public"}');
  }
}

const measureLobbyMs = (server, offset) =>
  medianMs(300, async () => assert.equal((await server.sendRequest("GET", `api/rooms?limit=24&offset=${offset}`)).body.rooms.length, 24));

async function measureIsolation() {
  const [smallData, data] = [createTempDirectory(), createTempDirectory()];
  writeIdleRooms(smallData, 1000);
  writeIdleRooms(data, ROOM_COUNT);
  for (let index = 0; index < 8; index++) writeRoomLog(data, `week-${index}`, formatRainLog(WEEK_TICKS));
  writeLargeLog(data, "large", LARGE_LOG_BYTES);

  const smallServer = await startServer({ data: smallData });
  let server = await startServer({ data, env: { POND_MAX_LOAD: "" } });
  await measureLobbyMs(smallServer, 0); // warms up this process
  const rows = [
    { request: "a lobby page of 24, at 1000 rooms", ms: await measureLobbyMs(smallServer, 0) },
    { request: "the same at 100,000 rooms", ms: await measureLobbyMs(server, 0) },
    { request: "the same at offset 99,000", ms: await measureLobbyMs(server, 99_000) },
  ];
  await smallServer.stop();
  const measureOpening = () => medianMs(1, async () => assert.equal((await openHistory(server, "large")).status, 201));
  rows.push({ request: "the history of a restored 500 MB log, with its recovery", ms: await measureOpening() });
  rows.push({ request: "the same again", ms: await measureOpening() });
  server = await server.restart();
  rows.push({ request: "the same after a restart", ms: await measureOpening() });
  printTable(rows);

  await createRoom(server, { name: "bystander", width: 480, height: 270 });
  const player = await TestClient.join(server, "bystander", { query: "" });
  await player.applyCommand({ type: "rain", on: true });
  const results = [];
  for (const [index, name] of Object.keys(GREEDY_CASES).entries()) {
    const worker = new Worker(new URL("greedy-client.js", import.meta.url), { workerData: { name, seconds: SECONDS + 1, url: server.url, localAddress: `127.0.0.${index + 2}` } });
    const successCount = new Promise((resolve, reject) => worker.on("message", resolve).on("error", reject));
    await sleep(700);
    const measurements = await measureBystander(server, player);
    results.push({ "the greedy address": name, "its successes": await successCount, ...measurements });
    await sleep(3000); // abandoned jobs stop
  }
  await server.stop();

  const limit = statSync(join(data, "rooms/large/log.jsonl")).size;
  server = await startServer({ data, flags: ["--max-log-bytes", String(limit)] });
  await sleep(1000);
  const roomMs = await medianMs(50, async () => (await TestClient.connect(server, `rooms/idle-${nextIdleIndex++}/ws`)).sendRequest({ type: "ping" }));
  await server.stop();
  printTable(results);
  printTable([{ request: "open a room at 100,000 rooms and --max-log-bytes", ms: roomMs }]);
}

it("measures isolation", measureIsolation);
