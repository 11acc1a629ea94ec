import assert from "node:assert/strict";
import { cpSync, existsSync, mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { after, before, describe, it } from "node:test";
import { verifyLog } from "../support/subprocess.js";
import { projectPath } from "../support/project.js";
import {
  assertDeleted, createRoom, deleteAsOperator, downloadLog, expectJoinError, expectStatus, getRoom, openHistory, postCommand, STORES,
  useServerWithStore, writeRoomLog,
} from "../support/rooms.js";
import { createTempDirectory, startServer } from "../support/server.js";
import { waitUntil } from "../support/wait-until.js";

const VERSION_1_RECORD = readFileSync(projectPath("tests/logs/version-1/room.json"), "utf8");

/** Reads and writes the stored form of the rooms of `server`. A record of `undefined` is a missing one. */
function getStorage({ redis, data }) {
  const getPath = (name, file) => join(data, "rooms", name, file);
  if (redis) {
    return {
      readHeader: (name) => JSON.parse(redis.runCommand("GET", `pond:log:${name}:0`).split("\n")[0]),
      readRecord: (name) => redis.runCommand("HGET", `pond:room:${name}`, "record"),
      writeRecord: (name, text) => redis.runCommand(...(text === undefined ? ["HDEL", `pond:room:${name}`, "record"] : ["HSET", `pond:room:${name}`, "record", text])),
      corruptHeader: (name) => redis.runCommand("SETRANGE", `pond:log:${name}:0`, 0, "?"),
      exists: (name) => redis.runCommand("KEYS", `pond:*:${name}*`) !== "",
    };
  }
  return {
    readHeader: (name) => JSON.parse(readFileSync(getPath(name, "log.jsonl"), "utf8").split("\n")[0]),
    readRecord: (name) => readFileSync(getPath(name, "room.json"), "utf8"),
    writeRecord: (name, text) => (text === undefined ? rmSync(getPath(name, "room.json")) : writeFileSync(getPath(name, "room.json"), text)),
    corruptHeader: (name) => writeFileSync(getPath(name, "log.jsonl"), "?", { flag: "r+" }),
    exists: (name) => existsSync(getPath(name, "")),
  };
}

async function assertShut(server, name, key, expectedMessage) {
  for (const sendRequest of [downloadLog, getRoom, postCommand, openHistory]) {
    const { code, message } = await expectStatus(422, sendRequest(server, name, key));
    assert.equal(code, "bad_log");
    assert.match(message, expectedMessage);
  }
  assert.equal((await expectJoinError(server, name, { key })).code, "bad_log");
}

// A missing record is what `tar` archives if the room is deleted after it has read log.jsonl.
const DAMAGES = [
  ["a missing record", /room\.json/, (storage, name) => storage.writeRecord(name, undefined)],
  ["an empty record", /room\.json/, (storage, name) => storage.writeRecord(name, "")],
  ["a truncated record", /room\.json/, (storage, name) => storage.writeRecord(name, storage.readRecord(name).slice(0, 60))],
  ["another room's record", /room\.json/, (storage, name) => storage.writeRecord(name, storage.readRecord("open"))],
  ["a version 1 record", /room\.json/, (storage, name) => storage.writeRecord(name, VERSION_1_RECORD.replace("private", "public"))],
  ["a bad log header", /log\.jsonl:1/, (storage, name) => storage.corruptHeader(name)],
];

for (const store of STORES) {
  describe(`a room with an owner in ${store}`, () => {
    const server = useServerWithStore(store);
    const rooms = [];
    let storage;
    before(async () => {
      storage = getStorage(server);
      await createRoom(server, { name: "open" });
      await expectStatus(200, postCommand(server, "ownerless"));
      for (const index of DAMAGES.keys()) {
        rooms[index] = await createRoom(server, { name: `damaged-${index}`, visibility: "private" });
        await expectStatus(200, postCommand(server, rooms[index].name, rooms[index].keys.own));
      }
      await server.stop();
      DAMAGES.forEach(([, , applyDamage], index) => applyDamage(storage, rooms[index].name));
      await server.restartInPlace();
    });

    it("has one room_id in its stored header and its record, and none in a download", async () => {
      const [header, record] = [storage.readHeader("open"), JSON.parse(storage.readRecord("open"))];
      assert.deepEqual([header.version, record.version, record.room_id], [2, 2, header.room_id]);
      assert.ok(header.room_id);
      const [downloadedHeader] = await verifyLog(await expectStatus(200, downloadLog(server, "open")));
      for (const { version, room_id } of [downloadedHeader, storage.readHeader("ownerless")]) assert.deepEqual([version, room_id], [1, undefined]);
    });

    for (const [index, [damage, expectedMessage]] of DAMAGES.entries()) {
      it(`is shut by ${damage}, keeps its name, and can be deleted by the operator`, async () => {
        const { name, keys } = rooms[index];
        await assertShut(server, name, keys.own, expectedMessage);
        assert.match(String((await downloadLog(server, name)).status), /^(403|422)$/);
        assert.match((await expectJoinError(server, name)).code, /^(forbidden|bad_log)$/);
        assert.match(String((await server.sendRequest("POST", "api/rooms", { body: { name } })).status), /^(409|422)$/);
        assert.ok(storage.exists(name));

        await expectStatus(204, deleteAsOperator(server, name));
        await assertDeleted(server, name, keys.own);
        assert.ok(!storage.exists(name));
      });
    }
  });
}

describe("a version 1 room", () => {
  const lines = readFileSync(projectPath("tests/logs/version-1/log.jsonl"), "utf8").split("\n");
  const changedIndex = lines.findIndex((line) => line.includes('"rate":40'));
  let server;
  before(async () => {
    const data = createTempDirectory();
    writeRoomLog(data, "changed", lines.join("\n").replace('"rate":40', '"rate":41'));
    cpSync(join(data, "rooms/changed"), join(data, "rooms/unreadable"), { recursive: true });
    mkdirSync(join(data, "rooms/unreadable/room.json"));
    server = await startServer({ data });
  });
  after(() => server?.stop());

  it("with one digit changed reports the line of the first hash that differs", async () => {
    const { code, message } = await expectStatus(422, downloadLog(server, "changed"));
    assert.equal(code, "bad_log");
    const [location, lineNumber, tick] = /^rooms\/changed\/log\.jsonl:(\d+): tick (\d+) differs/.exec(message);
    const expectedIndex = lines.findIndex((line, index) => index > changedIndex && line.includes('"hash"'));
    assert.deepEqual([Number(lineNumber), Number(tick)], [expectedIndex + 1, JSON.parse(lines[expectedIndex]).tick]);
    await waitUntil(() => server.output().includes(location));
    await assertShut(server, "changed", undefined, /differs/);

    await expectStatus(204, deleteAsOperator(server, "changed"));
    await assertDeleted(server, "changed");
  });

  it("whose record cannot be read is shut, and can be deleted by the operator", async () => {
    assert.match(String((await downloadLog(server, "unreadable")).status), /^(422|503)$/);
    await expectStatus(204, deleteAsOperator(server, "unreadable"));
    await assertDeleted(server, "unreadable");
  });
});
