import assert from "node:assert/strict";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { connect } from "node:net";
import { join } from "node:path";
import { buffer } from "node:stream/consumers";
import { after, afterEach, before, beforeEach, describe, it } from "node:test";
import { TestClient } from "../support/client.js";
import { runPond, verifyLog } from "../support/subprocess.js";
import { RedisServer } from "../support/redis.js";
import { createTempDirectory, startServer } from "../support/server.js";
import { waitUntil } from "../support/wait-until.js";

const SPLASH = { type: "splash", x: 10, y: 10 };
const WALL = { screens: [{ name: "A1", x: 0, y: 0, width: 16, height: 9 }] };

describe("three servers on one Redis", () => {
  let redis, a, b, c;
  before(async () => {
    redis = await RedisServer.start();
    [a, b, c] = await Promise.all([1, 2, 3].map(() => startServer({ flags: ["--redis", redis.url(), "--threads", "2"] })));
  });
  after(async () => {
    await Promise.all([a, b, c].map((server) => server?.stop()));
    await redis.kill();
  });

  const create = async (server, rules) => (await server.sendRequest("POST", "api/rooms", { body: { width: 64, height: 48, ...rules } })).body;
  const sentBy = async (server) => Number(/^pond_key_frames_total (\S+)/m.exec((await server.sendRequest("GET", "metrics")).body)[1]);

  it("shows everyone the same water, which one server runs and encodes", async () => {
    const clients = [];
    for (const server of [a, b, b, b, c]) clients.push(await TestClient.join(server, "shared"));
    clients.push(await TestClient.join(c, "shared", { query: "frames=whole" }));
    await clients[1].applyCommand({ type: "island", x: 30, y: 30 });
    await clients[4].applyCommand(SPLASH);
    await clients[0].applyCommand({ type: "pause", on: true });
    const tick = await clients[2].applyCommand({ ...SPLASH, x: 50 });
    await waitUntil(() => clients.every(({ picture }) => picture?.tick >= tick));
    for (const client of clients) {
      assert.equal((await client.waitForMessage("settings", ({ paused }) => paused)).look, "lagoon");
      assert.equal(client.picture.mask[30 * 64 + 30], 1);
    }
    assert.deepEqual(clients[3].picture.shade, clients[0].picture.shade);
    assert.deepEqual([await sentBy(b), await sentBy(c)], [0, 0]);
    // One channel from each server, however many clients it has.
    const { connections, rooms } = await a.getStatus();
    assert.equal(rooms[0].connections, 6);
    assert.ok(connections <= 1 + 3 + 2, `${connections} connections`);
  });

  it("keeps roles on every server, and applies changes at once", async () => {
    const { name, keys } = await create(a, { visibility: "private" });
    assert.equal((await b.sendRequest("POST", "api/rooms", { body: { name } })).status, 409);
    assert.equal((await b.sendRequest("GET", `rooms/${name}/log`)).status, 403);
    assert.equal(await (await TestClient.connect(b, `rooms/${name}/ws`)).closed, 1008);

    const viewer = await TestClient.join(b, name, { key: keys.view });
    assert.equal((await viewer.sendRequest(SPLASH)).code, "forbidden");
    const rude = await TestClient.join(b, name, { key: keys.play, visitor: "rude" });
    await c.sendRequest("DELETE", `api/rooms/${name}/people/${(await rude.waitForMessage("you")).person}`, { key: keys.own });
    assert.equal(await rude.closed, 1008);

    const replaced = (await c.sendRequest("POST", `api/rooms/${name}/keys`, { key: keys.own })).body.keys;
    const owner = await TestClient.join(b, name, { key: replaced.own });
    assert.equal(await viewer.closed, 1008);
    assert.equal((await c.sendRequest("DELETE", `api/rooms/${name}`, { key: replaced.own })).status, 204);
    assert.equal(await owner.closed, 1008);
    assert.equal((await b.sendRequest("GET", `api/rooms/${name}`)).status, 404);
    assert.equal(redis.runCommand("KEYS", `*${name}*`), "");
    assert.equal((await b.sendRequest("POST", "api/rooms", { body: { name } })).status, 201);
  });

  it("lists every server's public rooms, and their people", async () => {
    await create(a, { name: "quiet", visibility: "public" });
    await create(b, { name: "thronged", visibility: "public" });
    const [one, other] = [await TestClient.join(a, "thronged"), await TestClient.join(c, "thronged")];
    one.send({ type: "introduce", name: "Heron", colour: "#ff8800" });
    one.send({ type: "pointer", x: 5, y: 6 });
    assert.deepEqual((await other.waitForMessage("pointers")).moved, [[(await one.waitForMessage("you")).person, 5, 6]]);
    await other.waitForMessage("people", ({ count, listed }) => count === 2 && listed[0]?.name === "Heron");

    const listed = async () => (await c.sendRequest("GET", "api/rooms")).body.rooms.map(({ name, connections }) => `${name} ${connections}`);
    await waitUntil(async () => (await listed()).join() === "thronged 2,quiet 0");
    assert.equal((await c.sendRequest("GET", "rooms/quiet/frame.png")).headers.get("content-type"), "image/png");
  });

  it("plays and forks a replay from any server", async () => {
    const { name } = await create(a, {});
    const body = [{ type: "island", x: 5, y: 5 }, ...Array(999).fill(SPLASH)];
    const { tick } = (await b.sendRequest("POST", `api/rooms/${name}/commands`, { body })).body;
    const { id } = (await b.sendRequest("POST", `api/rooms/${name}/replays?tick=${tick}`)).body;
    const watcher = await TestClient.connect(c, `replays/${id}/ws`);
    assert.equal((await waitUntil(() => watcher.picture)).mask[5 * 64 + 5], 1);

    const fork = (await c.sendRequest("POST", `api/replays/${id}/fork`, { body: { tick } })).body;
    const lines = await verifyLog((await b.sendRequest("GET", `rooms/${fork.name}/log`)).body);
    assert.equal(lines.filter(({ type }) => type === "splash").length, 999);
    assert.equal((await c.sendRequest("POST", `api/replays/x${id}/fork`, { body: { tick } })).status, 404);
  });

  it("runs a wall whose screens are on another server", async () => {
    const { name, keys } = await create(a, {});
    const screen = await TestClient.join(b, name, { query: "screen=A1&tile=8,8,16,16" });
    await c.sendRequest("PUT", `api/rooms/${name}/wall`, { key: keys.own, body: WALL });
    await screen.waitForMessage("wall", ({ layout }) => layout?.screens[0].name === "A1");
    screen.send({ type: "report", fps: 60, lag_ms: 3 });
    await waitUntil(async () => (await c.sendRequest("GET", `api/rooms/${name}/screens`, { key: keys.own })).body.screens[0].state === "online");

    const earlier = (await screen.sendRequest({ type: "ping" })).time;
    const tick = await screen.applyCommand(SPLASH);
    const now = (await screen.sendRequest({ type: "ping" })).time;
    const clock = screen.messages.findLast(({ type }) => type === "clock");
    const due = clock.time + ((tick - clock.tick) * 1000) / 60;
    assert.ok(due > earlier - 200 && due < now + 200, `${due} is not between ${earlier} and ${now}`);
    await waitUntil(() => screen.picture?.tick >= tick && screen.picture.view.width === 16);
  });

  it("stores the commands of a script that sends them and leaves", async () => {
    const { name } = await create(a, {});
    const script = await TestClient.join(b, name);
    await script.applyCommand({ type: "rain", on: true });
    process.kill(a.pid, "SIGSTOP"); // the owner is behind
    for (let count = 0; count < 200; count++) script.send(SPLASH);
    await script.close();
    await b.sendRequest("GET", "healthz");
    process.kill(a.pid, "SIGCONT");
    await waitUntil(async () => String((await a.sendRequest("GET", `rooms/${name}/log`)).body).match(/splash/g)?.length === 200);
  });

  it("counts a room's tiles over all servers, and tells everyone who is past the limit", async () => {
    const { name } = await create(a, { width: 512, height: 512 });
    for (const x of [0, 1, 2, 3]) await TestClient.join(a, name, { query: `tile=${x},0,500,500` });
    const late = await Promise.all(Array.from({ length: 40 }, () => TestClient.connect(b, `rooms/${name}/ws?tile=4,0,500,500`)));
    for (const client of late) assert.equal((await client.waitForMessage("error")).code, "server_full");
  });

  it("ends a connection after one request that was passed on, even if that asked for a socket", async () => {
    const { name } = await create(a, {});
    const socket = connect(b.port, "127.0.0.1");
    socket.write(`GET /api/rooms/${name} HTTP/1.1\r\nHost: localhost\r\nConnection: upgrade\r\nUpgrade: websocket\r\n\r\n`);
    const [answer] = await once(socket, "data");
    socket.destroy();
    assert.match(String(answer), /^HTTP\/1.1 200.*Connection: close/s);
  });

  it("takes an owner's refusal for an answer", async () => {
    const { name } = await create(a, {});
    redis.runCommand("COPY", `pond:log:${name}:0`, "pond:log:damaged:0");
    redis.runCommand("HSET", "pond:room:damaged", "length", "100", "record", "{");
    const calls = (command) => Number(new RegExp(`cmdstat_${command}:calls=(\\d+)`).exec(redis.runCommand("INFO", "commandstats"))?.[1] ?? 0);
    // Open histories poll their own rooms, so count only the claims of this one.
    redis.runCommand("CONFIG", "SET", "slowlog-max-len", 10_000);
    redis.runCommand("CONFIG", "SET", "slowlog-log-slower-than", 0);
    const countClaims = () => redis.runCommand("SLOWLOG", "GET", 10_000).match(/^claim\n.*\n.*\ndamaged$/gm)?.length ?? 0;
    assert.equal((await (await TestClient.connect(b, "rooms/damaged/ws")).waitForMessage("error")).code, "bad_log");
    const [claims, renewals] = [countClaims(), calls("pexpire")];
    assert.ok(claims > 0);
    await waitUntil(() => calls("pexpire") >= renewals + 6);
    assert.equal(countClaims(), claims);
  });

  it("gives nothing to a caller that does not know the cluster's secret", async () => {
    await create(a, { name: "secret", visibility: "private" });
    const socket = connect(a.port, "127.0.0.1");
    socket.write("GET /cluster?challenge HTTP/1.1\r\n\r\n");
    const [reply] = await once(socket, "data");
    // Its own proof, sent back, is the best that a stranger has.
    const head = JSON.stringify({ proof: JSON.parse(reply.subarray(8)).proof, purpose: { room: "secret", opening: null } });
    socket.write(Buffer.concat([Buffer.from(Uint32Array.of(head.length, 0).buffer), Buffer.from(head)]));
    assert.equal((await buffer(socket)).length, 0);
  });

  it("says why it cannot use Redis, without the password", async () => {
    const { status, stderr } = await runPond(["serve", "--port", "0", "--redis", `redis://:hunter2@127.0.0.1:${redis.port}`]);
    assert.equal(status, 1);
    assert.match(stderr, /WRONGPASS/);
    assert.doesNotMatch(stderr + a.output(), /hunter2|p@ss|p%40ss/);
  });
});

