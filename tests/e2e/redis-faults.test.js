import assert from "node:assert/strict";
import { randomUUID } from "node:crypto";
import { buffer } from "node:stream/consumers";
import { describe, it } from "node:test";
import { TestClient } from "../support/client.js";
import { runAndGetStdout, verifyLog } from "../support/subprocess.js";
import { POND_BINARY } from "../support/project.js";
import { RECORD_WRITE, RedisProxy } from "../support/redis-proxy.js";
import { RedisServer } from "../support/redis.js";
import { startRequest } from "../support/request.js";
import {
  createRoom, deleteRoom, downloadLog, expectJoinError, expectStatus, formatLog, formatPaddedLog, getRoom, openHistory, patchRoom,
  postCommand, replaceKeys, SPLASH, waitForClose, waitForReadiness, waitForStatus, writeRoomLog,
} from "../support/rooms.js";
import { createTempDirectory, startServer } from "../support/server.js";
import { waitUntil, withTimeout } from "../support/wait-until.js";

/** Starts Redis, a proxy in front of it, and a server that uses the proxy. The test `t` fails if that server ends early. */
async function startCluster(t) {
  const redis = await RedisServer.start();
  const proxy = await RedisProxy.start(redis.port);
  const cluster = { redis, proxy, server: await startServer({ flags: ["--redis", redis.url(proxy.port)] }) };
  t.after(() => cluster.server.stop().finally(() => Promise.all([proxy.stop(), redis.kill()])));
  return cluster;
}

/** Stores a log of 22 MB as the room `name`. A fork would remove its padding, so it goes through `pond move`. */
async function storeLargeRoom(redis, name) {
  const data = createTempDirectory();
  writeRoomLog(data, name, formatPaddedLog(300));
  await runAndGetStdout(POND_BINARY, ["move", data, redis.url()]);
}

/** `prepare` runs before any request is in flight. Redis answers nothing between `begin` and `end`, where there is an `end`. */
const FAULTS = {
  "FAILOVER behind one address": {
    async prepare(cluster, t) {
      cluster.replica = await RedisServer.start();
      t.after(() => cluster.replica.kill());
      await cluster.replica.replicateFrom(cluster.redis);
    },
    async begin({ redis, replica, proxy }) {
      assert.equal(redis.runCommand("FAILOVER"), "OK");
      await waitUntil(() => /role:slave[^]*master_failover_state:no-failover/.test(redis.runCommand("INFO", "replication")));
      proxy.targetPort = replica.port;
    },
  },
  "SCRIPT FLUSH": { isHarmless: true, begin: ({ redis }) => assert.equal(redis.runCommand("SCRIPT", "FLUSH"), "OK") },
  "a restart": { begin: ({ redis }) => redis.kill(), end: ({ redis }) => redis.start() },
  "a pause": { begin: ({ redis }) => redis.sendSignal("SIGSTOP"), end: ({ redis }) => redis.sendSignal("SIGCONT") },
};

