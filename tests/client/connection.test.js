import assert from "node:assert/strict";
import { describe, it } from "node:test";
import { Connection } from "../../client-web/net/connection.js";
import { ManualClock } from "../support/manual-clock.js";
import { seededRandom } from "../support/random.js";

/** A fake WebSocket. The test calls `receive` and `closeFromServer` to act as the server. */
class FakeSocket {
  sent = [];
  closed = false;
  respondsToPings = false;

  constructor(openedAt) {
    this.openedAt = openedAt;
  }

  send(text) {
    this.sent.push(JSON.parse(text));
    if (this.respondsToPings && this.sent.at(-1).type === "ping") this.receive({ type: "pong" });
  }

  close() {
    this.closed = true;
  }

  receive(message) {
    this.onmessage?.({ data: message instanceof ArrayBuffer ? message : JSON.stringify(message) });
  }

  receiveHello(protocol = 1) {
    this.receive({ type: "hello", protocol });
  }

  closeFromServer(code = 1006) {
    this.onclose?.({ code, reason: "" });
  }
}

/** By default every jittered delay is at its maximum. */
function createConnection(random = () => 0.9999) {
  const clock = new ManualClock();
  const [sockets, statuses, messages] = [[], [], []];
  const connection = new Connection(
    () => sockets[sockets.push(new FakeSocket(clock.now())) - 1],
    { status: (status) => statuses.push(status), message: (message) => messages.push(message), binary() {} },
    { clock, random },
  );
  connection.open();

  /** Closes the latest socket, and returns the milliseconds until the next one is opened. */
  function failOnce() {
    const [count, failedAt] = [sockets.length, clock.now()];
    sockets.at(-1).closeFromServer();
    while (sockets.length === count && clock.now() < failedAt + 60_000) clock.advance(100);
    return sockets[count].openedAt - failedAt;
  }
  return { connection, clock, sockets, statuses, messages, failOnce };
}

describe("a connection", () => {
  it("reports each state change", () => {
    const { sockets, statuses, failOnce } = createConnection();
    sockets[0].receiveHello();
    failOnce();
    sockets[1].receiveHello();
    assert.deepEqual(
      statuses.map(({ state }) => state),
      ["connecting", "open", "reconnecting", "open"],
    );
  });

  it("drops commands while disconnected, and never sends them later", () => {
    const { connection, sockets, failOnce } = createConnection();
    connection.send({ type: "reset" });
    sockets[0].receiveHello();
    connection.send({ type: "clear" });
    failOnce();
    connection.send({ type: "reset" });
    sockets[1].receiveHello();
    assert.deepEqual(
      sockets.map(({ sent }) => sent),
      [[{ type: "clear" }], []],
    );
  });

  it("backs off to 10 s, and retries indefinitely", () => {
    const { failOnce } = createConnection();
    const seconds = Array.from({ length: 2000 }, () => Math.round(failOnce() / 1000));
    assert.deepEqual(seconds, [1, 2, 4, 8, ...Array(1996).fill(10)]);
  });

  it("resets its backoff only after a socket has been stable", () => {
    const { clock, sockets, failOnce } = createConnection();
    failOnce();
    sockets[1].receiveHello();
    assert.ok(failOnce() > 1000);
    sockets[2].respondsToPings = true;
    sockets[2].receiveHello();
    clock.advance(6000);
    assert.ok(failOnce() <= 1000);
  });

  it("spreads out the retries of 500 clients", () => {
    const random = seededRandom(1);
    const retriesPer100Ms = Array(10).fill(0);
    for (let client = 0; client < 500; client++)
      retriesPer100Ms[Math.floor(createConnection(random).failOnce() / 100)]++;
    assert.ok(Math.max(...retriesPer100Ms) < 100, String(retriesPer100Ms));
  });

  for (const code of [1002, 1003, 1007, 1008, 1009]) {
    it(`does not retry after close code ${code}, and reports the server's error`, () => {
      const { clock, sockets, statuses } = createConnection();
      sockets[0].receive({ type: "error", code: "out_of_range", message: "too wide" });
      sockets[0].closeFromServer(code);
      clock.advance(600_000);
      assert.equal(sockets.length, 1);
      assert.deepEqual(statuses.at(-1), { state: "rejected", reason: "too wide", code: "out_of_range" });
    });
  }

  it("reports an error as the close reason only if it was the last message", () => {
    for (const [laterMessages, reason] of [
      [[], "removed"],
      [[{ type: "pong" }], "the server closed with code 1008"],
    ]) {
      const { sockets, statuses } = createConnection();
      sockets[0].receiveHello();
      for (const message of [{ type: "error", message: "removed" }, ...laterMessages]) sockets[0].receive(message);
      sockets[0].closeFromServer(1008);
      assert.equal(statuses.at(-1).reason, reason);
    }
  });

  it("skips the remaining backoff when streaming resumes", () => {
    const { connection, clock, sockets, failOnce } = createConnection();
    connection.setStreaming(false);
    for (let failure = 0; failure < 5; failure++) failOnce();
    sockets[5].closeFromServer();
    connection.setStreaming(true);
    sockets[6].respondsToPings = true;
    sockets[6].receiveHello();
    clock.advance(60_000);
    assert.equal(sockets.length, 7);
  });

  it("retries after close code 1013, and reports the server's error", () => {
    const { clock, sockets, statuses } = createConnection();
    sockets[0].receive({ type: "error", message: "no room" });
    sockets[0].closeFromServer(1013);
    clock.advance(1000);
    assert.deepEqual([sockets.length, statuses.at(-1)], [2, { state: "reconnecting", reason: "no room" }]);
  });

  it("rejects another protocol version", () => {
    const { sockets, statuses, messages } = createConnection();
    sockets[0].receiveHello(2);
    assert.deepEqual([statuses.at(-1).state, sockets[0].closed, messages], ["rejected", true, []]);
  });

  it("extends the hello timeout only while loading messages arrive", () => {
    const { clock, sockets, statuses, messages } = createConnection();
    for (let second = 0; second < 600; second++) {
      clock.advance(1000);
      sockets[0].receive({ type: "loading", progress: 0.5 });
    }
    assert.deepEqual([sockets.length, statuses.at(-1), messages], [1, { state: "loading", progress: 0.5 }, []]);
    clock.advance(9000);
    assert.equal(sockets.length, 2);
  });

  it("replaces a socket that receives no hello within 8 s", () => {
    const { clock, sockets } = createConnection();
    clock.advance(9000);
    assert.deepEqual(
      sockets.map(({ closed }) => closed),
      [true, false],
    );
  });
});

