import assert from "node:assert/strict";
import { readFileSync, truncateSync } from "node:fs";
import { join } from "node:path";
import { buffer } from "node:stream/consumers";
import { describe, it } from "node:test";
import { TestClient } from "../support/client.js";
import { buildFsyncFault } from "../support/failing-fsync.js";
import { verifyLog } from "../support/subprocess.js";
import { RedisServer } from "../support/redis.js";
import { fetchMetrics, startRequest } from "../support/request.js";
import {
  createRoom, deleteRoom, downloadLog, expectStatus, formatPaddedLog, getRoom, patchRoom, postCommand, replaceKeys, SPLASH,
  STORES, waitForReadiness, waitForStatus, writeRoomLog,
} from "../support/rooms.js";
import { createTempDirectory, startServer } from "../support/server.js";
import { createFileSizeLimit } from "../support/disk-full.js";
import { waitUntil, withTimeout } from "../support/wait-until.js";

describe("while fsync fails with EIO", () => {
  const fault = buildFsyncFault();

  it("commands are refused and the server is not ready, until an fsync succeeds", async () => {
    const server = await startServer({ env: fault.env });
    const player = await TestClient.join(server, "a");
    await player.applyCommand(SPLASH);
    fault.enable();
    try {
      assert.equal((await waitForStatus(507, () => postCommand(server, "a"))).code, "not_stored");
      await waitUntil(() => /Input\/output error/.test(server.output()));
      // 60 ticks span several attempts to recover, none of which may count as a success.
      const firstCount = (await fetchMetrics(server)).pond_ticks_total;
      await waitUntil(async () => {
        const metrics = await fetchMetrics(server);
        assert.equal(metrics.pond_store_works, 0);
        assert.equal((await player.sendRequest(SPLASH)).code, "not_stored");
        await expectStatus(503, server.sendRequest("GET", "readyz"));
        return metrics.pond_ticks_total > firstCount + 60;
      });
    } finally {
      fault.disable();
    }
    await waitForReadiness(server, 200);
    await player.applyCommand(SPLASH);
    assert.equal((await fetchMetrics(server)).pond_store_works, 1);
    await verifyLog(await expectStatus(200, downloadLog(server, "a")));
    await server.stop();
  });

  it("a change of keys or rules fails, and memory then agrees with the stored record", async () => {
    const server = await startServer({ env: fault.env });
    const { name, keys } = await createRoom(server);
    fault.enable();
    try {
      assert.match(String((await patchRoom(server, name, keys.own, { visibility: "private" })).status), /^50[37]$/);
      assert.match(String((await replaceKeys(server, name, keys.own)).status), /^50[37]$/);
    } finally {
      fault.disable();
    }
    await waitForReadiness(server, 200);
    const room = await waitForStatus(200, () => getRoom(server, name, keys.own));
    const record = JSON.parse(readFileSync(join(server.data, "rooms", name, "room.json")));
    assert.deepEqual([room.role, room.visibility], ["own", record.visibility]);
    await expectStatus(200, patchRoom(server, name, keys.own, { visibility: "private" }));
    await server.stop();
  });
});

describe("/readyz", () => {
  it("is 503 after a write error, and 200 once commands can be stored again", async () => {
    const disk = createFileSizeLimit();
    const server = await startServer(disk.options);
    await expectStatus(200, postCommand(server, "a"));
    await expectStatus(200, server.sendRequest("GET", "readyz"));
    await disk.fill(server, 0);
    await expectStatus(507, postCommand(server, "a", undefined, Array(100).fill(SPLASH)));
    await expectStatus(503, server.sendRequest("GET", "readyz"));
    await expectStatus(200, server.sendRequest("GET", "healthz"));
    await disk.free(server);
    await waitForReadiness(server, 200);
    await expectStatus(200, postCommand(server, "a"));
    await server.stop();
  });

  for (const store of STORES) {
    it(`is 503 at --max-log-bytes in ${store}, and one log line names the limit and the largest rooms`, async (t) => {
      const redis = store === "Redis" ? await RedisServer.start() : undefined;
      t.after(() => redis?.kill());
      const server = await startServer({ flags: ["--max-log-bytes", "54321", ...(redis ? ["--redis", redis.url()] : [])] });
      await createRoom(server, { name: "small" });
      const { keys } = await createRoom(server, { name: "largest" });
      await expectStatus(200, postCommand(server, "largest", undefined, Array(1000).fill(SPLASH)));
      await waitForStatus(507, () => postCommand(server, "largest", undefined, Array(10).fill(SPLASH)));
      await waitForReadiness(server, 503);
      for (let count = 0; count < 5; count++) await expectStatus(507, postCommand(server, "small"));
      const findLimitLines = () => server.output().split("\n").filter((line) => line.includes("--max-log-bytes"));
      await waitUntil(() => findLimitLines().length > 0);

      await expectStatus(204, deleteRoom(server, "largest", keys.own));
      await waitForReadiness(server, 200);
      await expectStatus(200, postCommand(server, "small"));
      await server.stop();
      assert.equal(findLimitLines().length, 1, server.output());
      assert.match(findLimitLines()[0], /54321/);
      assert.match(findLimitLines()[0], /largest_rooms="largest\b.*small/);
    });
  }
});

describe("a download whose file is truncated", () => {
  it("closes short of its Content-Length, and the server runs on", async () => {
    const data = createTempDirectory();
    const path = writeRoomLog(data, "large", formatPaddedLog(300));
    const server = await startServer({ data });
    const download = await startRequest(`${server.url}rooms/large/log`, { headers: { connection: "keep-alive" } });
    assert.equal(download.statusCode, 200);
    truncateSync(path, 1000);
    await assert.rejects(withTimeout(buffer(download), "the end of the download"), { code: "ECONNRESET" });
    await expectStatus(200, postCommand(server, "other"));
    await server.stop();
  });
});
