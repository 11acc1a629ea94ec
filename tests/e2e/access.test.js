import assert from "node:assert/strict";
import { readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, it } from "node:test";
import { TestClient } from "../support/client.js";
import { projectPath } from "../support/project.js";
import { startServer, useServer } from "../support/server.js";
import { waitUntil } from "../support/wait-until.js";

const ROLES = ["none", "view", "play", "own"];
const hasRole = (role, requiredRole) => ROLES.indexOf(role) >= ROLES.indexOf(requiredRole);

const DRAW_COMMANDS = [
  { type: "splash", x: 5, y: 5 },
  { type: "island", x: 5, y: 5 },
  { type: "mask", x: 1, y: 1, width: 2, height: 1, runs: [1, 1] },
];
const SETTINGS_COMMANDS = [
  { type: "rain", on: false },
  { type: "damping", value: 0.95 },
  { type: "pause", on: false },
  { type: "look", name: "paper" },
  { type: "reset" },
  { type: "clear" },
];

const WALL = { screens: [{ name: "A1", x: 0, y: 0, width: 16, height: 9 }] };

/** The access policy, the key presented, and the expected role. */
const ROLE_CASES = [
  [{ visibility: "private" }, undefined, "none"],
  [{ visibility: "private" }, "wrong", "none"],
  [{ visibility: "private" }, "view", "view"],
  [{ visibility: "private" }, "play", "play"],
  [{ visibility: "private" }, "own", "own"],
  [{ guests: "view" }, undefined, "view"],
  [{ guests: "view" }, "play", "play"],
  [{ visibility: "public" }, undefined, "play"],
  [{}, "wrong", "play"],
  [{}, "view", "view"],
  [{ locked: true }, undefined, "play"],
  [{ locked: true }, "own", "own"],
];

/** Every route with an `x-role` in proto/openapi.yaml. Deleting the room is sorted last. */
function listProtectedRoutes() {
  const routes = [];
  let path, method;
  for (const line of readFileSync(projectPath("proto/openapi.yaml"), "utf8").split("\n")) {
    path = /^ {2}\/(\S+):$/.exec(line)?.[1] ?? path;
    method = /^ {4}(get|put|post|patch|delete):$/.exec(line)?.[1].toUpperCase() ?? method;
    const requiredRole = /x-role: (\w+)/.exec(line)?.[1];
    if (requiredRole) routes.push({ method, path, requiredRole });
  }
  const isLast = (route) => route.method === "DELETE" && route.path.endsWith("{name}");
  return routes.sort((a, b) => isLast(a) - isLast(b));
}

const createRoom = async (server, policy) => (await server.sendRequest("POST", "api/rooms", { body: { width: 32, height: 32, ...policy } })).body;

function listFiles(directory) {
  return readdirSync(directory).flatMap((name) => {
    const path = join(directory, name);
    return statSync(path).isDirectory() ? listFiles(path) : [path];
  });
}

