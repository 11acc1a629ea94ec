import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, it } from "node:test";
import { connectRawViewer, runConcurrently } from "../support/abuse-cases.js";
import { TestClient } from "../support/client.js";
import { verifyLog } from "../support/subprocess.js";
import { projectPath } from "../support/project.js";
import { fetchMetrics, request } from "../support/request.js";
import { startServer, useServer } from "../support/server.js";
import { waitUntil } from "../support/wait-until.js";
import { FrameMonitor } from "../support/frame-monitor.js";

const TOKEN = "0123456789abcdef";
const SPLASH = { type: "splash", x: 10, y: 10 };

describe("the operator", () => {
  const server = useServer({ flags: ["--operator-token", TOKEN, "--log-level", "debug"] });

  it("sees rooms, viewers, ticks, commands and bytes, under labels that no user chooses", async () => {
    const client = await TestClient.join(server, "secret-name");
    const tick = await client.applyCommand(SPLASH);
    await client.sendRequest({ type: "splosh" });
    await waitUntil(() => client.picture?.tick > tick);

    const metrics = await fetchMetrics(server);
    const exact = { pond_viewers: 1, pond_rooms_loaded: 1, pond_cells_loaded: 64 * 48, pond_commands_total: 1, pond_ready: 1 };
    assert.deepEqual(metrics, { ...metrics, ...exact, 'pond_refusals_total{code="unknown_type"}': 1 });
    for (const name of ["ticks_total", "tick_seconds_sum", "sent_bytes_total", "key_frames_total"]) assert.ok(metrics[`pond_${name}`] > 0, name);
    assert.doesNotMatch(Object.keys(metrics).join(), /secret|splosh/);

    const manual = readFileSync(projectPath("docs/operating.md"), "utf8");
    const families = Object.keys(metrics).map((name) => name.replace(/(_bucket|_sum|_count)?(\{.*)?$/, ""));
    assert.deepEqual(families.filter((name) => !manual.includes(name)), []);

    const body = await server.getStatus();
    assert.deepEqual([body.viewers, body.not_ready, body.rooms[0].name], [1, null, "secret-name"]);
    assert.ok(body.rooms[0].tick_ms > 0);
  });

  it("needs the token, except for /metrics straight from this machine", async () => {
    const statusOf = async (path, options) => (await request(server.url + path, options)).status;
    for (const path of ["metrics", "api/status"]) {
      assert.equal(await statusOf(path), path === "metrics" ? 200 : 403);
      for (const stranger of [
        { localAddress: "127.0.0.2" },
        { headers: { "x-forwarded-for": "127.0.0.1" } },
        { headers: { forwarded: "for=127.0.0.1" } },
        { headers: { host: "192.0.2.1" } },
      ]) {
        const bearing = (token) => ({ ...stranger, headers: { ...stranger.headers, authorization: `Bearer ${token}` } });
        const statuses = [await statusOf(path, stranger), await statusOf(path, bearing(`${TOKEN}!`)), await statusOf(path, bearing(TOKEN))];
        assert.deepEqual(statuses, [403, 403, 200], JSON.stringify(stranger));
      }
    }
    for (const path of ["healthz", "readyz"]) assert.equal(await statusOf(path, { localAddress: "127.0.0.2" }), 200);
  });

  it("deletes any room, but only with the token", async () => {
    const { body: room } = await server.sendRequest("POST", "api/rooms", { body: { name: "owned", visibility: "private" } });
    assert.equal((await server.sendRequest("DELETE", "api/status/rooms/owned")).status, 403);
    assert.equal((await server.sendRequest("DELETE", "api/status/rooms/owned", { key: TOKEN })).status, 204);
    assert.equal((await server.sendRequest("GET", "api/rooms/owned")).status, 404);

    await waitUntil(() => server.output().includes('msg="deleting a room" room="owned"'));
    const lines = server.output().trim().split("\n").filter((line) => !line.startsWith("pond is at"));
    for (const line of lines) assert.match(line, /^time=\d{4}-\S+Z level=\w+ msg="[^"]+"( \w+="[^"]*")*$/);
    for (const secret of [TOKEN, ...Object.values(room.keys)]) assert.ok(!server.output().includes(secret));
  });
});