describe("a fault in Redis", { concurrency: 2 }, () => {
  for (const [faultName, fault] of Object.entries(FAULTS)) {
    it(faultName, async (t) => {
      const cluster = await startCluster(t);
      const { server, proxy } = cluster;
      await storeLargeRoom(cluster.redis, "large");
      await fault.prepare?.(cluster, t);
      const room = await createRoom(server, { visibility: "private" });
      const expectedLog = await expectStatus(200, downloadLog(server, "large"));
      assert.ok(expectedLog.length > 20e6, `the log has only ${expectedLog.length} bytes`);

      // The 22 MB log exceeds the socket buffers, so the download is still reading from Redis while its client reads nothing.
      const download = await startRequest(`${server.url}rooms/large/log`, { headers: { connection: "keep-alive" } });
      download.on("error", () => {}); // `buffer` reports it later
      const watcher = await TestClient.connect(server, `replays/${(await expectStatus(201, openHistory(server, "large"))).id}/ws`);
      await waitUntil(() => watcher.picture?.tick > 0);
      const heldWrite = proxy.holdRequest(RECORD_WRITE);
      const keyChange = replaceKeys(server, room.name, room.keys.own);
      const releaseWrite = await heldWrite;

      await fault.begin(cluster);
      releaseWrite();
      const [downloadResult, keyResponse] = await withTimeout(
        Promise.all([buffer(download).then((log) => ({ log }), (error) => ({ error })), keyChange]),
        "the download and the key change to end",
      );
      if (fault.end) {
        await waitForReadiness(server, 503);
        await expectStatus(200, server.sendRequest("GET", "healthz"));
        await fault.end(cluster);
      }

      await t.test("service resumes by itself", async () => {
        await waitForReadiness(server, 200);
        await waitForStatus(200, () => postCommand(server, "new-room"));
        await (await TestClient.join(server, "new-room")).applyCommand(SPLASH);
      });

      await t.test("a download is whole or visibly short, and the next is whole", async () => {
        if (fault.end) assert.equal(downloadResult.error?.code, "ECONNRESET");
        else if (fault.isHarmless || downloadResult.log) assert.ok(downloadResult.log?.equals(expectedLog), downloadResult.error);
        else assert.equal(downloadResult.error.code, "ECONNRESET");
        assert.ok((await waitForStatus(200, () => downloadLog(server, "large"))).equals(expectedLog));
      });

      await t.test("a replay plays on, on the same socket", async () => {
        const targetTick = watcher.picture.tick + 90; // over 200 kB further into the log
        await waitUntil(() => watcher.closeCode || watcher.picture.tick > targetTick);
        assert.equal(watcher.closeCode, undefined, JSON.stringify(watcher.messages.at(-1)));
      });

      await t.test("the owner holds a working key after a key change", async () => {
        assert.match(String(keyResponse.status), fault.isHarmless ? /^200$/ : /^(200|503|507)$/);
        const ownerKey = keyResponse.body.keys?.own ?? room.keys.own;
        const { keys } = await waitForStatus(200, () => replaceKeys(server, room.name, ownerKey));
        await expectStatus(200, getRoom(server, room.name, keys.own));
        cluster.server = await server.restart();
        assert.equal((await waitForStatus(200, () => getRoom(cluster.server, room.name, keys.own))).role, "own");
        for (const key of [undefined, ...Object.values(room.keys)]) await expectStatus(403, getRoom(cluster.server, room.name, key));
      });
    });
  }
});