describe("access", () => {
  const server = useServer();

  async function getJoinError(room, options) {
    const client = await TestClient.connect(server, `rooms/${room.name}/ws`, options);
    assert.equal(await client.closed, 1008);
    assert.deepEqual([client.messages.length, client.binaryCount], [1, 0]);
    return client.messages[0].message;
  }

  for (const [policy, keyName, role] of ROLE_CASES) {
    const caseName = `${keyName ?? "no"} key under ${JSON.stringify(policy)}`;
    const getKey = (room) => room.keys[keyName] ?? keyName;

    it(`gives ${caseName} the role ${role} on every route`, async () => {
      const room = await createRoom(server, policy);
      await server.sendRequest("PUT", `api/rooms/${room.name}/wall`, { key: room.keys.own, body: WALL });
      const routes = listProtectedRoutes();
      assert.ok(routes.length >= 10);
      for (const { method, path, requiredRole } of routes) {
        const guest = path.includes("{person}") && (await TestClient.join(server, room.name, { key: room.keys.view }));
        const requestPath = path.replace("{name}", room.name).replace("{person}", guest && (await guest.waitForMessage("you")).person);
        const response = await fetch(server.url + requestPath, {
          method,
          headers: keyName ? { authorization: `Bearer ${getKey(room)}` } : {},
          body: JSON.stringify(method === "PUT" ? WALL : path.endsWith("commands") ? DRAW_COMMANDS[0] : undefined),
        });
        assert.equal(response.ok || response.status, hasRole(role, requiredRole) || 403, `${method} ${path}`);
        if (response.ok && path.endsWith("keys")) room.keys = (await response.json()).keys;
        else await response.body?.cancel();
      }
    });

    it(`gives ${caseName} the role ${role} for every command`, async () => {
      const room = await createRoom(server, policy);
      if (role === "none") return assert.match(await getJoinError(room, { key: getKey(room) }), /private|not valid/);
      const client = await TestClient.join(server, room.name, { key: getKey(room) });
      assert.equal((await client.waitForMessage("you")).role, role);
      for (const command of [...DRAW_COMMANDS, ...SETTINGS_COMMANDS]) {
        const isAllowed = hasRole(role, policy.locked && SETTINGS_COMMANDS.includes(command) ? "own" : "play");
        assert.equal((await client.sendRequest(command)).code, isAllowed ? undefined : "forbidden", command.type);
        const response = await server.sendRequest("POST", `api/rooms/${room.name}/commands`, { body: command, key: getKey(room) });
        assert.equal(response.status, isAllowed ? 200 : 403, command.type);
      }
    });
  }

  it("returns 403 on every owner route of a room that a join created", async () => {
    assert.equal((await (await TestClient.join(server, "open")).waitForMessage("you")).role, "play");
    for (const { method, path } of listProtectedRoutes().filter(({ requiredRole }) => requiredRole === "own")) {
      const requestPath = path.replace("{name}", "open").replace("{person}", 1);
      const { status, body } = await server.sendRequest(method, requestPath, { body: method === "PUT" ? WALL : undefined });
      assert.deepEqual([status, body.message], [403, "this room has no owner, since it was created by a visit"]);
    }
  });

  it("returns the caller's key and the keys derived from it, and no others", async () => {
    const { name, keys } = await createRoom(server, {});
    const getVisibleKeys = async (key) => (await server.sendRequest("GET", `api/rooms/${name}`, { key })).body.keys;
    assert.deepEqual(await getVisibleKeys(keys.own), keys);
    assert.deepEqual(await getVisibleKeys(keys.play), { play: keys.play, view: keys.view });
    assert.deepEqual(await getVisibleKeys(keys.view), { view: keys.view });
    assert.equal(await getVisibleKeys("wrong"), undefined);
  });

  it("accepts the key query parameter for frame.png, but not for DELETE", async () => {
    const { name, keys } = await createRoom(server, { visibility: "private" });
    assert.equal((await server.sendRequest("GET", `rooms/${name}/frame.png?key=${keys.view}`)).status, 200);
    assert.equal((await server.sendRequest("DELETE", `api/rooms/${name}?key=${keys.own}`)).status, 403);
  });

  it("applies a policy change immediately to sockets, streams and replays", async () => {
    const room = await createRoom(server, {});
    const patchPolicy = (body) => server.sendRequest("PATCH", `api/rooms/${room.name}`, { key: room.keys.own, body });
    const guest = await TestClient.join(server, room.name);
    const stream = await fetch(`${server.url}rooms/${room.name}/stream.mjpg`);
    const { id } = (await server.sendRequest("POST", `api/rooms/${room.name}/replays`)).body;
    const replayViewer = await TestClient.connect(server, `replays/${id}/ws`);

    await patchPolicy({ guests: "view" });
    await guest.waitForMessage("you", ({ role }) => role === "view");
    assert.equal((await guest.sendRequest(DRAW_COMMANDS[0])).code, "forbidden");

    await patchPolicy({ visibility: "private" });
    assert.deepEqual([await guest.closed, await replayViewer.closed], [1008, 1008]);
    await stream.arrayBuffer();
    assert.equal((await server.sendRequest("POST", `api/replays/${id}/fork`, { body: { tick: 0 } })).status, 404);
  });

  it("disconnects and rejects the old keys after key replacement", async () => {
    const room = await createRoom(server, { visibility: "private" });
    const player = await TestClient.join(server, room.name, { key: room.keys.play });
    const { keys } = (await server.sendRequest("POST", `api/rooms/${room.name}/keys`, { key: room.keys.own })).body;
    assert.equal(await player.closed, 1008);
    for (const key of [room.keys.play, room.keys.view]) assert.match(await getJoinError(room, { key }), /replaced/);
    await TestClient.join(server, room.name, { key: keys.play });
    assert.match(await getJoinError(room, { key: room.keys.own }), /replaced/);
  });

  it("closes all sockets of a banned visitor with 1008, and rejects its next join", async () => {
    const room = await createRoom(server, {});
    const [tab, secondTab, other] = await Promise.all(
      ["banned", "banned", "other"].map((visitor) => TestClient.join(server, room.name, { visitor })),
    );
    const banPerson = (person) => server.sendRequest("DELETE", `api/rooms/${room.name}/people/${person}`, { key: room.keys.own });
    assert.equal((await banPerson((await tab.waitForMessage("you")).person)).status, 204);
    assert.deepEqual([await tab.closed, await secondTab.closed], [1008, 1008]);
    assert.match(await getJoinError(room, { visitor: "banned", key: room.keys.play }), /removed you/);
    await other.applyCommand(DRAW_COMMANDS[0]);
    assert.equal((await banPerson("nobody")).status, 404);
  });

  it("keeps keys after SIGKILL, and writes no key, visitor token or name to disk or output", async () => {
    let crashServer = await startServer();
    const { name, keys } = await createRoom(crashServer, { visibility: "private" });
    const client = await TestClient.join(crashServer, name, { key: keys.play, visitor: "visitor-secret" });
    client.send({ type: "introduce", name: "Heron", colour: "#000000" });
    await client.applyCommand(DRAW_COMMANDS[0]);
    await crashServer.sendRequest("DELETE", `api/rooms/${name}/people/${(await client.waitForMessage("you")).person}`, { key: keys.own });
    await crashServer.sendRequest("GET", `rooms/${name}/frame.png?key=${keys.view}`);

    const allOutput = [crashServer.output(), ...listFiles(crashServer.data).map((file) => readFileSync(file, "latin1"))].join("\n");
    for (const secret of [...Object.values(keys), "visitor-secret", "Heron"]) assert.ok(!allOutput.includes(secret), secret);

    crashServer = await crashServer.restart("SIGKILL");
    const getRoom = (key) => waitUntil(() => crashServer.sendRequest("GET", `api/rooms/${name}`, { key }).catch(() => undefined));
    assert.equal((await getRoom()).status, 403);
    assert.equal((await getRoom(keys.own)).body.role, "own");

    writeFileSync(join(crashServer.data, "rooms", name, "room.json"), "{");
    crashServer = await crashServer.restart();
    assert.match((await getRoom()).body.message, /room.json/);
    await crashServer.stop();
  });
});