describe("a server with a generated operator token", () => {
  const server = useServer();

  it("takes no empty one for it", async () => {
    const { status, body } = await request(`${server.url}metrics`, { localAddress: "127.0.0.2", headers: { authorization: "Bearer " } });
    assert.equal(status, 403);
    assert.match(body, /--operator-token/);
  });
});

describe("an overloaded server", () => {
  it("turns newcomers away, serves those inside, and recovers", async () => {
    const server = await startServer({ flags: ["--threads", "1", "--max-load", "0.001"] });
    const inside = await FrameMonitor.join(server, "a");
    const readiness = async () => (await server.sendRequest("GET", "readyz")).status;
    assert.equal(await readiness(), 200);

    // Short freezes make ticks late on any machine.
    let isFrozen = false;
    const freezer = setInterval(() => {
      isFrozen = !isFrozen;
      process.kill(server.pid, isFrozen ? "SIGSTOP" : "SIGCONT");
    }, 50);
    await waitUntil(async () => (await readiness()) === 503).finally(() => clearInterval(freezer));
    process.kill(server.pid, "SIGCONT");

    const late = await TestClient.connect(server, "rooms/a/ws");
    assert.equal(await late.closed, 1013);
    assert.match(late.messages[0].message, /overloaded/);
    for (const [method, path] of [["GET", "rooms/a/stream.mjpg"], ["POST", "api/rooms"], ["POST", "api/rooms/a/replays"]]) {
      const { status, headers } = await server.sendRequest(method, path);
      assert.deepEqual([status, headers.get("retry-after")], [503, "5"], path);
    }
    assert.equal((await server.sendRequest("GET", "healthz")).status, 200);
    assert.equal((await fetchMetrics(server)).pond_ready, 0);
    await inside.assertNoMissedFrames();
    assert.equal(inside.resyncs, 0);

    await inside.client.close();
    await waitUntil(() => server.output().includes("no longer overloaded"));
    await TestClient.join(server, "a");
    await server.stop();
  });
});

describe("a restart under 500 clients", () => {
  it("costs the first one back no tick while all the others return at once", async () => {
    // Bare sockets, since 500 decoders would hold up the witness, which shares their thread.
    const crowdOf = (server) => runConcurrently(500, () => connectRawViewer(server, "a", "?width=64&height=48"));
    const before = await startServer({ flags: ["--max-load", "1"] });
    const crowd = await crowdOf(before);
    crowd.forEach((socket) => socket.resume().once("end", () => socket.end()));
    const after = await before.restart();

    const first = await FrameMonitor.join(after, "a");
    const returned = await crowdOf(after);
    await waitUntil(async () => (await fetchMetrics(after)).pond_viewers === 501);
    await first.assertNoMissedFrames();
    assert.equal(first.resyncs, 0);
    assert.ok((await fetchMetrics(after)).pond_key_frames_total < 50, "joiners share key frames");
    returned.forEach((socket) => socket.destroy());
    await after.stop();
  });
});

describe("SIGTERM", () => {
  it("answers exactly the commands that are in the log, and leaves a log that verifies", async () => {
    const server = await startServer({ flags: ["--threads", "2"] });
    const clients = await runConcurrently(4, () => TestClient.join(server, "a"));
    // The pong shows that all before it have been read.
    const burst = (client) => runConcurrently(200, () => client.sendRequest(SPLASH));
    const read = clients.map(burst);
    await Promise.all(clients.map((client) => client.sendRequest({ type: "ping" })));
    const racing = clients.map(burst);
    await server.stop();

    assert.ok((await Promise.all(read)).flat().every((answer) => answer?.type === "ack"));
    const acknowledged = (await Promise.all([...read, ...racing])).flat().filter(Boolean);
    const logged = (await verifyLog(readFileSync(join(server.data, "rooms/a/log.jsonl")))).filter(({ type }) => type === "splash");
    assert.deepEqual(logged.map(({ tick }) => tick), acknowledged.map(({ tick }) => tick).sort((a, b) => a - b));
    for (const client of clients) assert.equal(await client.closed, 1001);
  });

  it("does not wait for ever on a client that reads nothing", async () => {
    const server = await startServer();
    const client = await TestClient.join(server, "a");
    client.socket.pause();
    assert.equal(await server.stop(), 0);
    client.socket.terminate();
    assert.match(server.output(), /msg="stopping"/);
  });
});
