import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { describe, it } from "node:test";
import { runAndGetStdout, runPond, spawnProcess, verifyLog } from "../support/subprocess.js";
import { POND_BINARY } from "../support/project.js";
import { RECORD_WRITE, RedisProxy } from "../support/redis-proxy.js";
import { RedisServer } from "../support/redis.js";
import { assertDeleted, createRoom, deleteRoom, downloadLog, expectStatus, postCommand } from "../support/rooms.js";
import { createTempDirectory, startServer } from "../support/server.js";
import { waitUntil } from "../support/wait-until.js";

async function createStores(t) {
  const redis = await RedisServer.start();
  t.after(() => redis.kill());
  const data = createTempDirectory();
  return {
    redis,
    files: { location: data, options: { data } },
    Redis: { location: redis.url(), options: { flags: ["--redis", redis.url()] } },
  };
}

/** Runs `action` with a server on `store`, and resolves to its result once that server has stopped. */
async function runWithServer(store, action) {
  const server = await startServer(store.options);
  return action(server).finally(() => server.stop());
}

/** Stores a private room, an ownerless one and a tombstone. Resolves to the private room's keys. */
const populateStore = (store) =>
  runWithServer(store, async (server) => {
    const { keys } = await createRoom(server, { name: "garden", visibility: "private" });
    await expectStatus(200, postCommand(server, "garden", keys.play));
    await expectStatus(200, postCommand(server, "ownerless"));
    await expectStatus(204, deleteRoom(server, "party", (await createRoom(server, { name: "party" })).keys.own));
    return keys;
  });

const countSplashes = async (server, name, key) =>
  (await verifyLog(await expectStatus(200, downloadLog(server, name, key)))).filter(({ type }) => type === "splash").length;

async function assertMoved(source, destination, keys) {
  await runWithServer(destination, async (server) => {
    assert.deepEqual([await countSplashes(server, "garden", keys.view), await countSplashes(server, "ownerless")], [1, 1]);
    await expectStatus(403, downloadLog(server, "garden"));
    await assertDeleted(server, "party");
  });
  await runWithServer(source, async (server) => {
    for (const name of ["garden", "ownerless", "party"]) await assertDeleted(server, name, keys.own);
  });
}

describe("pond move", { concurrency: 2 }, () => {
  for (const [sourceName, destinationName, moment, hold, pattern] of [
    ["files", "Redis", "after writing a log", "holdReply", /"type":"splash"/],
    ["files", "Redis", "after writing a record", "holdReply", RECORD_WRITE],
    ["Redis", "files", "before removing an original", "holdRequest", /\r\nremove\r\n/],
    ["Redis", "files", "after removing an original", "holdReply", /\r\nremove\r\n/],
  ]) {
    it(`from ${sourceName} to ${destinationName}, killed ${moment}, is finished by a second run`, async (t) => {
      const stores = await createStores(t);
      const [source, destination] = [stores[sourceName], stores[destinationName]];
      const keys = await populateStore(source);
      const proxy = await RedisProxy.start(stores.redis.port);
      const held = proxy[hold](pattern);
      const proxiedLocations = [source, destination].map((store) => (store === stores.Redis ? stores.redis.url(proxy.port) : store.location));
      const firstRun = spawnProcess(POND_BINARY, ["move", ...proxiedLocations]);
      await held.finally(() => firstRun.child.kill("SIGKILL"));
      assert.equal((await firstRun.ended).status, null);
      await waitUntil(() => stores.redis.runCommand("KEYS", "pond:server:*") === ""); // the killed process's leases have ended
      await proxy.stop();

      await runAndGetStdout(POND_BINARY, ["move", source.location, destination.location]);
      await assertMoved(source, destination, keys);
    });
  }

  for (const changedStore of ["files", "Redis"]) {
    it(`loses no command that the copy in ${changedStore} got between two runs`, async (t) => {
      const stores = await createStores(t);
      const keys = await populateStore(stores.files);
      await runAndGetStdout(POND_BINARY, ["move", stores.files.location, stores.Redis.location, "--keep"]);
      await runWithServer(stores[changedStore], (server) => expectStatus(200, postCommand(server, "garden", keys.play)));
      const { status, stderr } = await runPond(["move", stores.files.location, stores.Redis.location, "garden"]);
      assert.equal(existsSync(join(stores.files.location, "rooms/garden")), status !== 0, stderr);
      await runWithServer(stores[status === 0 ? "Redis" : changedStore], async (server) => {
        assert.equal(await countSplashes(server, "garden", keys.view), 2);
      });
    });
  }

  it("takes a room back to where it left a tombstone", async (t) => {
    const stores = await createStores(t);
    const keys = await populateStore(stores.files);
    await runAndGetStdout(POND_BINARY, ["move", stores.files.location, stores.Redis.location]);
    await runAndGetStdout(POND_BINARY, ["move", stores.Redis.location, stores.files.location]);
    await assertMoved(stores.Redis, stores.files, keys);
  });

  it("does not delete a room at the destination for a tombstone of the same name", async (t) => {
    const stores = await createStores(t);
    await populateStore(stores.files);
    await runWithServer(stores.Redis, (server) => expectStatus(200, postCommand(server, "party")));
    await runAndGetStdout(POND_BINARY, ["move", stores.files.location, stores.Redis.location]);
    await runWithServer(stores.Redis, async (server) => assert.equal(await countSplashes(server, "party"), 1));
  });
});
