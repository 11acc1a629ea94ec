import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, it } from "node:test";
import { TestClient } from "../support/client.js";
import { POND_BINARY, projectPath } from "../support/project.js";
import { createTempDirectory, startServer, useServer } from "../support/server.js";
import { waitUntil } from "../support/wait-until.js";

const SMALL = { width: 64, height: 48 };
const RAINY_LOG = `{"format":"pond-log","version":1,"width":64,"height":48,"seed":5}
{"tick":0,"type":"rain","on":true,"rate":60}
{"tick":10,"type":"island","x":30,"y":20,"radius":5}
{"tick":100,"type":"pause","on":true}
{"tick":200,"type":"clear"}
{"tick":300,"type":"end"}
`;

const runVerify = (log) => execFileSync(POND_BINARY, ["replay", "-", "--verify"], { input: log, encoding: "utf8" });

describe("the HTTP API", () => {
  const server = useServer();
  const post = (path, body, key) => server.sendRequest("POST", path, { body, key });

  it("creates a missing room for a posted splash, and logs the splash", async () => {
    const { status, body } = await post("api/rooms/fresh/commands", '{"type":"splash","x":240,"y":135}');
    assert.equal(status, 200);
    const log = (await server.sendRequest("GET", "rooms/fresh/log")).body;
    assert.ok(log.includes(`{"tick":${body.tick},"type":"splash","x":240,"y":135}\n`));
    assert.match(runVerify(log), /verified/);
  });

  it("applies a batch of 1000 commands, and nothing of a batch with an invalid command", async () => {
    const validCommands = [{ type: "damping", value: 0.95 }, { type: "look", name: "retro" }];
    const rejected = await post("api/rooms/list/commands", [...validCommands, { type: "splash", x: -1, y: 0 }]);
    assert.equal(rejected.status, 400);
    assert.match(rejected.body.message, /^command 3: x must be/);
    assert.equal((await server.sendRequest("GET", "api/rooms/list")).status, 404);

    const batch = await post("api/rooms/list/commands", [...validCommands, ...Array(998).fill({ type: "splash", x: 9, y: 9 })]);
    assert.equal(batch.status, 200);
    const { water } = (await server.sendRequest("GET", "api/rooms/list")).body;
    assert.deepEqual([water.damping, water.look], [0.95, "retro"]);
  });

  it("creates, lists, inspects and deletes rooms", async () => {
    const created = await post("api/rooms", { name: "made", ...SMALL, look: "paper", damping: 0.96 });
    assert.equal(created.status, 201);
    const key = created.body.keys.own;
    assert.equal((await post("api/rooms", { name: "made" })).status, 409);
    await post("api/rooms", { name: "busy", ...SMALL, visibility: "public" });
    await TestClient.join(server, "busy");

    const listRoomNames = async (query = "") => (await server.sendRequest("GET", `api/rooms${query}`)).body.rooms.map(({ name }) => name);
    assert.deepEqual(await listRoomNames(), ["busy"]);
    await server.sendRequest("PATCH", "api/rooms/made", { key, body: { visibility: "public" } });
    assert.deepEqual(await listRoomNames(), ["busy", "made"]);
    assert.deepEqual(await listRoomNames("?offset=1&limit=1"), ["made"]);

    const { body } = await server.sendRequest("GET", "api/rooms/made");
    assert.deepEqual([body.width, body.role, body.keys, body.water.look, body.water.damping], [64, "play", undefined, "paper", 0.96]);

    const client = await TestClient.join(server, "made");
    assert.equal((await server.sendRequest("DELETE", "api/rooms/made", { key })).status, 204);
    assert.equal(await client.closed, 1008);
    assert.equal((await client.waitForMessage("error")).code, "not_found");
    assert.deepEqual(await listRoomNames(), ["busy"]);
    assert.equal((await post("api/rooms/made/commands", { type: "reset" }, key)).status, 404);
  });

  it("generates a 16-character name, and returns 400 with the cause for invalid fields", async () => {
    assert.match((await post("api/rooms")).body.name, /^[a-z0-9]{16}$/);
    for (const [body, message] of [
      [{ name: "../x" }, /room's name/],
      [{ width: 5000 }, /^width/],
      [{ visibilty: "private" }, /"visibilty"/],
      [{ scene: "moon" }, /^scene must be one of .*harbour/],
      [{ scene: "harbour", width: 100 }, /^width must be left out/],
      ["{", /JSON/],
    ]) {
      const rejected = await post("api/rooms", body);
      assert.equal(rejected.status, 400);
      assert.match(rejected.body.message, message);
    }
  });

  it("creates a room from each scene in proto/openapi.yaml", async () => {
    const [, scenes] = /enum: \[(harbour.*)\]/.exec(readFileSync(projectPath("proto/openapi.yaml"), "utf8"));
    for (const scene of scenes.split(", ")) {
      const { body } = await post("api/rooms", { scene, look: "paper" });
      const client = await TestClient.join(server, body.name);
      await waitUntil(() => client.picture && !client.picture.still);
      assert.equal(client.hello.look, "paper");
      await client.close();
    }
  });

  it("forks an uploaded log at tick 150 into a live room with the same picture", async () => {
    const replay = (await post("api/replays?tick=150", RAINY_LOG)).body;
    assert.deepEqual(replay, { id: replay.id, ...SMALL, last_tick: 300 });
    const replayViewer = await TestClient.connect(server, `replays/${replay.id}/ws`);
    await waitUntil(() => replayViewer.picture?.tick === 150);
    assert.equal((await replayViewer.sendRequest({ type: "reset" })).code, "forbidden");

    const fork = (await post(`api/replays/${replay.id}/fork`, { tick: 150 })).body;
    const player = await TestClient.join(server, fork.name, { query: "frames=whole" });
    assert.deepEqual((await waitUntil(() => player.picture)).shade, replayViewer.picture.shade);
    assert.ok((await player.applyCommand({ type: "pause", on: false })) > 150);
    assert.match(runVerify((await server.sendRequest("GET", `rooms/${fork.name}/log`)).body), /verified/);
    assert.match((await post(`api/replays/${replay.id}/fork`, { tick: 301 })).body.message, /^tick must be/);
  });

  it("opens a room's history at a tick, and seeks in it independently of the room", async () => {
    const client = await TestClient.join(server, "past");
    const islandTick = await client.applyCommand({ type: "island", x: 5, y: 5 });
    await client.applyCommand({ type: "clear" });
    const { id } = (await post(`api/rooms/past/replays?tick=${islandTick}`)).body;
    const replayViewer = await TestClient.connect(server, `replays/${id}/ws`);
    assert.equal((await waitUntil(() => replayViewer.picture)).mask[5 * 64 + 5], 1);
    replayViewer.send({ type: "playback", tick: islandTick - 1 });
    await waitUntil(() => replayViewer.picture.mask[5 * 64 + 5] === 0);
  });

  it("returns 422 with file, line and cause for an invalid upload, and 413 for 1e14 ticks", async () => {
    const invalid = await post("api/replays?filename=mine.jsonl", RAINY_LOG.replace('"radius":5', '"radius":99'));
    assert.equal(invalid.status, 422);
    assert.match(invalid.body.message, /^mine.jsonl:3: radius must be/);
    const endless = await post("api/replays", RAINY_LOG.replace(/\{"tick":100[^]*/, '{"tick":1e14,"type":"end"}'));
    assert.equal(endless.status, 413);
    assert.match((await post("api/replays", RAINY_LOG.slice(0, -5))).body.warning, /truncated/);
    assert.match((await post("api/replays", "")).body.message, /empty/);
  });

  it("loops a --replay log, and rejects playback control", async () => {
    const file = join(createTempDirectory(), "lobby.jsonl");
    writeFileSync(file, RAINY_LOG.replace(/\{"tick":100[^]*/, '{"tick":20,"type":"end"}'));
    const replayServer = await startServer({ flags: ["--replay", file] });
    assert.match(await waitUntil(() => /replays\/\w+/.exec(replayServer.output())?.[0]), /lobby$/);
    const replayViewer = await TestClient.connect(replayServer, "replays/lobby/ws");
    for (let iteration = 0; iteration < 2; iteration++) await replayViewer.waitForMessage("playback", ({ tick, locked }) => tick === 0 && locked);
    assert.equal((await replayViewer.sendRequest({ type: "playback", playing: false })).code, "forbidden");
    await replayServer.stop();
  });
});
