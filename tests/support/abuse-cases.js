// Ways to misuse a server that the tests have started. Each is one bounded round, which checks how it was met.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { connect } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";
import { TestClient } from "./client.js";
import { countOpenFiles, getCpuSeconds } from "./process-stats.js";
import { request } from "./request.js";
import { waitUntil } from "./wait-until.js";

export const runConcurrently = (count, make) => Promise.all(Array.from({ length: count }, (_, index) => make(index)));

const handshake = (room, query = "") =>
  `GET /rooms/${room}/ws${query} HTTP/1.1\r\nHost: localhost\r\nConnection: Upgrade\r\nUpgrade: websocket\r\n` +
  "Sec-WebSocket-Version: 13\r\nSec-WebSocket-Key: AAAAAAAAAAAAAAAAAAAAAA==\r\n\r\n";

/** A TCP connection that has sent `bytes`, and reads nothing until told to. */
async function rawSocket(server, bytes) {
  const socket = connect({ port: server.port, host: "127.0.0.1", allowHalfOpen: true });
  socket.on("error", () => {}); // "close" follows
  await once(socket, "connect");
  socket.write(bytes);
  return socket;
}

/** Resolves once the server has answered its handshake. */
export async function connectRawViewer(server, room, query) {
  const socket = await rawSocket(server, handshake(room, query));
  await once(socket, "readable");
  return socket;
}

/** Writes `bytes` over and over, and fails unless the server cuts the connection within 64 MB. */
async function assertCutOff(socket, bytes) {
  for (let sent = 0; sent < 64e6; sent += bytes.length) {
    if (await new Promise((resolve) => socket.write(bytes, resolve))) return;
  }
  assert.fail("the server took it all");
}

const maskedFrame = (first, ...payload) => Buffer.from([first, 0x80 + payload.length, 0, 0, 0, 0, ...payload]);

/** `duringAbuse` is called while the abuse is at its height. */
export const ABUSE_CASES = {
  async "half-open handshakes"(server, room, duringAbuse) {
    const sockets = await runConcurrently(300, (index) => rawSocket(server, handshake(room).slice(0, index % 100)));
    await duringAbuse();
    await (await TestClient.join(server, room)).close();
    sockets.forEach((socket) => socket.resetAndDestroy());
  },

  async "clients that never read"(server, room, duringAbuse) {
    const viewers = await runConcurrently(40, (index) => connectRawViewer(server, room, index % 2 ? "?frames=whole" : ""));
    const picture = `GET /rooms/${room}/stream.mjpg HTTP/1.1\r\nHost: localhost\r\n\r\n`;
    const pages = "GET /assets/looks.json HTTP/1.1\r\nHost: localhost\r\n\r\n".repeat(2000);
    const others = [await rawSocket(server, picture), await rawSocket(server, pages)];
    await duringAbuse();
    [...viewers, ...others].forEach((socket) => socket.destroy());
  },

  async "a flood of the largest strokes"(server, room, duringAbuse) {
    const clients = await runConcurrently(2, () => TestClient.join(server, room, { query: "frames=none" }));
    const { width, height } = clients[0].hello;
    const stroke = (index) => ({
      ...(index % 2 ? { type: "splash", power: 1 } : { type: "island", erase: true }),
      ...{ from: [0, 0], x: width - 1, y: height - 1, radius: 32 },
    });
    const answers = runConcurrently(4000, (index) => clients[index >= 2000 ? 1 : 0].sendRequest(stroke(index)));
    await duringAbuse();
    assert.deepEqual(new Set((await answers).map(({ type, code }) => code ?? type)), new Set(["ack", "rate_limited"]));
    await Promise.all(clients.map((client) => client.close()));
  },

  async "a join storm"(server, room, duringAbuse) {
    const storm = runConcurrently(25, async () => {
      for (let round = 0; round < 12; round++) (await connectRawViewer(server, room)).destroy();
    });
    await Promise.all([storm, duringAbuse()]);
  },

  async "false acknowledgements"(server, room, duringAbuse) {
    const client = await TestClient.join(server, room);
    client.acknowledges = false;
    const responses = runConcurrently(2000, (index) => client.sendRequest({ type: "seen", count: 1e6 + index }));
    for (let count = 0; count < 2000; count++) client.send({ type: "seen", count: count % 50 });
    await duringAbuse();
    assert.deepEqual(new Set((await responses).map(({ code }) => code)), new Set(["out_of_range"]));
    await client.close();
  },

  async "running out of descriptors"(server, room, duringAbuse) {
    const prlimit = (...flags) => execFileSync("prlimit", [`--pid=${server.pid}`, ...flags], { encoding: "utf8" });
    const usual = prlimit("--nofile", "--output=SOFT", "--noheadings").trim();
    const countWarnings = () => server.output().split("cannot accept connections").length;
    const before = countWarnings();
    prlimit(`--nofile=${countOpenFiles(server.pid) + 10}:`);
    const sockets = await runConcurrently(100, () => rawSocket(server, ""));
    try {
      await waitUntil(() => countWarnings() > before);
      const [start, used] = [performance.now(), getCpuSeconds(server.pid)];
      await Promise.all([duringAbuse(), sleep(500)]);
      assert.ok(getCpuSeconds(server.pid) - used < (0.9 * (performance.now() - start)) / 1000, "it spins");
    } finally {
      prlimit(`--nofile=${usual}:`);
    }
    sockets.forEach((socket) => socket.destroy());
    assert.equal((await request(`${server.url}healthz`)).status, 200);
  },

  async "protocol violations"(server, room, duringAbuse) {
    const violations = [
      [1002, Buffer.from([0x81, 0x02, 0x7b, 0x7d])], // unmasked
      [1002, maskedFrame(0xf1)], // reserved bits
      [1002, maskedFrame(0x83)], // a reserved opcode
      [1002, maskedFrame(0x80)], // the end of a message that never began
      [1002, maskedFrame(0x88, 0, 5)], // a bad close code
      [1007, maskedFrame(0x81, 0xff)], // bad UTF-8
      [1009, Buffer.from([0x81, 0xff, 0, 0, 1, 0, 0, 0, 0, 0, 0, 0, 0, 0])], // a terabyte
      [1008, Buffer.concat(Array(1500).fill(maskedFrame(0x89)))], // pings
    ];
    const all = runConcurrently(5 * violations.length, async (index) => {
      const [code, bytes] = violations[index % violations.length];
      const client = await TestClient.join(server, room, { query: "frames=none" });
      client.socket._socket.write(bytes);
      assert.equal(await client.closed, code);
    });
    await Promise.all([all, duringAbuse()]);
  },

  async "input without end"(server, room, duringAbuse) {
    const [fragments, garbage] = await runConcurrently(2, () => connectRawViewer(server, room, "?frames=none"));
    fragments.write(maskedFrame(0x01));
    await Promise.all([
      assertCutOff(fragments, Buffer.alloc(600_000, maskedFrame(0x00))),
      assertCutOff(garbage, Buffer.alloc(600_000, 0xff)),
      duringAbuse(),
    ]);
  },
};
