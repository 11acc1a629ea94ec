import assert from "node:assert/strict";
import { after, before, describe, it } from "node:test";
import { TestClient } from "../support/client.js";
import { RedisServer } from "../support/redis.js";
import {
  createRoom, deleteRoom, downloadLog, expectJoinError, expectStatus, getRoom, openHistory, patchRoom, postCommand, replaceKeys, STORES,
  useServerWithStore, waitForClose, waitForStatus,
} from "../support/rooms.js";
import { startServer } from "../support/server.js";
import { waitUntil } from "../support/wait-until.js";

const forkReplay = (server, id, fields) => server.sendRequest("POST", `api/replays/${id}/fork`, { body: { tick: 0, ...fields } });
const getRules = ({ visibility, guests, locked }) => ({ visibility, guests, locked });

async function banVisitor(server, { name, keys }, visitor) {
  const { person } = await (await TestClient.join(server, name, { key: keys.view, visitor })).waitForMessage("you");
  await expectStatus(204, server.sendRequest("DELETE", `api/rooms/${name}/people/${person}`, { key: keys.own }));
}

async function watchReplay(server, id) {
  const watcher = await TestClient.connect(server, `replays/${id}/ws`);
  await watcher.waitForMessage("timeline");
  return watcher;
}

const REVOCATIONS = {
  "turns private": (server, { name, keys }) => expectStatus(200, patchRoom(server, name, keys.own, { visibility: "private" })),
  "changes keys": (server, { name, keys }) => expectStatus(200, replaceKeys(server, name, keys.own)),
  "bans someone": (server, room) => banVisitor(server, room, "rude"),
  "is deleted": (server, { name, keys }) => expectStatus(204, deleteRoom(server, name, keys.own)),
};

for (const store of STORES) {
  describe(`a room's history in ${store}`, () => {
    const server = useServerWithStore(store);

    it("forks with the room's rules and bans, unless the request overrides a rule", async () => {
      const rules = { visibility: "private", guests: "view", locked: true };
      const room = await createRoom(server, rules);
      await banVisitor(server, room, "rude");
      const { id } = await expectStatus(201, openHistory(server, room.name, room.keys.view));

      const fork = await expectStatus(201, forkReplay(server, id));
      assert.deepEqual(getRules(fork), rules);
      for (const key of [undefined, ...Object.values(room.keys)]) await expectStatus(403, downloadLog(server, fork.name, key));
      assert.match((await expectJoinError(server, fork.name, { key: fork.keys.play, visitor: "rude" })).message, /removed you/);
      for (const override of [{ visibility: "unlisted" }, { guests: "play" }, { locked: false }]) {
        assert.deepEqual(getRules(await expectStatus(201, forkReplay(server, id, override))), { ...rules, ...override });
      }
    });

    it("forks with the rules that the room has at the time of the fork", async () => {
      const { name, keys } = await createRoom(server);
      const { id } = await expectStatus(201, openHistory(server, name));
      await expectStatus(200, patchRoom(server, name, keys.own, { guests: "view", locked: true }));
      assert.deepEqual(getRules(await expectStatus(201, forkReplay(server, id))), { visibility: "unlisted", guests: "view", locked: true });
    });

    it("has a history_key that opens nothing later, and nothing else", async () => {
      const { name, keys } = await createRoom(server, { visibility: "private" });
      const otherRoom = await createRoom(server, { visibility: "private" });
      await expectStatus(200, postCommand(server, name, keys.play));
      const { history_key: historyKey, last_tick: lastTick } = await expectStatus(201, openHistory(server, name, keys.view));
      assert.match(historyKey, /^[\w-]+$/);
      for (const key of Object.values(keys)) assert.ok(!historyKey.includes(key));
      await expectStatus(200, postCommand(server, name, keys.play, { type: "island", x: 5, y: 5 }));
      await server.restartInPlace();

      const replay = await expectStatus(201, openHistory(server, name, historyKey));
      assert.equal(replay.last_tick, lastTick);
      if (replay.history_key) assert.equal((await expectStatus(201, openHistory(server, name, replay.history_key))).last_tick, lastTick);
      await expectStatus(400, forkReplay(server, replay.id, { tick: lastTick + 1 }));
      const fork = await expectStatus(201, forkReplay(server, replay.id, { tick: lastTick }));
      const forkedLog = String(await expectStatus(200, downloadLog(server, fork.name, fork.keys.own)));
      assert.deepEqual([fork.visibility, forkedLog.includes("splash"), forkedLog.includes("island")], ["private", true, false]);

      for (const sendRequest of [getRoom, downloadLog, postCommand, replaceKeys]) await expectStatus(403, sendRequest(server, name, historyKey));
      await expectStatus(403, server.sendRequest("GET", `rooms/${name}/frame.png?key=${historyKey}`));
      assert.equal((await expectJoinError(server, name, { key: historyKey })).code, "forbidden");
      await expectStatus(403, openHistory(server, otherRoom.name, historyKey));
      for (const index of [0, historyKey.length >> 1, historyKey.length - 1]) {
        const alteredKey = historyKey.slice(0, index) + (historyKey[index] === "9" ? "8" : "9") + historyKey.slice(index + 1);
        await expectStatus(403, openHistory(server, name, alteredKey));
      }
    });

    it("leaves the previous owner's key no history once the new key is used", async () => {
      const { name, keys } = await createRoom(server, { visibility: "private" });
      const replaced = await expectStatus(200, replaceKeys(server, name, keys.own));
      const replay = await expectStatus(201, openHistory(server, name, keys.own));
      assert.equal(replay.history_key, undefined);
      await expectStatus(200, patchRoom(server, name, replaced.keys.own, {}));
      await expectStatus(404, forkReplay(server, replay.id));
    });

    it("revokes a history_key with the links", async () => {
      for (const visibility of ["private", "unlisted"]) {
        const { name, keys } = await createRoom(server, { visibility });
        const { history_key: historyKey } = await expectStatus(201, openHistory(server, name, keys.own));
        await expectStatus(201, openHistory(server, name, historyKey));
        const { tick } = await expectStatus(200, postCommand(server, name, keys.play));
        await expectStatus(200, replaceKeys(server, name, keys.own));
        if (visibility === "private") await expectStatus(403, openHistory(server, name, historyKey));
        else assert.ok((await expectStatus(201, openHistory(server, name, historyKey))).last_tick >= tick);
      }
    });

    it("has no history_key if the room has no owner", async () => {
      await expectStatus(200, postCommand(server, "ownerless"));
      assert.equal((await expectStatus(201, openHistory(server, "ownerless"))).history_key, undefined);
    });

    for (const [event, revokeAccess] of Object.entries(REVOCATIONS)) {
      it(`closes when the room ${event}`, async () => {
        const room = await createRoom(server);
        const { id } = await expectStatus(201, openHistory(server, room.name));
        const watcher = await watchReplay(server, id);
        await revokeAccess(server, room);
        assert.equal((await waitForClose(watcher)).closeCode, 1008);
        await expectStatus(404, forkReplay(server, id));
      });
    }
  });
}