describe("a write to Redis that times out", { concurrency: 4 }, () => {
  const readVisibility = (redis, name) => JSON.parse(redis.runCommand("HGET", `pond:room:${name}`, "record")).visibility;

  // The server reads the record back, so it can confirm a write of which only the reply is late.
  for (const [situation, hold, expectedStatus] of [["whose reply is late", "holdReply", 200], ["that arrives late", "holdRequest", 503]]) {
    it(`leaves the owner a working key after a key change ${situation}`, async (t) => {
      const cluster = await startCluster(t);
      const { name, keys } = await createRoom(cluster.server, { visibility: "private" });
      const held = cluster.proxy[hold](RECORD_WRITE);
      await expectStatus(expectedStatus, replaceKeys(cluster.server, name, keys.own));
      (await held)();
      assert.equal((await waitForStatus(200, () => getRoom(cluster.server, name, keys.own))).role, "own");
      const playKeyStatus = (await getRoom(cluster.server, name, keys.play)).status;

      cluster.server = await cluster.server.restart();
      assert.equal((await waitForStatus(200, () => getRoom(cluster.server, name, keys.own))).role, "own");
      await expectStatus(playKeyStatus, getRoom(cluster.server, name, keys.play));
    });

    it(`keeps guests out during a change to private ${situation}, and then follows the stored record`, async (t) => {
      const { server, redis, proxy } = await startCluster(t);
      const { name, keys } = await createRoom(server);
      const guest = await TestClient.join(server, name);
      const held = proxy[hold](RECORD_WRITE);
      const change = patchRoom(server, name, keys.own, { visibility: "private" });
      const release = await held;
      const guestResponse = getRoom(server, name); // it may wait for the outcome of the change
      assert.match(String((await waitForClose(guest)).closeCode), /^(1008|1013)$/);
      await expectStatus(expectedStatus, change);
      if (expectedStatus === 200) assert.match(String((await guestResponse).status), /^(403|503)$/);
      else await guestResponse;

      // The delayed write reaches Redis only after the server has read the record back.
      const { visibility } = await waitForStatus(200, () => getRoom(server, name, keys.own));
      const countClients = () => Number(/connected_clients:(\d+)/.exec(redis.runCommand("INFO", "clients"))[1]);
      const clientCount = countClients();
      release();
      if (hold === "holdRequest") await waitUntil(() => countClients() < clientCount);
      else assert.equal(visibility, "private");
      assert.equal(readVisibility(redis, name), visibility);
      await expectStatus(visibility === "private" ? 403 : 200, getRoom(server, name));
    });
  }

  it("admits no guest until a change from private is known to be stored", async (t) => {
    const { server, proxy } = await startCluster(t);
    const { name, keys } = await createRoom(server, { visibility: "private" });
    const held = proxy.holdRequest(RECORD_WRITE);
    const change = patchRoom(server, name, keys.own, { visibility: "public" });
    await held;
    assert.match(String((await getRoom(server, name)).status), /^(403|503)$/);
    await expectStatus(503, change);
    await waitForStatus(403, () => getRoom(server, name));
  });

  it("shuts the room until the record can be read back", async (t) => {
    const { server, redis, proxy } = await startCluster(t);
    const { name, keys } = await createRoom(server);
    const [player, guest] = await Promise.all([keys.play, undefined].map((key) => TestClient.join(server, name, { key })));
    const held = proxy.holdReply(RECORD_WRITE);
    const change = patchRoom(server, name, keys.own, { visibility: "private" });
    await held;
    await waitUntil(() => readVisibility(redis, name) === "private");
    await redis.kill();
    assert.match(String((await change).status), /^50[37]$/);
    // In a cluster, sockets stay connected through an outage.
    assert.match((await player.sendRequest(SPLASH)).code, /^(not_stored|unconfirmed|moving)$/);
    for (const key of [undefined, keys.own]) assert.match(String((await downloadLog(server, name, key)).status), /^50[37]$/);

    await redis.start();
    await waitForStatus(403, () => getRoom(server, name));
    assert.equal((await waitForClose(guest)).closeCode, 1008);
    await waitUntil(async () => (await player.sendRequest(SPLASH)).type === "ack");
  });

  it("never opens a private room whose deletion is unconfirmed", async (t) => {
    const { server, proxy } = await startCluster(t);
    const { name, keys } = await createRoom(server, { visibility: "private" });
    const held = proxy.holdRequest(/\r\nremove\r\n/);
    await expectStatus(503, deleteRoom(server, name, keys.own));
    await held;
    assert.match((await expectJoinError(server, name)).code, /^(forbidden|unconfirmed)$/);
    await waitForStatus(403, () => downloadLog(server, name));
    await expectStatus(204, deleteRoom(server, name, keys.own));
  });

  it("gives the room to a repeated create with the same owner_key", async (t) => {
    const { server, proxy } = await startCluster(t);
    const body = { name: "repeated", visibility: "private", owner_key: randomUUID() };
    const sendCreate = () => server.sendRequest("POST", "api/rooms", { body });
    const held = proxy.holdReply(RECORD_WRITE);
    const first = sendCreate();
    await held;
    const duplicate = await sendCreate();
    assert.ok(duplicate.status === 201 || duplicate.body.code === "unconfirmed", duplicate.body.message);
    assert.match(String((await first).status), /^(201|503)$/);
    assert.equal((await waitForStatus(201, sendCreate)).keys.own, body.owner_key);
    await expectStatus(403, downloadLog(server, "repeated"));
    await verifyLog(await expectStatus(200, downloadLog(server, "repeated", body.owner_key)));
  });
});

describe("a server that fails in a cluster", { concurrency: 2 }, () => {
  it("leaves no keys of a create that its crash interrupted", async () => {
    const redis = await RedisServer.start();
    const proxy = await RedisProxy.start(redis.port);
    const crashing = await startServer({ flags: ["--redis", redis.url(proxy.port)] });
    const { id } = await expectStatus(201, crashing.sendRequest("POST", "api/replays", { body: formatLog({ tick: 0, ...SPLASH }) }));
    const held = proxy.holdReply(/"format":"pond-log"/);
    const fork = assert.rejects(crashing.sendRequest("POST", `api/replays/${id}/fork`, { body: { name: "interrupted", tick: 0 } }));
    await held;
    const listKeys = () => redis.runCommand("KEYS", "*interrupted*");
    await waitUntil(() => listKeys().includes("pond:log:interrupted:0"));
    await crashing.stop("SIGKILL");
    await fork;

    const survivor = await startServer({ flags: ["--redis", redis.url()] });
    await waitUntil(() => listKeys() === "");
    assert.equal(Number(redis.runCommand("GET", "pond:log_bytes")), 0);
    await createRoom(survivor, { name: "interrupted" });
    await survivor.stop();
    await Promise.all([proxy.stop(), redis.kill()]);
  });

  it("fails a request that was relayed to it once its lease has ended, if it freezes", async () => {
    const redis = await RedisServer.start();
    const proxy = await RedisProxy.start(redis.port);
    const [owner, relay] = await Promise.all([proxy.port, redis.port].map((port) => startServer({ flags: ["--redis", redis.url(port)] })));
    const { name, keys } = await createRoom(owner);
    const held = proxy.holdRequest(RECORD_WRITE);
    const response = patchRoom(relay, name, keys.own, { locked: true });
    await held; // the owner is handling the request
    process.kill(owner.pid, "SIGSTOP");

    assert.equal((await expectStatus(503, response)).code, "unconfirmed");
    await waitForStatus(200, () => patchRoom(relay, name, keys.own, { locked: true }));
    await Promise.all([owner.stop("SIGKILL"), relay.stop()]);
    await Promise.all([proxy.stop(), redis.kill()]);
  });
});

