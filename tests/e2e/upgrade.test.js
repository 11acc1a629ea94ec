// tests/logs/stores-version-1 holds a data directory and a Redis dump that commit c68174c wrote, each with a private room,
// a wall and an ownerless room. The *-expected.json files are that server's responses, with the keys. Never regenerate them.
import assert from "node:assert/strict";
import { cpSync, readFileSync } from "node:fs";
import { describe, it } from "node:test";
import { TestClient } from "../support/client.js";
import { runAndGetStdout, verifyLog } from "../support/subprocess.js";
import { POND_BINARY, projectPath } from "../support/project.js";
import { RedisServer } from "../support/redis.js";
import {
  assertDeleted, deleteAsOperator, deleteRoom, downloadLog, expectJoinError, expectStatus, getRoom, postCommand, replaceKeys, STORES,
} from "../support/rooms.js";
import { createTempDirectory, startServer } from "../support/server.js";

const BANNED_VISITOR = "banned-visitor";
const getFixturePath = (name) => projectPath("tests/logs/stores-version-1", name);

/** Resolves to a store of the kind `store`: a copy of the fixture, or an empty one. */
async function createStore(t, store, { isEmpty = false } = {}) {
  if (store === "files") {
    const data = createTempDirectory();
    if (!isEmpty) cpSync(getFixturePath("data"), data, { recursive: true });
    return { location: data, options: { data } };
  }
  const redis = await RedisServer.start({ dumpPath: isEmpty ? undefined : getFixturePath("dump.rdb") });
  t.after(() => redis.kill());
  return { redis, location: redis.url(), options: { flags: ["--redis", redis.url()] } };
}

async function assertRoomsMatch(server, expectedRooms) {
  assert.deepEqual(Object.keys(expectedRooms), ["private", "wall", "ownerless"]);
  for (const [name, { room, wall, download }] of Object.entries(expectedRooms)) {
    const key = room.keys?.own;
    const actualRoom = await expectStatus(200, getRoom(server, name, key));
    assert.deepEqual(actualRoom, { ...actualRoom, ...room });

    // A move may repeat the last hash line, so compare distinct lines.
    const log = await expectStatus(200, downloadLog(server, name, key));
    assert.deepEqual([...new Set(String(log).trim().split("\n"))], [...new Set(download)]);
    await verifyLog(log);

    const wallResponse = await server.sendRequest("GET", `api/rooms/${name}/wall`, { key });
    assert.deepEqual(wallResponse.status === 404 ? null : wallResponse.body, wall);
    for (const [role, roleKey] of Object.entries(room.keys ?? {})) {
      const body = await expectStatus(200, getRoom(server, name, roleKey));
      assert.deepEqual([body.role, body.keys[role]], [role, roleKey]);
    }
    if (key) assert.match((await expectJoinError(server, name, { key: room.keys.view, visitor: BANNED_VISITOR })).message, /removed you/);
  }
  await expectStatus(403, downloadLog(server, "private"));
  await expectStatus(403, postCommand(server, "wall"));
  assert.deepEqual((await expectStatus(200, server.sendRequest("GET", "api/rooms"))).rooms.map(({ name }) => name), ["wall"]);
}

for (const store of STORES) {
  describe(`version 1 rooms in ${store}`, () => {
    const expectedRooms = JSON.parse(readFileSync(getFixturePath(store === "files" ? "data-expected.json" : "dump-expected.json")));
    const oldKeys = expectedRooms.private.room.keys;

    it("open with the same logs, water, rules, wall, keys and bans, and take new commands", async (t) => {
      const { options, redis } = await createStore(t, store);
      let server = await startServer(options);
      await assertRoomsMatch(server, expectedRooms);
      for (const [name, { room }] of Object.entries(expectedRooms)) {
        await (await TestClient.join(server, name, { key: room.keys?.play })).applyCommand({ type: "splash", x: 1, y: 2 });
      }

      server = await server.restart();
      for (const [name, { room }] of Object.entries(expectedRooms)) {
        const lines = await verifyLog(await expectStatus(200, downloadLog(server, name, room.keys?.view)));
        assert.deepEqual(lines.filter(({ type }) => type === "splash").map(({ x }) => x), [15, 1]);
      }
      if (redis) assert.equal(redis.runCommand("GET", "pond:version"), "2");
      await server.stop();
    });

    it("get new keys in two steps, across restarts", async (t) => {
      let server = await startServer((await createStore(t, store)).options);
      const { keys } = await expectStatus(200, replaceKeys(server, "private", oldKeys.own));
      server = await server.restart();
      for (const key of [oldKeys.play, oldKeys.view]) await expectStatus(403, getRoom(server, "private", key));
      await expectStatus(200, getRoom(server, "private", oldKeys.own));
      assert.deepEqual((await expectStatus(200, getRoom(server, "private", keys.own))).keys, keys);

      server = await server.restart();
      for (const key of [oldKeys.own, undefined]) await expectStatus(403, getRoom(server, "private", key));
      await verifyLog(await expectStatus(200, downloadLog(server, "private", keys.view)));
      await server.stop();
    });

    it("stay deleted", async (t) => {
      let server = await startServer((await createStore(t, store)).options);
      await expectStatus(204, deleteRoom(server, "private", oldKeys.own));
      await expectStatus(204, deleteAsOperator(server, "ownerless"));
      server = await server.restart();
      await assertDeleted(server, "private", oldKeys.own);
      await assertDeleted(server, "ownerless");
      await expectStatus(200, getRoom(server, "wall"));
      await server.stop();
    });

    it("move to the other store unchanged", async (t) => {
      const source = await createStore(t, store);
      const destination = await createStore(t, STORES.find((other) => other !== store), { isEmpty: true });
      await runAndGetStdout(POND_BINARY, ["move", source.location, destination.location]);
      const [oldServer, newServer] = await Promise.all([source, destination].map(({ options }) => startServer(options)));
      await assertRoomsMatch(newServer, expectedRooms);
      for (const name of Object.keys(expectedRooms)) await assertDeleted(oldServer, name);
      await Promise.all([oldServer.stop(), newServer.stop()]);
    });
  });
}