describe("a history on one server, while its room runs on another", () => {
  let redis, historyServer, roomServer;
  const histories = {};

  // The histories stay where they were opened when their server's leases end, and the other server takes the rooms.
  before(async () => {
    redis = await RedisServer.start();
    historyServer = await startServer({ flags: ["--redis", redis.url()] });
    const leaseKey = redis.runCommand("KEYS", "pond:server:*");
    roomServer = await startServer({ flags: ["--redis", redis.url()] });
    for (const event of [...Object.keys(REVOCATIONS), "is locked"]) {
      const room = await createRoom(historyServer);
      const { id } = await expectStatus(201, openHistory(historyServer, room.name));
      histories[event] = { room, id, watcher: await watchReplay(historyServer, id) };
    }
    redis.runCommand("DEL", leaseKey);
    for (const { room } of Object.values(histories)) await waitForStatus(200, () => postCommand(roomServer, room.name));
    await waitUntil(() => historyServer.output().includes("joined the cluster again"));
    assert.equal((await roomServer.getStatus()).rooms.length, Object.keys(histories).length);
  });
  after(async () => {
    await Promise.all([historyServer?.stop(), roomServer?.stop()]);
    await redis.kill();
  });

  for (const [event, revokeAccess] of Object.entries(REVOCATIONS)) {
    it(`closes when the room ${event}`, async () => {
      const { room, id, watcher } = histories[event];
      assert.equal((await watcher.sendRequest({ type: "ping" }))?.type, "pong");
      await revokeAccess(roomServer, room);
      await expectStatus(404, forkReplay(historyServer, id));
      assert.equal((await waitForClose(watcher)).closeCode, 1008);
    });
  }

  it("stays open when the room is locked, and forks locked", async () => {
    const { room, id, watcher } = histories["is locked"];
    await expectStatus(200, patchRoom(roomServer, room.name, room.keys.own, { locked: true }));
    assert.equal((await expectStatus(201, forkReplay(historyServer, id))).locked, true);
    assert.equal((await watcher.sendRequest({ type: "ping" }))?.type, "pong");
  });
});