describe("/readyz with Redis", { concurrency: 3 }, () => {
  async function assertRecovers(server) {
    await waitForReadiness(server, 200);
    await (await TestClient.join(server, "recovered")).applyCommand(SPLASH);
  }

  it("is 503 while Redis is a read-only replica", async (t) => {
    const { server, redis } = await startCluster(t);
    const primary = await RedisServer.start();
    await redis.replicateFrom(primary);
    await waitForReadiness(server, 503);
    await expectStatus(507, postCommand(server, "a"));
    redis.runCommand("REPLICAOF", "NO", "ONE");
    await assertRecovers(server);
    await primary.kill();
  });

  it("is 503 while Redis is full, even if no command has been refused yet", async (t) => {
    const { server, redis } = await startCluster(t);
    await expectStatus(200, server.sendRequest("GET", "readyz"));
    redis.runCommand("CONFIG", "SET", "maxmemory", "1");
    await waitForReadiness(server, 503);
    await expectStatus(507, postCommand(server, "a"));
    redis.runCommand("CONFIG", "SET", "maxmemory", "0");
    await assertRecovers(server);
  });

  it("is 503 while Redis is absent at start-up, and then while it loads", async () => {
    const redis = await RedisServer.start({ settings: { appendonly: "no", rdbcompression: "no" } });
    redis.runCommand("EVAL", "for i = 1, 3000 do redis.sendRequest('SET', 'filler:' .. i, string.rep('x', 1024)) end", 0);
    redis.runCommand("SAVE");
    await redis.kill();
    const options = { flags: ["--redis", redis.url()], env: { POND_OPERATOR_TOKEN: "" } };
    const servers = [await startServer(options)];
    await expectStatus(503, servers[0].sendRequest("GET", "readyz"));

    // 50 ms a key, until the delay is lifted.
    await redis.start({ overrides: { "key-load-delay": 50_000, "loading-process-events-interval-bytes": 1024 }, readyText: "Loading RDB" });
    servers.push(await startServer(options));
    for (const server of servers) {
      await expectStatus(503, server.sendRequest("GET", "readyz"));
      await expectStatus(200, server.sendRequest("GET", "healthz"));
      await expectStatus(403, server.sendRequest("GET", "api/status", { headers: { authorization: "Bearer " } }));
      assert.equal((await expectJoinError(server, "a")).code, "not_stored");
    }
    assert.match(redis.runCommand("INFO", "persistence"), /^loading:1/m);

    redis.runCommand("CONFIG", "SET", "key-load-delay", "0");
    for (const server of servers) {
      await assertRecovers(server);
      await expectStatus(200, server.sendRequest("GET", "api/status", { key: redis.runCommand("GET", "pond:operator_token") }));
    }
    await Promise.all(servers.map((server) => server.stop()));
    await redis.kill();
  });
});

describe("a server that starts on Redis", () => {
  it("warns of a maxmemory-policy other than noeviction", async () => {
    const redis = await RedisServer.start();
    const silent = await startServer({ flags: ["--redis", redis.url()] });
    await waitForReadiness(silent, 200);
    await silent.stop();
    assert.doesNotMatch(silent.output(), /maxmemory-policy/);

    redis.runCommand("CONFIG", "SET", "maxmemory-policy", "volatile-lru");
    const server = await startServer({ flags: ["--redis", redis.url()] });
    assert.match(await waitUntil(() => server.output().split("\n").find((line) => line.includes("maxmemory-policy"))), /level=warning.*volatile-lru/);
    await server.stop();
    await redis.kill();
  });

  it("stops on SIGTERM while it waits for Redis", async () => {
    const redis = await RedisServer.start();
    await redis.kill();
    assert.equal(await withTimeout((await startServer({ flags: ["--redis", redis.url()] })).stop(), "the server to stop"), 0);
  });
});
