import assert from "node:assert/strict";
import { readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { describe, it } from "node:test";
import { TestClient } from "../support/client.js";
import {
  createRoom, downloadLog, expectJoinError, expectStatus, formatLog, getRoom, postCommand, STORES, useServerWithStore, writeRoomLog,
} from "../support/rooms.js";
import { createTempDirectory, startServer } from "../support/server.js";

const uploadReplay = (server) => expectStatus(201, server.sendRequest("POST", "api/replays", { body: formatLog({ tick: 5, type: "end" }) }));

for (const store of STORES) {
  describe(`room names in ${store}`, () => {
    const server = useServerWithStore(store);

    it("main needs the operator token for a create or a fork, but not for a visit", async () => {
      const { id } = await uploadReplay(server);
      const otherKey = (await createRoom(server)).keys.own;
      for (const [path, fields] of [["api/rooms"], [`api/replays/${id}/fork`, { tick: 0 }]]) {
        const body = { name: "main", visibility: "private", ...fields };
        for (const key of [undefined, otherKey]) await expectStatus(403, server.sendRequest("POST", path, { body, key }));
        await expectStatus(404, getRoom(server, "main"));
        const { keys } = await expectStatus(201, server.sendRequest("POST", path, { body, key: server.operatorToken }));
        await expectStatus(204, server.sendRequest("DELETE", "api/rooms/main", { key: keys.own }));
      }
      await TestClient.join(server, "main");
    });

    if (store === "Redis") {
      it("that differ only by case are different rooms", async () => {
        await createRoom(server, { name: "garden", visibility: "private" });
        await createRoom(server, { name: "Garden" });
        await expectStatus(403, getRoom(server, "garden"));
        await expectStatus(200, getRoom(server, "Garden"));
      });
    }
  });
}

describe("names that differ only by case, in files", () => {
  it("are refused, so that case-insensitive storage neither exposes nor overwrites a room", async () => {
    let server = await startServer();
    const { keys } = await createRoom(server, { name: "garden", visibility: "private" });
    await expectStatus(200, postCommand(server, "garden", keys.own));
    server = await server.restart();
    const readFiles = () => ["log.jsonl", "room.json"].map((file) => readFileSync(join(server.data, "rooms/garden", file), "utf8"));
    const expectedFiles = readFiles();
    symlinkSync("garden", join(server.data, "rooms/Garden")); // simulates case-insensitive storage

    const { id } = await uploadReplay(server);
    for (const name of ["Garden", "GARDEN", "Main"]) {
      assert.equal((await expectJoinError(server, name)).code, "conflict");
      await expectStatus(409, postCommand(server, name));
      await expectStatus(409, server.sendRequest("POST", "api/rooms", { body: { name } }));
      await expectStatus(409, server.sendRequest("POST", `api/replays/${id}/fork`, { body: { name, tick: 0 } }));
      assert.match(String((await downloadLog(server, name)).status), /^(404|409)$/);
    }
    await server.stop();
    assert.deepEqual(readFiles(), expectedFiles);
  });

  it("keep opening if both are already stored", async () => {
    const data = createTempDirectory();
    const looks = { garden: "paper", Garden: "retro" };
    for (const [name, look] of Object.entries(looks)) writeRoomLog(data, name, formatLog({ tick: 0, type: "look", name: look }));
    const server = await startServer({ data });
    for (const [name, look] of Object.entries(looks)) {
      await expectStatus(200, postCommand(server, name));
      assert.equal((await expectStatus(200, getRoom(server, name))).water.look, look);
    }
    await expectStatus(409, postCommand(server, "GARDEN"));
    await server.stop();
  });
});
