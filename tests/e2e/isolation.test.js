import assert from "node:assert/strict";
import { existsSync, readdirSync, statSync, utimesSync } from "node:fs";
import { join } from "node:path";
import { describe, it } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { computeCrop, computeTile } from "../../client-web/pages/wall/geometry.js";
import { runConcurrently } from "../support/abuse-cases.js";
import { TestClient } from "../support/client.js";
import { WEEK_TICKS, formatRainLog, writeLargeLog } from "../support/long-logs.js";
import { getCpuSeconds } from "../support/process-stats.js";
import { RedisServer } from "../support/redis.js";
import { fetchMetrics, request } from "../support/request.js";
import { SPLASH, STORES, createRoom, deleteAsOperator, expectJoinError, expectStatus, formatLog, openHistory } from "../support/rooms.js";
import { patchRoom, postCommand, useServerWithStore, writeRoomLog } from "../support/rooms.js";
import { createTempDirectory, startServer } from "../support/server.js";
import { waitUntil, withTimeout } from "../support/wait-until.js";

const GREEDY = { localAddress: "127.0.0.2" };

/** Sends a POST from the address of `options`, and parses the response. */
async function post(server, path, body, options) {
  const response = await request(server.url + path, { method: "POST", body: typeof body === "string" ? body : JSON.stringify(body), ...options });
  return { status: response.status, body: JSON.parse(response.body) };
}

async function startTestServer(t, options) {
  const server = await startServer(options);
  t.after(() => server.stop());
  return server;
}

/** Resolves once the server uses under a tenth of a core. */
const waitUntilIdle = (server) =>
  waitUntil(async () => {
    const cpuSeconds = getCpuSeconds(server.pid);
    await sleep(500);
    return getCpuSeconds(server.pid) - cpuSeconds < 0.05;
  });

const listCheckpoints = (data) => (existsSync(join(data, "checkpoints")) ? readdirSync(join(data, "checkpoints")) : []);

describe("long jobs", () => {
  it("delay no other room while rooms load, stop when abandoned, and resume from their progress", async (t) => {
    const data = createTempDirectory();
    const names = ["a", "b", "c", "d"];
    for (const name of names) writeRoomLog(data, name, formatRainLog(WEEK_TICKS, 1024, 1024));
    const server = await startTestServer(t, { data });
    const getProgress = async (client) => (await client.waitForMessage("loading", ({ progress }) => progress > 0)).progress;
    const silentClient = await TestClient.connect(server, "rooms/b/ws");
    const abortController = new AbortController();
    const requests = ["api/rooms/c", "rooms/d/frame.png"].map((path) => fetch(server.url + path, abortController).catch(() => {}));

    await createRoom(server, { name: "created" });
    await (await TestClient.join(server, "created")).applyCommand(SPLASH);
    await expectStatus(201, openHistory(server, "created"));
    assert.equal((await expectStatus(200, server.sendRequest("GET", "api/rooms/a?water=false"))).width, 1024);

    await withTimeout(silentClient.close(), "the close handshake");
    abortController.abort();
    await Promise.all(requests);
    await waitUntil(() => ["b", "c", "d"].every((name) => listCheckpoints(data).some((file) => file.startsWith(`${name}.`))));
    await waitUntilIdle(server);

    writeRoomLog(data, "a", formatRainLog(1_000_000, 1024, 1024));
    const firstClient = await TestClient.connect(server, "rooms/a/ws?progress=true");
    await getProgress(firstClient);
    await firstClient.close();
    await waitUntilIdle(server);
    const savedTick = Math.max(...listCheckpoints(data).map((file) => (file.startsWith("a.") ? Number(file.slice(2)) : 0)));
    const resumedProgress = await getProgress(await TestClient.connect(server, "rooms/a/ws?progress=true"));
    assert.ok(savedTick > 0 && resumedProgress >= savedTick / 1_000_000 - 0.0001, `${resumedProgress} after tick ${savedTick}`);
  });

  it("let another address open a history before four long uploads finish, and stop with their clients", async (t) => {
    const server = await startTestServer(t);
    await createRoom(server, { name: "short" });
    const abortController = new AbortController();
    const { signal } = abortController;
    let finishedCount = 0;
    const uploads = Array.from({ length: 4 }, () => post(server, "api/replays", formatRainLog(1_400_000), { ...GREEDY, signal }).then(() => finishedCount++, () => {}));
    await waitUntil(async () => (await fetchMetrics(server)).pond_cells_loaded === 4 * 480 * 270);
    const { id } = await expectStatus(201, openHistory(server, "short"));
    await (await TestClient.connect(server, `replays/${id}/ws`)).waitForMessage("hello");
    assert.equal(finishedCount, 0);

    abortController.abort();
    await Promise.all(uploads);
    await waitUntil(async () => (await fetchMetrics(server)).pond_cells_loaded === 64 * 48);
  });

  it("report the progress of opening a history with status 202", async (t) => {
    const data = createTempDirectory();
    writeRoomLog(data, "long", formatRainLog(WEEK_TICKS));
    const server = await startTestServer(t, { data });
    const poll = () => expectStatus(202, server.sendRequest("POST", "api/rooms/long/replays?progress=true"));
    const first = await poll();
    const second = await poll();
    assert.deepEqual([first.stage, second.stage], ["room", "room"]);
    assert.ok(second.progress > first.progress, `${first.progress}, then ${second.progress}`);
  });
});

