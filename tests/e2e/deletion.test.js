import assert from "node:assert/strict";
import { chmodSync, existsSync, mkdirSync, readdirSync, readFileSync, utimesSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, it } from "node:test";
import { TestClient } from "../support/client.js";
import { verifyLog } from "../support/subprocess.js";
import { RedisServer } from "../support/redis.js";
import {
  assertDeleted, createRoom, deleteAsOperator, deleteRoom, downloadLog, expectJoinError, expectStatus, formatLog, getRoom, postCommand,
  SPLASH, STORES, useServerWithStore, waitForClose, waitForReadiness, waitForStatus, writeRoomLog,
} from "../support/rooms.js";
import { createUnprivilegedOptions, createTempDirectory, startServer } from "../support/server.js";
import { waitUntil } from "../support/wait-until.js";

const MAX_TOMBSTONES = 100_000;
const LONG_AGO = new Date("2001-01-01");

for (const store of STORES) {
  describe(`a deleted room in ${store}`, () => {
    const server = useServerWithStore(store);

    it("stays deleted for guests, screens and old links, also after a restart", async () => {
      const { keys } = await createRoom(server, { name: "party" });
      const screen = await TestClient.join(server, "party", { query: "screen=a1", key: keys.view });
      await expectStatus(204, deleteRoom(server, "party", keys.own));
      assert.equal((await waitForClose(screen)).closeCode, 1008);
      const reconnected = await TestClient.connect(server, "rooms/party/ws?screen=a1", { key: keys.view });
      assert.equal((await waitUntil(() => reconnected.messages[0])).message, "room party was deleted");
      await assertDeleted(server, "party", keys.own);
      for (const file of ["frame.png", "stream.mjpg"]) await expectStatus(404, server.sendRequest("GET", `rooms/party/${file}`));
      await expectStatus(404, deleteRoom(server, "party", keys.own)); // a retry after a lost response

      await server.restartInPlace();
      await assertDeleted(server, "party", keys.play);
    });

    it("stays deleted if it had no owner", async () => {
      await expectStatus(200, postCommand(server, "ownerless"));
      await expectStatus(204, deleteAsOperator(server, "ownerless"));
      await assertDeleted(server, "ownerless");
    });

    it("gives its name to a create or a fork, but not its log or keys", async () => {
      const { id } = await expectStatus(201, server.sendRequest("POST", "api/replays", { body: formatLog({ tick: 5, type: "end" }) }));
      const rooms = [];
      for (const [name, path, fields] of [["created", "api/rooms"], ["forked", `api/replays/${id}/fork`, { tick: 5 }]]) {
        const oldKey = (await createRoom(server, { name })).keys.own;
        await expectStatus(200, postCommand(server, name));
        await expectStatus(204, deleteRoom(server, name, oldKey));
        await assertDeleted(server, name);
        const { keys } = await expectStatus(201, server.sendRequest("POST", path, { body: { name, visibility: "private", ...fields } }));
        rooms.push({ name, keys, oldKey });
      }
      await server.restartInPlace();
      for (const { name, keys, oldKey } of rooms) {
        await expectStatus(403, getRoom(server, name, oldKey));
        assert.doesNotMatch(String(await expectStatus(200, downloadLog(server, name, keys.own))), /splash/);
      }
    });

    it("comes back empty on a visit if it is main", async () => {
      await expectStatus(200, postCommand(server, "main"));
      await expectStatus(204, deleteAsOperator(server, "main"));
      await TestClient.join(server, "main");
      assert.doesNotMatch(String(await expectStatus(200, downloadLog(server, "main"))), /splash/);
    });

    it("stays deleted if retention removed it, unless it had no owner", async () => {
      const { keys } = await createRoom(server, { name: "expired-owned" });
      await expectStatus(200, postCommand(server, "expired-ownerless"));
      await server.stop();
      const names = ["expired-owned", "expired-ownerless"];
      const getLogPath = (name) => join(server.data, "rooms", name, "log.jsonl");
      for (const name of names) {
        if (server.redis) server.redis.runCommand("ZADD", "pond:rooms", LONG_AGO / 1000, name);
        else utimesSync(getLogPath(name), LONG_AGO, LONG_AGO);
      }
      const flags = ["--retention-days", "30", ...(server.redis ? ["--redis", server.location] : [])];
      Object.assign(server, await startServer({ data: server.data, flags }));
      const isStored = (name) => (server.redis ? server.redis.runCommand("EXISTS", `pond:room:${name}`) === "1" : existsSync(getLogPath(name)));
      await waitUntil(() => !names.some(isStored));

      await waitForStatus(404, () => getRoom(server, "expired-owned"));
      await assertDeleted(server, "expired-owned", keys.own);
      await waitForStatus(200, () => postCommand(server, "expired-ownerless"));
    });
  });
}

