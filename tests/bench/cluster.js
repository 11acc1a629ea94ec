import { once } from "node:events";
import { it } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import WebSocket from "ws";
import { TestClient } from "../support/client.js";
import { getCpuSeconds } from "../support/process-stats.js";
import { RedisServer } from "../support/redis.js";
import { startServer } from "../support/server.js";
import { waitUntil } from "../support/wait-until.js";
import { percentile, printTable } from "./figures.js";

const SECONDS = 3;
const ROOMS = 20;
const VIEWERS = 400;
const SPLASH = { type: "splash", x: 100, y: 100 };

// On Linux this is the servers' clock too.
const nowMs = () => Number(process.hrtime.bigint()) / 1e6;
const startMember = (redis) => startServer({ flags: ["--threads", "1", ...(redis ? ["--redis", redis.url()] : [])] });
const join = (server, room) => TestClient.join(server, room, { query: "" });

/** Milliseconds from when a tick was due until its frame, and a command's acknowledgement, arrived. */
async function delaysAt(server, room) {
  const client = await join(server, room);
  await client.applyCommand({ type: "rain", on: true });
  const since = (tick, time) => {
    const clock = client.messages.findLast(({ type }) => type === "clock");
    return time - clock.time - ((tick - clock.tick) * 1000) / 60;
  };
  const [frames, acks] = [[], []];
  client.socket.prependListener("message", (data, isBinary) => {
    const time = nowMs();
    if (isBinary) setImmediate(() => frames.push(since(client.picture.tick, time)));
  });
  await sleep(1000 * SECONDS);
  const quiet = frames.slice(10);
  while (acks.length < 60) acks.push(since(await client.applyCommand(SPLASH), nowMs()));
  await client.close();
  return { "frame p50, ms": percentile(quiet, 0.5), "frame p99, ms": percentile(quiet, 0.99), "ack p50, ms": percentile(acks, 0.5) };
}

/** A viewer that decodes nothing, so that hundreds fit in this process. */
async function glance(server, room) {
  const socket = new WebSocket(`${server.url.replace("http", "ws")}rooms/${room}/ws`);
  let count = 0;
  socket.on("message", (data, isBinary) => isBinary && (++count === 1 || count % 6 === 0) && socket.send(JSON.stringify({ type: "seen", count })));
  await once(socket, "open");
  await waitUntil(() => count > 0);
}

/** Each server's microseconds of processor time for one tick. */
async function tickCosts(servers) {
  await sleep(500);
  const before = servers.map(({ pid }) => getCpuSeconds(pid));
  await sleep(1000 * SECONDS);
  return servers.map(({ pid }, i) => ((getCpuSeconds(pid) - before[i]) * 1e6) / (60 * SECONDS));
}

it("measures a relay hop", async () => {
  const redis = await RedisServer.start();
  const [alone, owner, relay] = await Promise.all([startMember(), startMember(redis), startMember(redis)]);
  const holder = await TestClient.join(owner, "hop", { query: "frames=none" });
  printTable([
    { "client of": "a single server, with files", ...(await delaysAt(alone, "hop")) },
    { "client of": "the room's owner", ...(await delaysAt(owner, "hop")) },
    { "client of": "another server", ...(await delaysAt(relay, "hop")) },
  ]);
  await holder.close();

  const rooms = Array.from({ length: ROOMS }, (_, i) => `room-${i}`);
  for (const room of rooms) {
    await owner.sendRequest("POST", `api/rooms/${room}/commands`, { body: { type: "rain", on: true } });
    await glance(owner, room);
  }
  const unrelayed = await tickCosts([owner, relay]);
  for (const room of rooms) await glance(relay, room);
  const relayed = await tickCosts([owner, relay]);
  await Promise.all(Array.from({ length: VIEWERS }, () => glance(relay, rooms[0])));
  const crowded = await tickCosts([owner, relay]);
  printTable([
    { "processor time a tick": "the owner, for a room with a viewer of its own", microseconds: unrelayed[0] / ROOMS },
    { "processor time a tick": "the owner, for one more relay", microseconds: (relayed[0] - unrelayed[0]) / ROOMS },
    { "processor time a tick": "a relay, for a room with one viewer", microseconds: (relayed[1] - unrelayed[1]) / ROOMS },
    { "processor time a tick": "a relay, for one more viewer", microseconds: (crowded[1] - relayed[1]) / VIEWERS },
    { "processor time a tick": "the owner, for one more viewer of a relay", microseconds: (crowded[0] - relayed[0]) / VIEWERS },
  ]);
  await Promise.all([alone, owner, relay].map((server) => server.stop()));
  await redis.kill();
});

it("measures a change of owner", async () => {
  const redis = await RedisServer.start();
  const survivor = await startMember(redis);
  const rows = [];
  for (const signal of ["SIGTERM", "SIGKILL", "SIGSTOP"]) {
    const waits = [];
    for (let round = 0; round < 3; round++) {
      const owner = await startMember(redis);
      await (await join(owner, signal + round)).applyCommand({ type: "rain", on: true });
      const client = await join(survivor, signal + round);
      await sleep(130 * round); // to meet the lease at different ages
      const signalled = nowMs();
      process.kill(owner.pid, signal);
      await waitUntil(() => client.messages.some(({ type }) => type === "settings")); // the new owner's
      await client.applyCommand(SPLASH);
      waits.push(nowMs() - signalled);
      await Promise.all([client.close(), owner.stop("SIGKILL")]);
    }
    rows.push({ "the owner gets": signal, "until a command is acknowledged again, worst of 3, ms": Math.max(...waits) });
  }
  printTable(rows);
  await survivor.stop();
  await redis.kill();
});