describe("a server on Redis", () => {
  let redis, server, name, keys;
  beforeEach(async () => {
    redis = await RedisServer.start();
    server = await startServer({ flags: ["--redis", redis.url(), "--threads", "1"] });
    ({ name, keys } = (await server.sendRequest("POST", "api/rooms", { body: { visibility: "private" } })).body);
  });
  afterEach(async () => {
    await server.stop();
    await redis.kill();
  });

  it("does not make a private room anew for a request that outlasts its lease", async () => {
    const body = JSON.stringify(SPLASH);
    const slow = connect(server.port, "127.0.0.1");
    slow.write(`POST /api/rooms/${name}/commands HTTP/1.1\r\nHost: localhost\r\nExpect: 100-continue\r\nContent-Length: ${body.length}\r\n\r\n`);
    await once(slow, "data");
    redis.runCommand("DEL", redis.runCommand("KEYS", "pond:server:*"));
    await waitUntil(async () => server.output().includes("joined the cluster again") && (await server.getStatus()).rooms_stored === 0);
    slow.write(body);
    const [answer] = await once(slow, "data");
    slow.destroy();
    assert.equal((await server.sendRequest("GET", `rooms/${name}/log`)).status, 403);
    assert.match(String(answer), /moving/);
  });

  it("refuses only commands while Redis is full, so that rooms can be saved and deleted", async () => {
    const player = await TestClient.join(server, name, { key: keys.own });
    await player.applyCommand(SPLASH);
    redis.runCommand("CONFIG", "SET", "maxmemory", "1");
    assert.match((await player.sendRequest(SPLASH)).message, /OOM/);
    await (await TestClient.join(server, name, { key: keys.view })).close();
    await player.close();
    const logIsWhole = async () => {
      const { status, body } = await server.sendRequest("GET", `rooms/${name}/log`, { key: keys.own });
      return status === 200 && (await verifyLog(body)).filter(({ type }) => type === "splash").length === 1;
    };
    await waitUntil(async () => (await server.getStatus()).rooms[0].connections === 0);
    await waitUntil(logIsWhole);

    server = await server.restart();
    assert.ok(await logIsWhole());
    assert.equal((await server.sendRequest("DELETE", `api/rooms/${name}`, { key: keys.own })).status, 204);
  });
});

