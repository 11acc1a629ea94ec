import assert from "node:assert/strict";
import { once } from "node:events";
import { connect, createServer } from "node:net";
import { afterEach, beforeEach, describe, it } from "node:test";
import { TestClient } from "../support/client.js";
import { renderLogFrames, spawnProcess, verifyLog, getMaxDifference } from "../support/subprocess.js";
import { POND_BINARY } from "../support/project.js";
import { FaultProxy } from "../support/fault-proxy.js";
import { RedisServer } from "../support/redis.js";
import { startServer } from "../support/server.js";
import { waitUntil } from "../support/wait-until.js";

const ROOM = "steady";

/** Sends splashes that all differ, one after another, and notes each answer. It rejoins as a page would. */
class Player {
  static #count = 0;
  acknowledged = new Map();
  errors = [];
  #isPlaying = true;

  constructor(server) {
    this.done = this.#play(server);
  }

  /** Resolves once several more of its commands have been acknowledged. */
  makesProgress() {
    const goal = this.acknowledged.size + 10;
    return waitUntil(() => this.acknowledged.size >= goal);
  }

  stop() {
    this.#isPlaying = false;
    return this.done;
  }

  async #play(server) {
    while (this.#isPlaying) {
      if (!this.client || this.client.closeCode) this.client = await TestClient.join(server, ROOM).catch(() => undefined);
      const power = 0.1 + ++Player.#count / 1e6;
      const answer = await this.client?.sendRequest({ type: "splash", x: Player.#count % 64, y: 20, power });
      if (answer?.type === "ack") this.acknowledged.set(power, answer.tick);
      else await new Promise((resolve) => setTimeout(resolve, 20));
      if (answer?.type === "error") this.errors.push(answer);
    }
  }
}

/** Deals connections out in turn, and tries the next server when one refuses. */
async function startBalancer(ports) {
  let turn = 0;
  const balancer = createServer((client) => {
    const upstream = connect(ports[turn++ % ports.length], "127.0.0.1");
    upstream.once("connect", () => client.pipe(upstream).pipe(client));
    upstream.once("error", () => (upstream.bytesWritten > 0 ? client.destroy() : balancer.emit("connection", client)));
    client.on("error", () => upstream.destroy());
  });
  await once(balancer.listen(0, "127.0.0.1").unref(), "listening");
  return `http://127.0.0.1:${balancer.address().port}/`;
}

describe("a room in a cluster", () => {
  let redis, ownersLink, servers, players;

  // The first server owns the room, and reaches Redis through a link that can be cut.
  beforeEach(async () => {
    redis = await RedisServer.start();
    ownersLink = await FaultProxy.start(redis.port);
    const ports = [ownersLink.port, redis.port, redis.port];
    servers = await Promise.all(ports.map((port) => startServer({ flags: ["--redis", redis.url(port), "--threads", "1"] })));
    await (await TestClient.join(servers[0], ROOM)).applyCommand({ type: "rain", on: true });
    players = servers.map((server) => new Player(server));
    await everyonePlays();
  });

  afterEach(async () => {
    await Promise.all([...players.map((player) => player.stop()), ...servers.map((server) => server.stop("SIGKILL"))]);
    await Promise.all([redis.kill(), ownersLink.stop()]);
  });

  const everyonePlays = (some = players) => Promise.all(some.map((player) => player.makesProgress()));
  const owner = () => redis.runCommand("HGET", "pond:leases", ROOM).split(" ")[0];

  /** The log verifies and has each acknowledged command once, and every viewer shows what it leads to. */
  async function checkTheEnd() {
    await everyonePlays();
    await Promise.all(players.map((player) => player.stop()));
    await waitUntil(async () => (await players[1].client.sendRequest({ type: "pause", on: true })).type === "ack");
    const last = await players[1].client.applyCommand({ type: "splash", x: 5, y: 5 });
    await waitUntil(() => players.every(({ client }) => client.picture?.tick >= last));

    const log = (await servers[2].sendRequest("GET", `rooms/${ROOM}/log`)).body;
    const splashes = (await verifyLog(log)).filter(({ type }) => type === "splash");
    assert.equal(new Set(splashes.map(({ power }) => power)).size, splashes.length);
    const logged = new Map(splashes.map(({ power, tick }) => [power, tick]));
    const exact = (await renderLogFrames(log)).at(-1).shade;
    for (const { acknowledged, errors, client } of players) {
      for (const [power, tick] of acknowledged) assert.equal(logged.get(power), tick);
      for (const { code, message } of errors) assert.match(code, /not_stored|unconfirmed|moving|server_full/, message);
      assert.ok(getMaxDifference(client.picture.shade, exact) <= 2);
    }
  }

  it("goes on when its owner is killed, and clients of other servers stay connected", async () => {
    const sockets = players.slice(1).map(({ client }) => client);
    await servers[0].stop("SIGKILL");
    await everyonePlays(players.slice(1));
    servers[0] = await servers[0].restart("SIGKILL");
    await checkTheEnd();
    assert.deepEqual(sockets.map(({ closeCode }) => closeCode), [undefined, undefined]);
  });

  it("is not forked by an owner that was frozen and wakes", async () => {
    const first = owner();
    process.kill(servers[0].pid, "SIGSTOP");
    await waitUntil(() => owner() && owner() !== first);
    await everyonePlays(players.slice(1));
    process.kill(servers[0].pid, "SIGCONT");
    await checkTheEnd();
  });

  it("leaves an owner that is cut off from Redis, whose own clients are told", async () => {
    const first = owner();
    const mend = ownersLink.pause();
    await waitUntil(() => owner() && owner() !== first);
    await everyonePlays(players.slice(1));
    await waitUntil(() => players[0].errors.some(({ message }) => /cannot reach Redis/.test(message)));
    mend();
    await checkTheEnd();
  });

  it("refuses commands while Redis is down, and resumes by itself", async () => {
    await redis.kill();
    for (const server of servers) await waitUntil(async () => (await server.sendRequest("GET", `api/rooms/${ROOM}`)).status === 507);
    await waitUntil(() => players.every(({ errors }) => errors.some(({ message }) => /cannot reach Redis/.test(message))));
    await waitUntil(async () => (await servers[0].getStatus()).rooms_loaded === 0);
    await redis.start();
    await checkTheEnd();
  });

  it("lives through a rolling restart under load", async () => {
    const url = await startBalancer(servers.map(({ port }) => port));
    const load = spawnProcess(POND_BINARY, ["load", url, "--rooms", "3", "--viewers", "4", "--players", "2", "--seconds", "600", "--json"]);
    await waitUntil(async () => Number(redis.runCommand("HLEN", "pond:leases")) >= 4);
    await everyonePlays();
    for (const index of servers.keys()) {
      servers[index] = await servers[index].restart();
      await everyonePlays();
    }
    await checkTheEnd();
    load.child.kill("SIGINT");
    const { stdout, stderr } = await load.ended;
    const { frames, errors_by_kind: errors } = JSON.parse(stdout);
    assert.ok(frames > 0, stderr);
    // A bot whose own server stops is dropped, and says so. None may get a wrong frame.
    for (const kind of Object.keys(errors)) assert.match(kind, /^(dropped|refused|command_refused|unanswered|unsent|unshown)$/);
  });
});
