import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { describe, test } from "node:test";
import { TestClient } from "../support/client.js";
import { renderLogFrames, runAndGetStdout, parsePgmFrames, runPond, spawnProcess, getMaxDifference } from "../support/subprocess.js";
import { POND_BINARY, projectPath } from "../support/project.js";
import { startServer, useServer } from "../support/server.js";
import { startTlsProxy } from "../support/tls.js";
import { waitUntil } from "../support/wait-until.js";

const SMALL = "width=64&height=48&look=paper";

/** Spawns `pond watch --pgm`, and resolves once it has written a frame. */
async function startWatch(url, ...flags) {
  const watcher = spawnProcess(POND_BINARY, ["watch", url, "--pgm", ...flags]);
  watcher.getFrames = () => parsePgmFrames(watcher.output());
  await waitUntil(() => watcher.getFrames().length > 0);
  return watcher;
}

const runShortWatch = (url, flags = [], options = {}) => runPond(["watch", url, "--seconds", "0.01", ...flags], options);

describe("pond watch", () => {
  const server = useServer({ flags: ["--replay", `show=${projectPath("tests/scenes/tap.jsonl")}`] });

  test("writes over 120 frames within 1 level of the log, until SIGINT", async () => {
    const watcher = await startWatch(`${server.url}rooms/live?${SMALL}`);
    const player = await TestClient.join(server, "live");
    await player.applyCommand({ type: "island", x: 10, y: 10, from: [30, 20] });
    await player.applyCommand({ type: "rain", on: true, rate: 60 });
    await waitUntil(() => watcher.getFrames().length > 120);
    watcher.child.kill("SIGINT");
    const { status, stderr } = await watcher.ended;
    assert.equal(status, 0);
    assert.match(stderr, new RegExp(`^${watcher.getFrames().length} frames of 64x48 in .*\n\\d+ bytes .* 1 key, `));

    const expected = await renderLogFrames((await server.sendRequest("GET", "rooms/live/log")).body);
    await player.close();
    assert.ok(new Set(watcher.getFrames().at(-1).shade).size > 20, "the last frame has at most 20 distinct levels");
    for (const { tick, shade } of watcher.getFrames()) assert.ok(getMaxDifference(shade, expected[tick].shade) <= 1, `tick ${tick}`);
  });

  test("--tile writes that rectangle within 2 levels of the exact picture", async () => {
    const watcher = await startWatch(`${server.url}replays/show`, "--tile", "230,120,40,30");
    await waitUntil(() => watcher.getFrames().some(({ shade }) => new Set(shade).size > 5));
    watcher.child.kill("SIGINT");
    await watcher.ended;
    const { tick, width, height, shade } = watcher.getFrames().at(-1);
    const log = readFileSync(projectPath("tests/scenes/tap.jsonl"));
    const [fullFrame] = parsePgmFrames(await runAndGetStdout(POND_BINARY, ["replay", "-", "--pgm", "--at", String(tick)], { input: log }));
    const expected = Array.from({ length: 40 * 30 }, (_, i) => fullFrame.shade[(120 + Math.floor(i / 40)) * 480 + 230 + (i % 40)]);
    assert.deepEqual([width, height], [40, 30]);
    assert.ok(getMaxDifference(shade, expected) <= 2);
  });

  test("accepts a WebSocket URL or a replay's page URL, and stops after --seconds", async () => {
    for (const url of [`ws://127.0.0.1:${server.port}/rooms/calm/ws?${SMALL}&frames=whole`, `${server.url}replays/show/`]) {
      const { status, stdout, stderr } = await runShortWatch(url);
      assert.deepEqual([status, stderr], [0, ""]);
      assert.match(String(stdout), /frames? /);
    }
  });

  test("joins a private room with a key from the URL fragment, --key or POND_KEY", async () => {
    const { body } = await server.sendRequest("POST", "api/rooms", { body: { name: "shut", visibility: "private" } });
    const url = `${server.url}rooms/shut`;
    const rejected = await runShortWatch(url);
    assert.equal(rejected.status, 1);
    assert.match(rejected.stderr, /^pond: this room is private/);
    assert.equal((await runShortWatch(`${url}#key=${body.keys.view}`)).status, 0);
    assert.equal((await runShortWatch(url, ["--key", body.keys.view])).status, 0);
    assert.equal((await runShortWatch(url, [], { env: { POND_KEY: body.keys.view } })).status, 0);
  });

  test("checks a wss server's certificate and name", async (t) => {
    const validProxy = await startTlsProxy(t, server, "DNS:localhost,IP:127.0.0.1");
    const mismatchedProxy = await startTlsProxy(t, server, "DNS:pond.invalid");
    for (const host of ["127.0.0.1", "localhost"]) {
      const getUrl = ({ port }) => `https://${host}:${port}/rooms/tls?${SMALL}`;
      assert.equal((await runShortWatch(getUrl(validProxy), [], validProxy.clientOptions)).stderr, "");
      assert.match((await runShortWatch(getUrl(validProxy))).stderr, /certificate is not trusted: self.signed/);
      assert.match((await runShortWatch(getUrl(mismatchedProxy), [], mismatchedProxy.clientOptions)).stderr, /not trusted: .* mismatch/);
    }
  });

  test("exits with 1 for a server or TLS error and 2 for invalid flags, and prints the cause", async () => {
    const cases = [
      [[`${server.url}rooms/a?width=5`], 1, /width must be an integer from 16 to 4096, got 5/],
      [[`${server.url}rooms/a.b`], 1, /a room's name must be/],
      [[`${server.url}replays/none`], 1, /no such replay/],
      [[`https://127.0.0.1:${server.port}/rooms/a`], 1, /cannot connect to 127\.0\.0\.1:\d+: TLS failed/],
      [[server.url], 2, /names no room or replay/],
      [[`${server.url}rooms/a`, "--seconds", "-1"], 2, /--seconds/],
      [[`${server.url}rooms/a`, "--key", "a\r\nb: c"], 2, /a key must be printable ASCII without spaces/],
    ];
    for (const [args, expected, message] of cases) {
      const { status, stderr } = await runPond(["watch", ...args]);
      assert.match(stderr, message);
      assert.equal(status, expected, stderr);
    }
  });

  test("exits with 0 when stdout is closed", async () => {
    const watcher = await startWatch(`${server.url}replays/show`);
    watcher.child.stdout.destroy();
    assert.equal((await watcher.ended).status, 0);
  });

  test("exits with 1 when the server stops, is killed or refuses the connection", async () => {
    for (const [signal, message] of [
      ["SIGTERM", /\npond: the server is stopping\n$/],
      ["SIGKILL", /\npond: the connection was lost/],
    ]) {
      const stoppedServer = await startServer();
      const watcher = await startWatch(`${stoppedServer.url}rooms/a?${SMALL}`);
      await stoppedServer.stop(signal);
      const { status, stderr } = await watcher.ended;
      assert.match(stderr, message);
      assert.equal(status, 1);
      assert.match((await runShortWatch(`${stoppedServer.url}rooms/a`)).stderr, /cannot connect to .*: Connection refused/);
    }
  });
});
