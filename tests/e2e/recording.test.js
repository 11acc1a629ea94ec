import assert from "node:assert/strict";
import { cpSync, readdirSync, readFileSync, rmSync, utimesSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { TestClient } from "../support/client.js";
import { renderLogFrames, runPond, verifyLog, getMaxDifference } from "../support/subprocess.js";
import { projectPath } from "../support/project.js";
import { createTempDirectory, startServer } from "../support/server.js";
import { waitUntil } from "../support/wait-until.js";

const KEPT = projectPath("tests/logs/version-1");
const KEPT_KEYS = JSON.parse(readFileSync(join(KEPT, "keys.json")));

const splash = { type: "splash", x: 40, y: 30 };
const post = (server, room, body, key) => server.sendRequest("POST", `api/rooms/${room}/commands`, { body, key });
const logOf = async (server, room, key) => (await server.sendRequest("GET", `rooms/${room}/log`, { key })).body;
const roomsIn = (data) => readdirSync(join(data, "rooms"));

function folderWithKeptRoom(...names) {
  const data = createTempDirectory();
  for (const name of names) cpSync(KEPT, join(data, "rooms", name), { recursive: true });
  return data;
}

for (const signal of ["SIGTERM", "SIGKILL"]) {
  test(`after ${signal} a room is back with its islands, settings and water`, async () => {
    let server = await startServer();
    const before = await TestClient.join(server, "a");
    await before.applyCommand({ type: "island", x: 10, y: 10, from: [20, 30] });
    await before.applyCommand({ type: "look", name: "retro" });
    await before.applyCommand({ type: "damping", value: 0.995 });
    await before.applyCommand({ type: "rain", on: true, rate: 90, power: 0.8 });
    await waitUntil(() => before.binaryCount > 20);
    const pausedAt = await before.applyCommand({ type: "pause", on: true });

    server = await server.restart(signal);
    const after = await TestClient.join(server, "a", { query: "width=99&look=paper&frames=whole" });
    const { width, height, look, damping, paused, rain, tick } = after.hello;
    assert.deepEqual(
      { width, height, look, damping, paused, rain },
      { width: 64, height: 48, look: "retro", damping: 0.995, paused: true, rain: { on: true, rate: 90, power: 0.8 } },
    );
    assert.ok(tick >= pausedAt);
    await waitUntil(() => after.picture);
    assert.ok(after.picture.mask[10 * 64 + 10] && new Set(after.picture.shade).size > 20);
    assert.deepEqual(after.picture.mask, before.picture.mask);
    assert.ok(getMaxDifference(after.picture.shade, before.picture.shade) <= 1);

    assert.ok((await after.applyCommand({ type: "pause", on: false })) > pausedAt);
    const log = await logOf(server, "a");
    await verifyLog(log);
    assert.ok(getMaxDifference((await renderLogFrames(log))[pausedAt].shade, before.picture.shade) <= 1);
    await server.stop();
  });
}

test("a room that an earlier version recorded opens, keeps its rules and matches its hashes", async () => {
  const server = await startServer({ data: folderWithKeptRoom("kept") });
  assert.equal((await server.sendRequest("GET", "api/rooms/kept")).status, 403);
  const { body } = await server.sendRequest("GET", "api/rooms/kept", { key: KEPT_KEYS.play });
  assert.deepEqual([body.role, body.visibility, body.locked, body.water.look], ["play", "private", true, "retro"]);

  const wall = (await server.sendRequest("GET", "api/rooms/kept/wall", { key: KEPT_KEYS.view })).body;
  assert.deepEqual([wall.delay_ms, wall.screens[1].name, wall.screens[1].rotation], [120, "right", 90]);

  assert.equal((await post(server, "kept", splash, KEPT_KEYS.play)).status, 200);
  const log = await logOf(server, "kept", KEPT_KEYS.view);
  assert.ok(String(log).startsWith(readFileSync(join(KEPT, "log.jsonl"), "utf8")));
  await verifyLog(log);
  await server.stop();
});

test("checkpoints that are damaged or missing change nothing", async () => {
  const data = folderWithKeptRoom("kept");
  const download = async () => {
    const server = await startServer({ data });
    const log = await logOf(server, "kept", KEPT_KEYS.view);
    await server.stop();
    return (await verifyLog(log)).slice(-2);
  };
  const ending = await download();
  const checkpoints = readdirSync(join(data, "checkpoints"));
  assert.equal(checkpoints.length, 1);
  assert.deepEqual(await download(), ending);
  writeFileSync(join(data, "checkpoints", checkpoints[0]), "rubbish");
  assert.deepEqual(await download(), ending);
  rmSync(join(data, "checkpoints"), { recursive: true });
  assert.deepEqual(await download(), ending);
});

test("a room that was only looked at leaves nothing, and files hold no address or key", async () => {
  const server = await startServer();
  const viewer = await TestClient.join(server, "seen", { query: "damping=0.99" });
  assert.equal((await viewer.sendRequest({ type: "splash", x: -1, y: 0 })).type, "error");
  await verifyLog(await logOf(server, "seen"));
  await viewer.close();

  const { keys } = (await server.sendRequest("POST", "api/rooms", { body: { name: "owned" } })).body;
  await (await TestClient.join(server, "owned", { key: keys.own, visitor: "heron" })).applyCommand(splash);
  await server.stop();
  assert.deepEqual(roomsIn(server.data), ["owned"]);
  const folder = join(server.data, "rooms/owned");
  assert.deepEqual(readdirSync(folder), ["log.jsonl", "room.json"]);
  const stored = readdirSync(folder).map((name) => readFileSync(join(folder, name))).join();
  for (const secret of [...Object.values(keys), "heron", "127.0.0.1"]) assert.ok(!stored.includes(secret), secret);
});

test("an old room is deleted only if a retention time is set", async () => {
  const data = folderWithKeptRoom("old", "recent");
  const daysAgo = (days) => new Date(Date.now() - days * 24 * 3600 * 1000);
  utimesSync(join(data, "rooms/old/log.jsonl"), daysAgo(31), daysAgo(31));
  utimesSync(join(data, "rooms/recent/log.jsonl"), daysAgo(29), daysAgo(29));
  await (await startServer({ data })).stop();
  assert.deepEqual(roomsIn(data), ["old", "recent"]);

  const server = await startServer({ data, flags: ["--retention-days", "30"] });
  await waitUntil(() => !roomsIn(data).includes("old"));
  await server.stop();
  assert.deepEqual(roomsIn(data), ["recent"]);
});

test("at the size limit commands are refused, until a room is deleted", async () => {
  const data = folderWithKeptRoom("kept");
  const limit = readFileSync(join(KEPT, "log.jsonl")).length + 1500;
  const server = await startServer({ data, flags: ["--max-log-bytes", String(limit)] });
  const { status, body } = await waitUntil(async () => {
    const answer = await post(server, "a", splash);
    return answer.status !== 200 && answer;
  });
  assert.deepEqual([status, body.message], [507, "the server's recordings have reached their size limit"]);
  await verifyLog(await logOf(server, "a"));

  assert.equal((await server.sendRequest("DELETE", "api/rooms/kept", { key: KEPT_KEYS.own })).status, 204);
  assert.equal((await post(server, "a", splash)).status, 200);
  await server.stop();
  assert.deepEqual(roomsIn(data), ["a"]);
});

test("a second server on the same folder is refused, and the first carries on", async () => {
  const server = await startServer();
  const second = await runPond(["serve", "--port", "0", "--data", server.data]);
  assert.equal(second.status, 1);
  assert.match(second.stderr, /another pond server is using .*--data/);
  assert.equal((await post(server, "a", splash)).status, 200);
  await server.stop();
});
