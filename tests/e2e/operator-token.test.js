import assert from "node:assert/strict";
import { readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { describe, it } from "node:test";
import { runConcurrently } from "../support/abuse-cases.js";
import { RedisServer } from "../support/redis.js";
import { createRoom, expectStatus, getRoom } from "../support/rooms.js";
import { startServer } from "../support/server.js";
import { waitUntil } from "../support/wait-until.js";

const getStatus = (server, key) => server.sendRequest("GET", "api/status", { key });

async function assertTokenIsRequired(server, token) {
  const { name, keys } = await createRoom(server, { visibility: "private" });
  for (const key of [undefined, keys.own, token.slice(0, -1), `${token}x`]) {
    await expectStatus(403, getStatus(server, key));
    await expectStatus(403, server.sendRequest("DELETE", `api/status/rooms/${name}`, { key }));
  }
  await expectStatus(403, server.sendRequest("GET", "api/status", { headers: { authorization: "Bearer " } }));
  await expectStatus(200, getRoom(server, name, keys.own));
  await expectStatus(200, server.sendRequest("GET", "metrics"));
  await expectStatus(200, getStatus(server, token));
  await expectStatus(204, server.sendRequest("DELETE", `api/status/rooms/${name}`, { key: token }));
}

describe("with no operator token configured", () => {
  it("a server generates one in a private file, keeps it, and prints only its location", async () => {
    let server = await startServer({ flags: ["--log-level", "debug"] });
    const path = join(server.data, "operator-token");
    assert.match(readFileSync(path, "utf8"), /^\S{16,}\n?$/);
    assert.equal(statSync(path).mode & 0o777, 0o600);
    const token = server.operatorToken;
    await assertTokenIsRequired(server, token);
    await server.stop();
    const instructions = server.output().split("pond is at")[1];
    for (const text of [`${server.url}operator/`, path]) assert.ok(instructions.includes(text), instructions);
    assert.ok(!server.output().includes(token));

    server = await startServer({ data: server.data });
    await expectStatus(200, getStatus(server, token));
    const otherServer = await startServer();
    await expectStatus(403, getStatus(otherServer, token));
    await Promise.all([server.stop(), otherServer.stop()]);
  });

  it("a cluster generates one in Redis for all its servers", async () => {
    const redis = await RedisServer.start();
    const servers = await runConcurrently(2, () => startServer({ flags: ["--redis", redis.url()], env: { POND_OPERATOR_TOKEN: "" } }));
    const token = redis.runCommand("GET", "pond:operator_token");
    assert.match(token, /^\S{16,}$/);
    servers[1] = await servers[1].restart();
    for (const server of servers) {
      await assertTokenIsRequired(server, token);
      await waitUntil(() => server.output().includes("pond:operator_token"));
      await server.stop();
      assert.ok(!server.output().includes(token));
    }
    await redis.kill();
  });
});

describe("a configured operator token", () => {
  it("replaces a generated one", async () => {
    const first = await startServer();
    await first.stop();
    assert.ok(first.operatorToken);
    const server = await startServer({ data: first.data, flags: ["--operator-token", "a-configured-token"] });
    await assertTokenIsRequired(server, "a-configured-token");
    await expectStatus(403, getStatus(server, first.operatorToken));
    await server.stop();
  });
});