describe("a DELETE that the disk refuses", () => {
  for (const directory of ["rooms/secret", "deleted"]) {
    it(`leaves the room private, whole and deletable while ${directory} is read-only`, async (t) => {
      let server = await startServer(createUnprivilegedOptions());
      await expectStatus(204, deleteRoom(server, "first", (await createRoom(server, { name: "first" })).keys.own));
      const { keys } = await createRoom(server, { name: "secret", visibility: "private" });
      await expectStatus(200, postCommand(server, "secret", keys.own));
      const path = join(server.data, directory);
      chmodSync(path, 0o555);
      t.after(() => existsSync(path) && chmodSync(path, 0o755));

      for (let attempt = 0; attempt < 2; attempt++) {
        await expectStatus(507, deleteRoom(server, "secret", keys.own));
        await waitForStatus(403, () => downloadLog(server, "secret"));
        assert.equal((await expectJoinError(server, "secret")).code, "forbidden");
        assert.match(String(await waitForStatus(200, () => downloadLog(server, "secret", keys.view))), /splash/);
        if (attempt === 0) server = await server.restart();
      }

      chmodSync(path, 0o755);
      await waitForReadiness(server, 200);
      await expectStatus(204, deleteRoom(server, "secret", keys.own));
      await assertDeleted(server, "secret", keys.own);
      await server.stop();
    });
  }
});

describe("a log copied into the data directory", () => {
  const log = formatLog({ tick: 0, ...SPLASH });

  it("overrides a tombstone if the server was stopped", async () => {
    let server = await startServer();
    await expectStatus(204, deleteRoom(server, "restored", (await createRoom(server, { name: "restored" })).keys.own));
    await server.stop();
    assert.deepEqual(readdirSync(join(server.data, "deleted")), ["restored"]);
    writeRoomLog(server.data, "restored", log);
    server = await startServer({ data: server.data });
    assert.ok((await verifyLog(await expectStatus(200, downloadLog(server, "restored")))).some(({ type }) => type === "splash"));
    await server.stop();
  });

  it("is neither opened nor overwritten if the server is running", async () => {
    const server = await startServer();
    const path = writeRoomLog(server.data, "copied", log);
    assert.equal((await expectJoinError(server, "copied")).code, "conflict");
    await expectStatus(409, postCommand(server, "copied"));
    await expectStatus(409, server.sendRequest("POST", "api/rooms", { body: { name: "copied" } }));
    assert.equal((await expectJoinError(server, "copied")).code, "conflict");
    await server.stop();
    assert.equal(readFileSync(path, "utf8"), log);
    assert.deepEqual(readdirSync(join(server.data, "rooms/copied")), ["log.jsonl"]);
  });
});

describe(`past ${MAX_TOMBSTONES} tombstones, the oldest is dropped`, () => {
  async function assertOldestIsDropped(server, countTombstones) {
    await assertDeleted(server, "oldest");
    await expectStatus(204, deleteRoom(server, "newest", (await createRoom(server, { name: "newest" })).keys.own));
    await waitUntil(() => countTombstones() === MAX_TOMBSTONES);
    for (const name of ["newest", "filler-1"]) await assertDeleted(server, name);
    await TestClient.join(server, "oldest");
    await server.stop();
  }

  it("in files", async () => {
    const data = createTempDirectory();
    const directory = join(data, "deleted");
    mkdirSync(directory);
    for (let index = 1; index < MAX_TOMBSTONES; index++) writeFileSync(join(directory, `filler-${index}`), "");
    writeFileSync(join(directory, "oldest"), "");
    utimesSync(join(directory, "oldest"), LONG_AGO, LONG_AGO);
    await assertOldestIsDropped(await startServer({ data }), () => readdirSync(directory).length);
  });

  it("in Redis", async () => {
    const redis = await RedisServer.start();
    redis.runCommand("EVAL", "for i = 1, ARGV[1] - 1 do redis.sendRequest('ZADD', 'pond:deleted', 2, 'filler-' .. i) end", 0, MAX_TOMBSTONES);
    redis.runCommand("ZADD", "pond:deleted", 1, "oldest");
    await assertOldestIsDropped(await startServer({ flags: ["--redis", redis.url()] }), () => Number(redis.runCommand("ZCARD", "pond:deleted")));
    await redis.kill();
  });
});
