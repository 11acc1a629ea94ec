import assert from "node:assert/strict";
import { randomUUID } from "node:crypto";
import { describe, it } from "node:test";
import { runConcurrently } from "../support/abuse-cases.js";
import { TestClient } from "../support/client.js";
import {
  createRoom, downloadLog, expectStatus, formatLog, getRoom, patchRoom, postCommand, replaceKeys, sendAndDropResponse, SPLASH, STORES,
  useServerWithStore, waitForClose, waitForStatus,
} from "../support/rooms.js";
import { withTimeout } from "../support/wait-until.js";

const MAX_PENDING_SETS = 16;
const WALL = { screens: [{ name: "A1", x: 0, y: 0, width: 16, height: 9 }] };

for (const store of STORES) {
  describe(`replacing a room's keys in ${store}`, () => {
    const server = useServerWithStore(store);
    const createPrivateRoom = () => createRoom(server, { visibility: "private" });
    const requestKeys = async (name, key) => (await expectStatus(200, replaceKeys(server, name, key))).keys;

    it("leaves the owner a working key if the response is lost, also after a restart", async () => {
      const { name, keys } = await createPrivateRoom();
      await sendAndDropResponse(server, "POST", `api/rooms/${name}/keys`, { key: keys.own });
      for (let round = 0; round < 2; round++) {
        for (const key of [keys.play, keys.view]) await expectStatus(403, getRoom(server, name, key));
        const room = await expectStatus(200, getRoom(server, name, keys.own));
        assert.deepEqual([room.role, room.keys], ["own", { own: keys.own }]);
        await expectStatus(200, patchRoom(server, name, keys.own, { locked: round === 0 }));
        if (round === 0) await server.restartInPlace();
      }
      const newKeys = await requestKeys(name, keys.own);
      assert.deepEqual((await expectStatus(200, getRoom(server, name, newKeys.own))).keys, newKeys);
      await expectStatus(403, getRoom(server, name, keys.own));
    });

    it("revokes the old owner key for good at the first use of any new key", async () => {
      const firstUses = [
        (name, keys) => expectStatus(200, getRoom(server, name, keys.own)),
        (name, keys) => expectStatus(200, postCommand(server, name, keys.play)),
        (name, keys) => expectStatus(200, server.sendRequest("GET", `rooms/${name}/frame.png?key=${keys.view}`)),
        (name, keys) => TestClient.join(server, name, { key: keys.view }),
      ];
      const rooms = [];
      for (const useKey of firstUses) {
        const { name, keys } = await createPrivateRoom();
        const oldOwner = await TestClient.join(server, name, { key: keys.own });
        const newKeys = await requestKeys(name, keys.own);
        await oldOwner.applyCommand(SPLASH);
        await useKey(name, newKeys);
        const { closeCode, code, message } = await waitForClose(oldOwner);
        assert.deepEqual([closeCode, code], [1008, "forbidden"]);
        assert.match(message, /replaced/);
        await expectStatus(403, replaceKeys(server, name, keys.own));
        rooms.push({ name, keys, newKeys });
      }
      await server.restartInPlace();
      for (const { name, keys, newKeys } of rooms) {
        await expectStatus(403, getRoom(server, name, keys.own));
        assert.equal((await expectStatus(200, getRoom(server, name, newKeys.own))).role, "own");
      }
    });

    for (const winnerIndex of [0, MAX_PENDING_SETS - 1]) {
      it(`keeps only set ${winnerIndex} of ${MAX_PENDING_SETS} duplicates, if that is used first`, async () => {
        const { name, keys } = await createPrivateRoom();
        const keySets = [];
        for (let index = 0; index < MAX_PENDING_SETS; index++) keySets.push(await requestKeys(name, keys.own));
        const [winner] = keySets.splice(winnerIndex, 1);
        await expectStatus(200, getRoom(server, name, winner.play));
        for (const key of [keys, ...keySets].flatMap(Object.values)) await expectStatus(403, getRoom(server, name, key));
        assert.deepEqual((await expectStatus(200, getRoom(server, name, winner.own))).keys, winner);
      });
    }

    it(`still gives a working set after more than ${MAX_PENDING_SETS} lost responses`, async () => {
      const { name, keys } = await createPrivateRoom();
      for (let index = 0; index <= MAX_PENDING_SETS; index++) await requestKeys(name, keys.own);
      await expectStatus(200, getRoom(server, name, (await requestKeys(name, keys.own)).own));
    });

    it("leaves exactly one set if two owners replace and use keys at the same time", async () => {
      const { name, keys } = await createPrivateRoom();
      const keySets = await runConcurrently(2, () => requestKeys(name, keys.own));
      const getStatuses = () => Promise.all(keySets.map(async ({ own }) => (await getRoom(server, name, own)).status));
      const statuses = await getStatuses();
      assert.deepEqual([...statuses].sort(), [200, 403]);
      assert.deepEqual(await getStatuses(), statuses);
    });

    it("disconnects the holders of revoked keys even where guests may play, and keeps the guests", async () => {
      const { name, keys } = await createRoom(server);
      const [viewer, player, guest] = await Promise.all([keys.view, keys.play, undefined].map((key) => TestClient.join(server, name, { key })));
      const stream = await fetch(`${server.url}rooms/${name}/stream.mjpg?fps=1&key=${keys.view}`);
      await requestKeys(name, keys.own);
      assert.notEqual((await viewer.sendRequest({ type: "clear" }))?.type, "ack");
      for (const client of [viewer, player]) {
        const { closeCode, code, message } = await waitForClose(client);
        assert.deepEqual([closeCode, code], [1008, "forbidden"]);
        assert.match(message, /replaced/);
      }
      await withTimeout(stream.arrayBuffer(), "the end of the stream");
      await guest.applyCommand(SPLASH);
      await (await TestClient.join(server, name, { key: keys.view })).applyCommand(SPLASH); // a new join is a guest's
    });

    it("queues simultaneous changes, and loses none", async () => {
      const { name, keys } = await createRoom(server);
      const changes = [{ visibility: "private" }, { guests: "view" }, { locked: true }];
      const [newRoom, wall] = await Promise.all([
        replaceKeys(server, name, keys.own),
        server.sendRequest("PUT", `api/rooms/${name}/wall`, { key: keys.own, body: WALL }),
        ...Array.from({ length: 12 }, (_, index) => patchRoom(server, name, keys.own, changes[index % changes.length])),
      ].map((response) => expectStatus(200, response)));
      await server.restartInPlace();
      const room = await expectStatus(200, getRoom(server, name, newRoom.keys.own));
      assert.deepEqual(room, Object.assign({ ...room, role: "own" }, ...changes));
      assert.deepEqual(await expectStatus(200, server.sendRequest("GET", `api/rooms/${name}/wall`, { key: newRoom.keys.own })), wall);
    });
  });

  describe(`an owner_key chosen by the client, in ${store}`, () => {
    const server = useServerWithStore(store);

    /** Resolves to the path and the required fields of a request that makes a room. */
    async function prepareRequest(route) {
      if (route === "create") return ["api/rooms", { width: 32, height: 32 }];
      const { id } = await expectStatus(201, server.sendRequest("POST", "api/replays", { body: formatLog({ tick: 5, type: "end" }) }));
      return [`api/replays/${id}/fork`, { tick: 5 }];
    }

    for (const route of ["create", "fork"]) {
      for (const name of [`named-${route}`, undefined]) {
        it(`lets a ${route} ${name ? "with" : "without"} a name be repeated after a lost response`, async () => {
          const [path, fields] = await prepareRequest(route);
          const body = { ...fields, name, visibility: "private", owner_key: randomUUID() };
          await sendAndDropResponse(server, "POST", path, { body });
          const room = await expectStatus(201, server.sendRequest("POST", path, { body }));
          assert.equal(room.keys.own, body.owner_key);
          assert.ok(!body.owner_key.includes(room.name));
          await expectStatus(200, postCommand(server, room.name, room.keys.play));

          const repeated = await expectStatus(201, server.sendRequest("POST", path, { body }));
          assert.deepEqual([repeated.name, repeated.keys], [name ?? room.name, room.keys]);
          assert.match(String(await expectStatus(200, downloadLog(server, room.name, body.owner_key))), /splash/);
          for (const otherKey of [randomUUID(), room.keys.play, undefined]) {
            await expectStatus(409, server.sendRequest("POST", path, { body: { ...body, name: room.name, owner_key: otherKey } }));
          }
        });
      }

      it(`makes one room of simultaneous duplicates of a ${route}`, async () => {
        const [path, fields] = await prepareRequest(route);
        const body = { ...fields, owner_key: randomUUID() };
        const responses = await runConcurrently(6, () => server.sendRequest("POST", path, { body }));
        const room = await waitForStatus(201, () => server.sendRequest("POST", path, { body }));
        assert.ok(responses.some(({ status }) => status === 201));
        for (const response of responses) {
          if (response.status === 201) assert.deepEqual([response.body.name, response.body.keys], [room.name, room.keys]);
          else assert.deepEqual([response.status, response.body.code], [503, "unconfirmed"]);
        }
      });
    }

    it("finds the same room after a restart, but not once it is revoked", async () => {
      const fields = { visibility: "private", owner_key: randomUUID() };
      const { name, keys } = await createRoom(server, fields);
      await server.restartInPlace();
      assert.equal((await createRoom(server, fields)).name, name);
      await expectStatus(200, getRoom(server, name, (await expectStatus(200, replaceKeys(server, name, keys.own))).keys.own));
      await expectStatus(409, server.sendRequest("POST", "api/rooms", { body: fields }));
    });

    it("must be 32 to 64 URL-safe characters", async () => {
      for (const ownerKey of ["a".repeat(32), "Az0-_".repeat(13).slice(0, 64)]) await createRoom(server, { owner_key: ownerKey });
      for (const ownerKey of ["", "a".repeat(31), "a".repeat(65), `${"a".repeat(32)} `, "é".repeat(32), 1e40]) {
        assert.match((await expectStatus(400, server.sendRequest("POST", "api/rooms", { body: { owner_key: ownerKey } }))).message, /^owner_key must be/);
      }
    });
  });
}
