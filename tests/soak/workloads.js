// Client workloads for the soak test. Each closes its connections, gracefully or with a TCP reset.
import assert from "node:assert/strict";
import { once } from "node:events";
import { connect } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";
import { TestClient } from "../support/client.js";
import { verifyLog } from "../support/subprocess.js";
import { startRequest, request } from "../support/request.js";

/** The splashes that a room has acknowledged. */
export class AcknowledgedCommands {
  #entries = [];

  constructor(server, room) {
    this.server = server;
    this.room = room;
  }

  record(tick, { x, y }) {
    this.#entries.push(`${tick} ${x} ${y}`);
  }

  /** Asserts that the room's log verifies and has each splash at its tick. Resolves to the number of splashes. */
  async verifyLogged() {
    const { body } = await request(`${this.server.url}rooms/${this.room}/log`);
    const logged = new Set((await verifyLog(body)).map(({ tick, x, y }) => `${tick} ${x} ${y}`));
    assert.deepEqual(this.#entries.filter((entry) => !logged.has(entry)), []);
    return this.#entries.length;
  }
}

/** `mainCommands` belongs to the long-lived room. `randomInt(n)` returns an integer from 0 to n - 1. */
export function createWorkloads(server, mainCommands, randomInt) {
  const sleepRandomly = () => sleep(500 + randomInt(3000));
  const disconnect = (client) => (randomInt(2) ? client.close() : client.socket._socket.resetAndDestroy());
  const createSplash = () => ({ type: "splash", x: randomInt(64), y: randomInt(48) });
  const getRandomSource = () => ({ localAddress: `127.0.0.${2 + randomInt(200)}` });
  const joinRoom = (room, query = "") => TestClient.join(server, room, { query, ...getRandomSource() });

  async function sendSplashes(commands) {
    const client = await joinRoom(commands.room, "tile=0,0,64,48");
    client.send({ type: "introduce", name: "Heron", colour: "#ff8800" });
    for (let count = randomInt(30); count >= 0; count--) {
      const command = createSplash();
      client.send({ type: "pointer", x: command.x, y: command.y });
      commands.record(await client.applyCommand(command), command);
      await sleep(100);
    }
    client.send(createSplash()); // disconnects before this one is applied
    await disconnect(client);
  }

  const createViewerWorkload = (getQuery, whileConnected = sleepRandomly) => async () => {
    const client = await joinRoom(mainCommands.room, getQuery());
    await whileConnected(client);
    await disconnect(client);
  };

  const workloads = {
    verifiedCount: 0,
    tasks: [
      () => sendSplashes(mainCommands),
      createViewerWorkload(() => `tile=${randomInt(400)},${randomInt(200)},48,48`),
      createViewerWorkload(() => "frames=whole&fps=2"),
      createViewerWorkload(() => "", async ({ socket }) => {
        socket.pause();
        await sleepRandomly();
        socket.resume();
      }),

      async function fetchImages() {
        assert.equal((await request(`${server.url}rooms/${mainCommands.room}/frame.png?width=160`, getRandomSource())).status, 200);
        const stream = await startRequest(`${server.url}rooms/${mainCommands.room}/stream.mjpg?fps=2`, getRandomSource());
        await sleepRandomly();
        stream.destroy();
      },

      async function sendPartialRequest() {
        const socket = connect({ port: server.port, host: "127.0.0.1", ...getRandomSource() });
        await once(socket, "connect");
        socket.write("GET /rooms/main/ws HTT");
        await sleepRandomly();
        socket.resetAndDestroy();
      },

      async function runRoomLifecycle() {
        const { body: room } = await server.sendRequest("POST", "api/rooms", { body: { width: 64 + randomInt(200), height: 48 + randomInt(100) } });
        const commands = new AcknowledgedCommands(server, room.name);
        await sendSplashes(commands);
        const commandCount = await commands.verifyLogged();
        workloads.verifiedCount += commandCount;
        const { body: replay } = await server.sendRequest("POST", `api/rooms/${room.name}/replays`);
        const replayViewer = await TestClient.connect(server, `replays/${replay.id}/ws?tile=0,0,64,48`);
        await sleepRandomly();
        assert.equal((await server.sendRequest("DELETE", `api/rooms/${room.name}`, { key: room.keys.own })).status, 204);
        await replayViewer.closed;
      },
    ],
  };
  return workloads;
}