describe("a connection's heartbeat", () => {
  it("replaces a dead socket within 5 s at any phase, and ignores its later messages", () => {
    for (let aliveMs = 0; aliveMs < 5000; aliveMs += 250) {
      const { clock, sockets, messages } = createConnection();
      sockets[0].receiveHello();
      for (let ms = 0; ms < aliveMs; ms += 250) {
        clock.advance(250);
        sockets[0].receive(new ArrayBuffer(1));
      }
      clock.advance(5000);
      sockets[0].receive({ type: "settings" });
      assert.deepEqual([sockets.length, sockets[0].closed, messages.length], [2, true, 1]);
      assert.deepEqual(sockets[0].sent, [{ type: "ping" }]);
    }
  });

  it("keeps an idle socket that responds to pings", () => {
    const { clock, sockets } = createConnection();
    sockets[0].respondsToPings = true;
    sockets[0].receiveHello();
    clock.advance(600_000);
    assert.equal(sockets.length, 1);
  });

  it("extends its timeout for an announced message by a bounded time", () => {
    const { clock, sockets } = createConnection();
    sockets[0].receiveHello();
    sockets[0].receive({ type: "incoming", bytes: 200_000 });
    clock.advance(20_000);
    assert.equal(sockets[0].closed, false);
    clock.advance(10_000);
    assert.equal(sockets[0].closed, true);
  });

  it("restores its timeout after the announced message arrives", () => {
    const { clock, sockets } = createConnection();
    sockets[0].receiveHello();
    sockets[0].receive({ type: "incoming", bytes: 200_000 });
    clock.advance(3000);
    sockets[0].receive(new ArrayBuffer(1));
    clock.advance(5000);
    assert.equal(sockets.length, 2);
  });

  it("stops while not streaming, and replaces a dead socket within 5 s of resuming", () => {
    const { connection, clock, sockets } = createConnection();
    sockets[0].receiveHello();
    connection.setStreaming(false);
    clock.advance(600_000);
    assert.deepEqual(sockets[0].sent, [{ type: "watch", on: false }]);
    connection.setStreaming(true);
    clock.advance(5000);
    assert.equal(sockets.length, 2);
  });

  it("keeps streaming off across a reconnection", () => {
    const { connection, sockets, failOnce } = createConnection();
    connection.setStreaming(false);
    failOnce();
    sockets[1].receiveHello();
    assert.deepEqual(sockets[1].sent, [{ type: "watch", on: false }]);
  });
});