describe("a large log", () => {
  it("gets its timeline cached as it is recorded, and loses it when the room is deleted", async (t) => {
    const server = await startTestServer(t);
    const batch = Array(1000).fill({ ...SPLASH, radius: 1, power: 1 / 3, from: [9, 9] });
    await waitUntil(async () => {
      await expectStatus(200, postCommand(server, "busy", undefined, batch));
      return listCheckpoints(server.data).some((file) => file.startsWith("busy+timeline."));
    });
    await expectStatus(204, deleteAsOperator(server, "busy"));
    await waitUntil(() => listCheckpoints(server.data).length === 0);
  });

  it("charges a fork only for what it copies", async (t) => {
    const data = createTempDirectory();
    const lastTick = writeLargeLog(data, "large", 1_200_000, 64, 48);
    const server = await startTestServer(t, { data, flags: ["--max-log-bytes", "20MB"] }); // 2 MB for an address
    const { id } = await expectStatus(201, openHistory(server, "large"));
    const fork = async (tick) => (await post(server, `api/replays/${id}/fork`, { tick }, GREEDY)).status;
    assert.deepEqual([await fork(10), await fork(10), await fork(10), await fork(lastTick), await fork(lastTick)], [201, 201, 201, 201, 429]);
  });
});

for (const store of STORES) {
  describe(`with ${store}, checkpoints`, () => {
    it("count against the address that caused them", async (t) => {
      const redis = store === "Redis" ? await RedisServer.start() : undefined;
      const server = await startServer({ flags: ["--max-checkpoint-bytes", "500kB", ...(redis ? ["--redis", redis.url()] : [])] });
      t.after(() => server.stop().finally(() => redis?.kill()));
      const hasCheckpoint = (name) => (redis ? redis.runCommand("EXISTS", `pond:cache:${name}`) === "1" : listCheckpoints(server.data).some((file) => file.startsWith(`${name}.`)));
      async function createForks(names, side, options) {
        const { body } = await post(server, "api/replays", formatRainLog(200, side, side), options);
        for (const name of names) await expectStatus(201, post(server, `api/replays/${body.id}/fork`, { tick: 200, name }, options));
      }
      await createForks(["bystander"], 160, { localAddress: "127.0.0.3" }); // the oldest and the largest
      const names = Array.from({ length: 9 }, (_, index) => `fork-${index}`);
      await createForks(names, 120, GREEDY);
      assert.ok(hasCheckpoint("bystander"));
      assert.ok(names.some(hasCheckpoint) && !names.every(hasCheckpoint));

      for (const name of ["bystander", ...names]) await expectStatus(204, deleteAsOperator(server, name));
      if (redis) assert.deepEqual([redis.runCommand("GET", "pond:checkpoint_bytes"), ...["cache*", "client*", "series", "draft*"].map((pattern) => redis.runCommand("KEYS", `pond:${pattern}`))], ["0", "", "", "", ""]);
      else await waitUntil(() => listCheckpoints(server.data).length === 0);
    });
  });

  describe(`with ${store}`, () => {
    const server = useServerWithStore(store);

    it("a view-only guest's tiles leave room for every screen of the wall", async () => {
      const pond = { width: 1000, height: 563 };
      const { keys } = await createRoom(server, { name: "wall", guests: "view", ...pond });
      const screens = Array.from({ length: 16 }, (_, index) => ({ name: `s${index}`, x: 3 + 121.3 * (index % 4), y: 70.7 * (index >> 2), width: 119.1, height: 67 }));
      await expectStatus(200, server.sendRequest("PUT", "api/rooms/wall/wall", { key: keys.own, body: { screens } }));
      const joinTile = (tile, options) => TestClient.join(server, "wall", { query: `frames=none&tile=${tile}`, ...options });
      for (const tile of ["0,0,999,563", "1,0,999,563", "0,0,998,563", "0,0,469,563"]) await joinTile(tile, GREEDY);
      await assert.rejects(joinTile("0,0,100,100", GREEDY), /at most 512 different tiles/);

      for (const screen of screens) await joinTile(Object.values(computeTile(pond, computeCrop(pond, screens, screen))), { key: keys.view });
    });

    it("a thumbnail shows a stored room without loading it, and follows its changes", async () => {
      const getImage = (query, key) => expectStatus(200, server.sendRequest("GET", `rooms/idle/frame.png?${query}`, { key }));
      const { keys } = await createRoom(server, { name: "idle", visibility: "private" });
      const isLoaded = async () => (await server.getStatus()).rooms.some(({ name }) => name === "idle");
      const emptyImage = await getImage("thumbnail=true", keys.view);
      await expectStatus(403, server.sendRequest("GET", "rooms/idle/frame.png?thumbnail=true"));
      await expectStatus(403, server.sendRequest("GET", "api/rooms/idle?water=false"));
      await expectStatus(200, server.sendRequest("GET", "api/rooms/idle?water=false", { key: keys.view }));
      assert.equal(await isLoaded(), false);

      await expectStatus(200, postCommand(server, "idle", keys.own, { type: "island", x: 20, y: 20, radius: 9 }));
      const changedImage = await getImage("", keys.view);
      assert.notDeepEqual(changedImage, emptyImage);
      assert.deepEqual(await getImage("thumbnail=true", keys.view), changedImage);
      await server.restartInPlace();
      assert.deepEqual(await getImage("thumbnail=true", keys.view), changedImage);
      assert.equal(await isLoaded(), false);
    });
  });
}

