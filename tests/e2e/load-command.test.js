import assert from "node:assert/strict";
import { once } from "node:events";
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { createServer, request } from "node:http";
import { join } from "node:path";
import { describe, test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import WebSocket, { WebSocketServer } from "ws";
import { runPond, spawnProcess } from "../support/subprocess.js";
import { POND_BINARY } from "../support/project.js";
import { createTempDirectory, startServer } from "../support/server.js";
import { startTlsProxy } from "../support/tls.js";
import { waitUntil } from "../support/wait-until.js";

const SMALL = "--width 64 --height 48";
const TOKEN = "a-token-for-this-test-alone";

/** Starts a load test. `report` resolves to its JSON, with its exit status. */
function startLoad(url, flags, { wrapper = [], ...options } = {}) {
  const [program, ...args] = [...wrapper, POND_BINARY, "load", url, "--json", ...flags.split(" ")];
  const { child, ended } = spawnProcess(program, args, options);
  const report = ended.then(({ status, stdout, stderr }) => {
    assert.ok(stdout.length > 0, stderr);
    return { status, ...JSON.parse(stdout) };
  });
  return { child, report };
}

const runLoad = (...args) => startLoad(...args).report;
const listRooms = (server) => readdirSync(join(server.data, "rooms"));
const getErrorKinds = (report) => Object.keys(report.errors_by_kind);

async function countConnections(server) {
  const responses = await Promise.all(listRooms(server).map((room) => server.sendRequest("GET", `api/rooms/${room}`)));
  return responses.reduce((sum, { body }) => sum + (body.connections ?? 0), 0);
}

/** Waits until a bot has connected and the first room has advanced by 30 ticks. */
async function waitForSteadyLoad(server) {
  const getTick = async () => (await server.sendRequest("GET", `api/rooms/${listRooms(server)[0]}`)).body.water?.tick;
  await waitUntil(async () => (await countConnections(server)) > 0);
  const firstTick = await getTick();
  await waitUntil(async () => (await getTick()) > firstTick + 30);
}

/**
 * Starts a proxy for `server` under `/a/b/`. It drops the nth binary message of a socket unless `shouldForward(n)`.
 * `roomPath` overrides the room that every socket joins.
 */
async function startFaultyProxy(t, server, { shouldForward = () => true, roomPath } = {}) {
  const toUpstreamUrl = (url) => server.url + url.slice("/a/b/".length);
  const proxy = createServer((incoming, response) => {
    const [method, headers] = [incoming.method, { ...incoming.headers, "x-forwarded-for": "127.0.0.1" }];
    const forwardResponse = (upstream) => upstream.pipe(response.writeHead(upstream.statusCode, upstream.headers));
    incoming.pipe(request(toUpstreamUrl(incoming.url), { method, headers }, forwardResponse));
  });
  new WebSocketServer({ server: proxy }).on("connection", (downstream, { url }) => {
    const upstream = new WebSocket(roomPath ? server.url + roomPath : toUpstreamUrl(url));
    let count = 0;
    upstream.on("message", (data, binary) => (!binary || shouldForward(++count)) && downstream.send(data, { binary }));
    downstream.on("message", (data) => upstream.send(String(data)));
    downstream.on("close", () => upstream.terminate());
    for (const socket of [upstream, downstream]) socket.on("error", () => {}); // "close" follows
  });
  await once(proxy.listen(0, "127.0.0.1"), "listening");
  t.after(() => proxy.close());
  return `http://127.0.0.1:${proxy.address().port}/a/b`;
}

/** Each test has its own server, since most of their time is spent waiting. */
function testWithServer(name, body, flags = []) {
  test(name, async (t) => {
    const server = await startServer({ flags });
    t.after(() => server.stop());
    await body(server, t);
  });
}

describe("pond load", { concurrency: 4 }, () => {
  testWithServer("measures a healthy server, checks its pictures and removes its rooms", async (server) => {
    const htmlPath = join(createTempDirectory(), "report.html");
    const report = await runLoad(server.url, `--rooms 3 --viewers 4 --players 2 --seconds 2 --threads 2 ${SMALL} --html ${htmlPath}`);
    assert.deepEqual([report.status, report.errors_by_kind, report.connected_at_end], [0, {}, 18]);
    for (const { p50, p95, p99, max } of [report.latency_ms, report.frame_gap_ms, report.join_ms]) {
      assert.ok(0 < p50 && p50 <= p95 && p95 <= p99 && p99 <= max);
    }
    assert.equal(report.join_ms.samples, 18);
    assert.ok(report.latency_ms.samples > 2 * report.commands, "viewers also record latency samples");
    // The number of ticks depends on the machine's speed. Each is a frame for 6 bots, one of which checks it.
    assert.ok(report.frames > 3 * report.server_ticks.all && report.bytes > report.frames);
    assert.ok(report.server_ticks.all > 0 && report.server_ticks.late <= report.server_ticks.all);
    assert.equal(report.sample.checked_bots, 3);
    assert.ok(report.sample.checked_frames > report.server_ticks.all / 2);
    assert.deepEqual(listRooms(server), []);

    const html = readFileSync(htmlPath, "utf8");
    assert.equal(html.match(/<svg/g).length, 4);
    assert.doesNotMatch(html, /src=|href=|url\(|nan|inf\b/);
  });

  testWithServer("exits with 1 and names the threshold if --max-p50 is exceeded", async (server) => {
    const { status, stdout } = await runPond(["load", server.url, "--seconds", "1", "--max-p50", "0.001", "--max-p99", "1e6"]);
    assert.equal(status, 1);
    assert.match(String(stdout), /splash latency( +[\d.]+){5}\n[^]*\nFailed: latency p50 in ms is [\d.]+, above 0.001.\n$/);
  });

  testWithServer("works over TLS, and under a path prefix", async (server, t) => {
    const { port, clientOptions } = await startTlsProxy(t, server, "IP:127.0.0.1");
    for (const url of [`https://127.0.0.1:${port}`, await startFaultyProxy(t, server)]) {
      const report = await runLoad(url, `--viewers 2 --players 0 --rain 30 --seconds 0.5 ${SMALL}`, clientOptions);
      assert.deepEqual([report.status, report.latency_ms.p99, report.sample.checked_bots], [0, null, 1]);
    }
  });

  testWithServer(
    "through a proxy, late ticks are known only with the operator's token",
    async (server, t) => {
      const url = await startFaultyProxy(t, server);
      const flags = `--viewers 1 --seconds 0.5 --max-late-ticks 100 ${SMALL}`;
      assert.deepEqual((await runLoad(url, flags)).misses, ["the percentage of late ticks could not be measured"]);
      assert.deepEqual((await runLoad(url, `${flags} --token ${TOKEN}`)).misses, []);
    },
    ["--operator-token", TOKEN],
  );

  testWithServer("slow, stalled and reconnecting viewers cause no errors", async (server) => {
    const report = await runLoad(server.url, `--viewers 20 --slow 20 --stalled 20 --reconnecting 50 --seconds 5.5 ${SMALL}`);
    assert.deepEqual([report.status, report.errors_by_kind], [0, {}]);
    assert.ok(report.join_ms.samples >= 22 + 5);
  });

  testWithServer("players replay --log, through pauses and splashes that hit land", async (server) => {
    const log = join(createTempDirectory(), "log.jsonl");
    const lines = [
      { format: "pond-log", version: 1, width: 40, height: 30, look: "paper" },
      { tick: 0, type: "island", x: 9, y: 9, radius: 8 },
      { tick: 5, type: "splash", x: 9, y: 9 },
      { tick: 10, type: "splash", x: 30, y: 20 },
      { tick: 15, type: "look", name: "retro" },
      { tick: 20, type: "pause", on: true },
      { tick: 25, type: "splash", x: 9, y: 9 },
      { tick: 600, type: "end" },
    ];
    writeFileSync(log, lines.map((line) => JSON.stringify(line)).join("\n"));
    const report = await runLoad(server.url, `--viewers 1 --players 2 --seconds 2 --log ${log}`);
    assert.deepEqual([report.status, report.errors_by_kind, report.commands, report.plan.width], [0, {}, 6, 40]);
  });

  testWithServer("a server stall of 2 s raises p95 latency above 1000 ms", async (server) => {
    const { child, report } = startLoad(server.url, `--viewers 2 --players 4 --rate 20 --seconds 600 ${SMALL}`);
    await waitForSteadyLoad(server);
    process.kill(server.pid, "SIGSTOP");
    await sleep(2000);
    process.kill(server.pid, "SIGCONT");
    await waitForSteadyLoad(server);
    child.kill("SIGINT");
    const { latency_ms, frame_gap_ms, errors } = await report;
    assert.ok(latency_ms.p95 > 1000 && latency_ms.max > 1800 && frame_gap_ms.max > 1800, JSON.stringify(latency_ms));
    assert.equal(errors, 0);
  });

  testWithServer("reports a generator that is starved of CPU as the bottleneck", async (server) => {
    const { child, report } = startLoad(server.url, `--seconds 600 ${SMALL}`);
    await waitForSteadyLoad(server);
    for (let i = 0; i < 5; i++) {
      child.kill("SIGSTOP");
      await sleep(150);
      child.kill("SIGCONT");
      await sleep(20);
    }
    child.kill("SIGINT");
    const { generator, limits } = await report;
    assert.ok(generator.bottleneck && generator.lag_ms.max > 100);
    assert.match(limits.join(), /the load generator was the bottleneck/);
  });

  for (const [name, fault, expected] of [
    ["no frames", { shouldForward: () => false }, "no_frames"],
    ["frames that stop", { shouldForward: (count) => count < 10 }, "no_frames"],
    ["a missing frame", { shouldForward: (count) => count !== 10 }, "bad_frame"],
    ["another room's frames", { roomPath: "rooms/other/ws?width=64&height=48" }, "wrong_picture"],
  ]) {
    testWithServer(`${name}: the run fails`, async (server, t) => {
      const report = await runLoad(await startFaultyProxy(t, server, fault), `--viewers 2 --players 1 --seconds 1.5 ${SMALL}`);
      assert.equal(report.status, 1);
      assert.ok(getErrorKinds(report).includes(expected), getErrorKinds(report).join());
    });
  }

  testWithServer(
    "reports reaching --max-rooms or its own open-file limit",
    async (server) => {
      const capped = await runLoad(server.url, `--rooms 3 --viewers 1 --players 1 --seconds 0.5 ${SMALL}`);
      assert.equal(capped.status, 1);
      assert.match(capped.limits.join(), /the server rejected some of the load: .*at most 2 rooms/);

      const wrapper = ["prlimit", "--nofile=64"];
      assert.match((await runLoad(server.url, "--viewers 100", { wrapper })).limits[0], /open files but may have 64/);
      assert.deepEqual(listRooms(server), []);
    },
    ["--max-rooms", "2"],
  );

  testWithServer(
    "--search rooms finds 5 against --max-rooms 5",
    async (server) => {
      const { status, search, plan } = await runLoad(server.url, `--search rooms --viewers 1 --players 0 --seconds 0.2 ${SMALL}`);
      assert.deepEqual([status, search.most, plan.rooms], [0, 5, 5]);
      assert.deepEqual(search.trials.map((trial) => trial.plan.rooms), [1, 2, 4, 8, 6, 5]);
    },
    ["--max-rooms", "5"],
  );

  for (const signal of ["SIGINT", "SIGHUP"]) {
    testWithServer(`${signal} prints a partial report, and deletes the rooms`, async (server) => {
      const { child, report } = startLoad(server.url, `--rooms 3 --seconds 600 ${SMALL}`);
      await waitForSteadyLoad(server);
      child.kill(signal);
      const { status, misses, frames } = await report;
      assert.deepEqual([status, misses, listRooms(server)], [1, ["the run was interrupted"], []]);
      assert.ok(frames > 0);
    });
  }

  test("exits with 2 for invalid flags, and with 1 if the connection is refused", async () => {
    const stoppedServer = await startServer();
    await stoppedServer.stop();
    const cases = [
      [[stoppedServer.url], 1, /cannot connect to .*: Connection refused/],
      [[`${stoppedServer.url}rooms/a`], 2, /give the server's/],
      [[stoppedServer.url, "--seconds", "nan"], 2, /--seconds: must be from 0.1 to 86400/],
      [[stoppedServer.url, "--viewers", "0", "--players", "0"], 2, /there must be 1 to/],
      [[stoppedServer.url, "--slow", "60", "--stalled", "60"], 2, /more than 100 percent/],
    ];
    for (const [args, expected, message] of cases) {
      const { status, stderr } = await runPond(["load", ...args]);
      assert.match(stderr, message);
      assert.equal(status, expected);
    }
  });
});

test("all 500 bots reconnect and get valid frames after the server is killed and restarted", async () => {
  let server = await startServer();
  const { child, report } = startLoad(server.url, `--rooms 2 --viewers 250 --players 0 --rain 15 --seconds 600 ${SMALL}`);
  await waitUntil(async () => (await countConnections(server)) >= 500);
  await waitForSteadyLoad(server);
  server = await server.restart("SIGKILL");
  await waitUntil(async () => (await countConnections(server)) >= 500);
  await waitForSteadyLoad(server);
  child.kill("SIGINT");

  const { connected_at_end, errors_by_kind } = await report;
  assert.equal(connected_at_end, 500);
  assert.ok(errors_by_kind.dropped.count > 400 && !errors_by_kind.bad_frame);
  await server.stop();
});