describe("a server with no space for a room", () => {
  it("leaves it to another", async () => {
    const redis = await RedisServer.start();
    const full = await startServer({ flags: ["--redis", redis.url(), "--max-rooms", "1"] });
    const free = await startServer({ flags: ["--redis", redis.url()] });
    await TestClient.join(full, "first");
    assert.equal(await (await TestClient.connect(full, "rooms/second/ws")).closed, 1013);
    await full.sendRequest("GET", "api/rooms"); // by now Redis has had all that came before
    await TestClient.join(free, "second");
    await (await TestClient.join(full, "second")).applyCommand(SPLASH);
    await Promise.all([full.stop(), free.stop()]);
    await redis.kill();
  });
});

describe("pond move", () => {
  it("moves a room that is named twice once", async () => {
    const home = await startServer();
    await home.sendRequest("POST", "api/rooms/garden/commands", { body: SPLASH });
    await home.stop();
    const away = createTempDirectory();
    const { status } = await runPond(["move", home.data, away, "garden", "garden"]);
    assert.match(readFileSync(join(away, "rooms/garden/log.jsonl"), "utf8"), /splash/);
    assert.equal(status, 0);
  });

  it("takes rooms to Redis and back, whole", async () => {
    const redis = await RedisServer.start();
    const home = await startServer();
    const { name, keys } = (await home.sendRequest("POST", "api/rooms", { body: { width: 64, height: 48, visibility: "private" } })).body;
    const layout = (await home.sendRequest("PUT", `api/rooms/${name}/wall`, { key: keys.own, body: WALL })).body;
    await home.sendRequest("POST", `api/rooms/${name}/commands`, { key: keys.own, body: [SPLASH, { type: "rain", on: true }] });
    await home.sendRequest("POST", "api/rooms/plain/commands", { body: { type: "look", name: "paper" } });
    assert.match((await runPond(["move", home.data, redis.url()])).stderr, /another pond server is using/);
    await home.stop();
    const fileIn = (folder, file) => readFileSync(join(folder, "rooms", name, file), "utf8");
    const [log, record] = [fileIn(home.data, "log.jsonl"), fileIn(home.data, "room.json")];

    const namesake = await startServer();
    await namesake.sendRequest("POST", "api/rooms/plain/commands", { body: SPLASH });
    await namesake.stop();
    assert.equal((await runPond(["move", namesake.data, redis.url(), "plain", "--keep"])).status, 0);
    assert.match(readFileSync(join(namesake.data, "rooms/plain/log.jsonl"), "utf8"), /splash/);
    const second = await runPond(["move", home.data, redis.url()]);
    assert.equal(second.status, 1);
    assert.match(second.stderr, /plain: the destination has a room of that name/);
    assert.throws(() => fileIn(home.data, "log.jsonl"));

    const clustered = await startServer({ flags: ["--redis", redis.url()] });
    assert.equal((await clustered.sendRequest("GET", `api/rooms/${name}`)).status, 403);
    assert.deepEqual((await clustered.sendRequest("GET", `api/rooms/${name}/wall`, { key: keys.view })).body, layout);
    const back = createTempDirectory();
    assert.match((await runPond(["move", redis.url(), back, name])).stderr, /a server is using it/);
    await clustered.stop();

    assert.equal((await runPond(["move", redis.url(), back])).status, 0);
    assert.equal(fileIn(back, "room.json"), record);
    assert.ok(fileIn(back, "log.jsonl").startsWith(log));
    await verifyLog(fileIn(back, "log.jsonl"));
    assert.deepEqual([redis.runCommand("ZCARD", "pond:rooms"), redis.runCommand("GET", "pond:log_bytes")], ["0", "0"]);
    await redis.kill();
  });
});