describe("the lobby", () => {
  it("orders pages by connections and then by name, through joins, policy changes and deletions", async (t) => {
    const server = await startTestServer(t);
    const list = async (query = "") => {
      const { total, rooms } = await expectStatus(200, server.sendRequest("GET", `api/rooms?${query}`));
      return `${total}: ${rooms.map(({ name, connections }) => name + connections).join(" ")}`;
    };
    const [, , { keys }] = await runConcurrently(4, (index) => createRoom(server, { name: "abcd"[index], visibility: "public" }));
    const clients = await Promise.all(["c", "c", "d"].map((name) => TestClient.join(server, name)));
    await waitUntil(async () => (await list()) === "4: c2 d1 a0 b0");
    assert.deepEqual([await list("offset=1&limit=2"), await list("offset=9")], ["4: d1 a0", "4: "]);
    await expectStatus(200, patchRoom(server, "c", keys.own, { visibility: "unlisted" }));
    assert.equal(await list(), "3: d1 a0 b0");
    await expectStatus(200, patchRoom(server, "c", keys.own, { visibility: "public" }));
    await expectStatus(204, deleteAsOperator(server, "d"));
    assert.equal(await list(), "3: c2 a0 b0");
    await Promise.all(clients.map((client) => client.close()));
    await waitUntil(async () => (await list()) === "3: a0 b0 c0");
  });

  it("does not restart a room's retention time with its thumbnail", async (t) => {
    const data = createTempDirectory();
    const path = writeRoomLog(data, "old", formatLog({ tick: 0, ...SPLASH }));
    const lastUse = Date.now() / 1000 - 86_400 + 4;
    utimesSync(path, lastUse, lastUse);
    const server = await startTestServer(t, { data, flags: ["--retention-days", "1"] });
    await waitUntil(async () => (await server.sendRequest("GET", "rooms/old/frame.png?thumbnail=true")).status === 404);
    assert.equal(statSync(path, { throwIfNoEntry: false }), undefined);
  });
});

describe("the cell limits", () => {
  it("by default admit the largest wall behind one address", async (t) => {
    const server = await startTestServer(t);
    const pond = { width: 4096, height: 4096 };
    const screens = Array.from({ length: 256 }, (_, index) => ({ x: index % 16, y: index >> 4, width: 1, height: 1 }));
    for (const screen of screens) {
      const tile = Object.values(computeTile(pond, computeCrop(pond, screens, screen)));
      await TestClient.join(server, "wall", { query: `width=4096&height=4096&frames=none&tile=${tile}`, ...GREEDY });
    }
    assert.ok((await fetchMetrics(server)).pond_cells_loaded > 2 * 4096 * 4096);
  });

  it("count tiles and Motion JPEG decoders, for an address and for the server", async (t) => {
    const server = await startTestServer(t, { flags: ["--max-cells", "100000", "--max-cells-per-address", "70000"] });
    const joinTile = (tile, options) => TestClient.join(server, "a", { query: `width=200&height=200&tile=${tile}`, ...options });
    const clients = [await joinTile("0,0,200,100", GREEDY), await joinTile("0,0,200,100", GREEDY)];
    await assert.rejects(joinTile("0,100,200,100", GREEDY), /your IP address .* 70000 cells/);
    clients.push(await joinTile("0,1,200,199"));
    await assert.rejects(joinTile("0,0,20,20"), /the server runs at most .* 100000 cells/);
    assert.equal((await request(`${server.url}rooms/a/stream.mjpg`)).status, 503);
    assert.equal((await expectJoinError(server, "b")).code, "server_full");

    await Promise.all(clients.map((client) => client.close()));
    await waitUntil(async () => (await fetchMetrics(server)).pond_cells_loaded === 200 * 200);
  });
});

describe("overload", () => {
  it("includes the threads of large rooms", async (t) => {
    const server = await startTestServer(t, { flags: ["--threads", "1", "--max-load", "0.25"] });
    await runConcurrently(3, async (index) => {
      const client = await TestClient.join(server, `large-${index}`, { query: "width=4096&height=4096&frames=none" });
      await client.applyCommand({ type: "rain", on: true });
    });
    await waitUntil(async () => /overloaded/.test((await server.sendRequest("GET", "readyz")).body.message));
  });
});
