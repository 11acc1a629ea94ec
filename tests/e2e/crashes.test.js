import assert from "node:assert/strict";
import { readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { TestClient } from "../support/client.js";
import { renderLogFrames, runPond, verifyLog, getMaxDifference } from "../support/subprocess.js";
import { seededRandom } from "../support/random.js";
import { startServer } from "../support/server.js";
import { createFileSizeLimit, mountSmallTmpfs } from "../support/disk-full.js";
import { waitUntil } from "../support/wait-until.js";

const ROOMS = ["a", "b", "c"];
const SEED = Number(process.env.POND_SEED ?? 1);
const KILLS = Number(process.env.POND_KILLS ?? 30);

const logFile = (server, room) => join(server.data, "rooms", room, "log.jsonl");
const largestLog = (server) => Math.max(...ROOMS.map((room) => statSync(logFile(server, room)).size));

/** Keeps rooms busy, and remembers what the server promised about each splash. A splash is known by its power. */
class Crowd {
  /** For each room, power to tick. */
  acknowledged = new Map(ROOMS.map((room) => [room, new Map()]));
  refused = new Set();
  #random = seededRandom(SEED + 1);
  #splashes = 0;
  #playing = [];

  get acknowledgements() {
    return [...this.acknowledged.values()].reduce((sum, splashes) => sum + splashes.size, 0);
  }

  /** They play until the server goes. */
  async enter(server) {
    const clients = await Promise.all(ROOMS.map((room) => TestClient.join(server, room)));
    this.#playing = clients.map(async (client, i) => {
      while (client.closeCode === undefined) {
        await Promise.all([sleep(10), ...Array.from({ length: 4 }, () => this.#act(client, ROOMS[i]))]);
      }
    });
    return clients;
  }

  gone = () => Promise.all(this.#playing);

  async #act(client, room) {
    const below = (limit) => Math.floor(this.#random() * limit);
    const stroke = { x: below(64), y: below(48), from: [below(64), below(48)] };
    const others = [
      { type: "island", ...stroke, erase: below(3) > 0 },
      { type: "rain", on: below(4) > 0, rate: 1 + below(200) },
      { type: "pause", on: below(3) === 0 }, // coming to rest writes a hash line
      { type: "damping", value: (900 + below(99)) / 1000 },
    ];
    if (below(3) === 0) return client.sendRequest(others[below(others.length)]);

    const power = 0.1 + ++this.#splashes / 1e6;
    const answer = await client.sendRequest({ type: "splash", ...stroke, power });
    if (answer?.type === "ack") this.acknowledged.get(room).set(power, answer.tick);
    if (answer?.code === "not_stored") this.refused.add(power);
  }

  /** Each room's log, as the server gives it, must verify and keep every promise. */
  async check(server) {
    for (const [room, promised] of this.acknowledged) {
      const { status, body } = await server.sendRequest("GET", `rooms/${room}/log`);
      if (status === 404 && promised.size === 0) continue;
      const splashes = (await verifyLog(body)).filter(({ type }) => type === "splash");
      const ticks = new Map(splashes.map(({ power, tick }) => [power, tick]));
      assert.equal(ticks.size, splashes.length, "no splash is there twice");
      for (const [power, tick] of promised) assert.equal(ticks.get(power), tick, `splash ${power} in room ${room}`);
      assert.ok(!splashes.some(({ power }) => this.refused.has(power)), "no refused splash is there");
    }
  }
}

/** The files themselves verify too. Only their hashes are of the water that viewers saw, so there must be some. */
async function checkFiles(server) {
  const results = await Promise.all(ROOMS.map((room) => runPond(["replay", logFile(server, room), "--verify"])));
  for (const { status, stderr } of results) assert.ok(status === 0 || stderr.includes("no hash lines"), stderr);
  assert.ok(results.some(({ status }) => status === 0));
}

test("a busy server that is killed at random moments loses no acknowledged command", async (t) => {
  const random = seededRandom(SEED);
  const crowd = new Crowd();
  let server = await startServer();
  for (let kill = 0; kill < KILLS; kill++) {
    await crowd.enter(server);
    const before = crowd.acknowledgements;
    if (kill % 5 !== 0) await waitUntil(() => crowd.acknowledgements > before);
    await sleep(random() * (kill % 5 === 0 ? 20 : 150));
    server = await server.restart("SIGKILL");
    await crowd.gone();
    await crowd.check(server);
  }
  await server.stop();
  await checkFiles(server);
  t.diagnostic(`${crowd.acknowledgements} splashes were acknowledged across ${KILLS} kills`);
});

for (const [name, makeDisk] of [
  ["a full file system", mountSmallTmpfs],
  ["a file-size limit", createFileSizeLimit],
]) {
  test(`${name}: commands are refused, viewers keep watching, and the room recovers`, async (t) => {
    const disk = await makeDisk(t);
    if (!disk) return t.skip("mounting is not allowed here; the file-size limit covers the same ground");
    const server = await startServer(disk.options);
    const player = await TestClient.join(server, "a");
    const viewer = await TestClient.join(server, "a");
    await player.applyCommand({ type: "rain", on: true });
    await disk.fill(server, statSync(logFile(server, "a")).size);

    // The server learns of the trouble by this command, so it is on the water before it is refused.
    const island = { type: "mask", x: 0, y: 0, width: 64, height: 48, runs: Array(64 * 48).fill(1) };
    const { code, message } = await player.sendRequest(island);
    assert.equal(code, "not_stored");
    assert.match(message, /^the server cannot use its disk: (No space left on device|File too large)$/);
    assert.equal((await player.sendRequest({ type: "reset" })).code, "not_stored");

    const seen = viewer.binaryCount;
    await waitUntil(() => viewer.binaryCount > seen + 30 && !viewer.picture.mask.some(Boolean));
    assert.ok(!readFileSync(logFile(server, "a"), "utf8").includes("mask"));

    await disk.free(server);
    const { tick } = await waitUntil(async () => {
      const answer = await player.sendRequest({ type: "pause", on: true });
      return answer.type === "ack" && answer;
    });
    const { body } = await server.sendRequest("GET", "rooms/a/log");
    await verifyLog(body);
    const exact = (await renderLogFrames(body))[tick].shade;
    await waitUntil(() => getMaxDifference(viewer.picture.shade, exact) <= 2);
    await server.stop();
  });

  test(`${name}: killing the server as well loses no acknowledged command`, async (t) => {
    const disk = await makeDisk(t);
    if (!disk) return t.skip("mounting is not allowed here; the file-size limit covers the same ground");
    const random = seededRandom(SEED);
    const crowd = new Crowd();
    let server = await startServer(disk.options);
    for (let kill = 0; kill < KILLS / 5; kill++) {
      await crowd.enter(server);
      const before = crowd.acknowledgements;
      await waitUntil(() => crowd.acknowledgements > before + 30);
      const refusals = crowd.refused.size;
      await disk.fill(server, largestLog(server));
      await waitUntil(() => crowd.refused.size > refusals);
      await sleep(random() * 300);
      server = await server.restart("SIGKILL");
      await crowd.gone();
      await crowd.check(server);
      await disk.free(server);
    }
    await server.stop();
    await checkFiles(server);
    t.diagnostic(`${crowd.acknowledgements} splashes were acknowledged and ${crowd.refused.size} refused`);
  });
}
