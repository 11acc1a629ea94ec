import assert from "node:assert/strict";
import { once } from "node:events";
import { connect } from "node:net";
import { describe, it } from "node:test";
import { runConcurrently } from "../support/abuse-cases.js";
import { TestClient } from "../support/client.js";
import { startRequest, request } from "../support/request.js";
import { useServer } from "../support/server.js";
import { waitUntil } from "../support/wait-until.js";

const SPLASH = { type: "splash", x: 10, y: 10 };

let lastHost = 1;

/** Someone at a loopback address of their own. Only 127.0.0.1 is free of limits. */
function visitor(server, options = { localAddress: `127.0.0.${++lastHost}` }) {
  return {
    ...options,
    join: (room, query) => TestClient.join(server, room, { query, ...options }),
    call: (method, path, body) => request(server.url + path, { method, body: JSON.stringify(body), ...options }),

    /** Resolves to the reason why a socket was sent away to try later. */
    async refusal(room, query = "width=64&height=48") {
      const client = await TestClient.connect(server, `rooms/${room}/ws?${query}`, options);
      assert.equal(await client.closed, 1013);
      return client.messages[0].message;
    },
  };
}

/** Repeats `call` until it is refused, and resolves to the reason. */
async function exhaust(call) {
  for (let count = 0; count < 1000; count++) {
    const { status, headers, body } = await call(count);
    if (status < 300) continue;
    assert.deepEqual([status, headers["retry-after"]], [429, "5"], body);
    return body;
  }
  assert.fail("it was never refused");
}

describe("one address cannot take everyone's", () => {
  const server = useServer({
    flags: [
      ...["--max-connections-per-address", "8", "--max-rooms-per-address", "3", "--max-cells-per-address", "5000000"],
      ...["--max-log-bytes", "10MB", "--trusted-proxy", "127.0.1.1", "--unlimited-address", "127.0.2.0/24", "--max-load", "1"],
    ],
  });

  it("connections, even by naming another address", async () => {
    const greedy = visitor(server);
    const [first] = await runConcurrently(8, () => greedy.join("a"));
    assert.match(await greedy.refusal("a"), /at most 8 connections/);
    const disguised = visitor(server, { localAddress: greedy.localAddress, headers: { "x-forwarded-for": "192.0.2.1" } });
    assert.equal((await disguised.sendRequest("GET", "rooms/a")).status, 429);
    await visitor(server).join("a");
    await first.close();
    await waitUntil(async () => (await greedy.sendRequest("GET", "rooms/a")).status === 200);
  });

  it("connections through a trusted proxy, which itself has no limit", async () => {
    const through = (address) => visitor(server, { localAddress: "127.0.1.1", headers: { "x-forwarded-for": address } });
    await runConcurrently(8, (index) => through(`2001:db8::${index}`).join("a"));
    assert.match(await through("127.0.0.1, 2001:db8::99").refusal("a"), /at most 8 connections/);
    await through("192.0.2.1").join("a");
  });

  it("anything, unless the operator allows it", () => runConcurrently(9, (index) => visitor(server, { localAddress: "127.0.2.9" }).join(`free-${index}`)));

  it("rooms in use, by socket or by posting", async () => {
    const greedy = visitor(server);
    await Promise.all([greedy.join("r1"), greedy.join("r1"), greedy.join("r2"), greedy.sendRequest("POST", "api/rooms/r3/commands", SPLASH)]);
    assert.match(await greedy.refusal("r4"), /at most 3 rooms/);
    await visitor(server).join("r4");
  });

  it("cells", async () => {
    const greedy = visitor(server);
    await greedy.join("c1", "width=2000&height=2000&frames=none");
    assert.match(await greedy.refusal("c2", "width=2000&height=1000"), /5000000 cells/);
  });

  it("time for reading, even with messages that are refused", async () => {
    const greedy = visitor(server);
    const clients = await runConcurrently(8, () => greedy.join("a"));
    const start = performance.now();
    // 32 MB: within what each socket may send at once, and 12 MB more than their address may.
    for (const client of clients) for (let count = 0; count < 64; count++) client.send("?".padEnd(62_500));
    await Promise.all(clients.map((client) => client.sendRequest({ type: "ping" })));
    assert.ok(performance.now() - start > 1000);
  });

  it("stored rooms", async () => {
    const greedy = visitor(server);
    assert.match(await exhaust(() => greedy.sendRequest("POST", "api/rooms", { width: 16, height: 16 })), /made too many rooms/);
    assert.match(await greedy.refusal("one-more"), /made too many rooms/);
    await greedy.join("a");
  });

  it("disk, of which a refused command takes none", async () => {
    const greedy = visitor(server);
    const client = await greedy.join("disk");
    const { body } = await server.sendRequest("POST", "api/rooms", { body: { guests: "view" } });
    const onlooker = await greedy.join(body.name);
    for (let count = 0; count < 20; count++) onlooker.send(JSON.stringify(SPLASH).padEnd(60_000));
    await onlooker.sendRequest({ type: "ping" });
    await client.applyCommand(SPLASH);

    assert.match(await exhaust(() => greedy.sendRequest("POST", "api/rooms/disk/commands", Array(1000).fill({ ...SPLASH, power: 1 / 3, from: [1 / 3, 1 / 3] }))), /disk/);
    await waitUntil(async () => (await runConcurrently(500, () => client.sendRequest(SPLASH))).some(({ message }) => /disk/.test(message)));
    await (await visitor(server).join("disk")).applyCommand(SPLASH);
  });

  it("key frames, apart from pictures", async () => {
    const greedy = visitor(server);
    const query = "width=2200&height=2200&frames=none";
    await greedy.join("keys", query);
    assert.match(await exhaust(() => greedy.sendRequest("POST", "api/qr", { text: "a" })), /too many pictures/);
    let joins = 0;
    for (let first; first?.type !== "error" && joins < 1000; joins++) {
      const client = await TestClient.connect(server, `rooms/keys/ws?${query}`, { localAddress: greedy.localAddress });
      await client.sendRequest({ type: "ping" });
      await client.close();
      [first] = client.messages;
      if (first.type === "error") assert.match(first.message, /joining too often/);
    }
    assert.ok(joins > 30 && joins < 1000, `${joins} joins`);
    await visitor(server).join("keys", query);
  });

  it("Motion JPEG", async () => {
    const { localAddress } = visitor(server);
    await server.sendRequest("POST", "api/rooms", { body: { name: "film" } });
    const stream = (width, from) => startRequest(`${server.url}rooms/film/stream.mjpg?fps=60&width=${width}`, { localAddress: from });
    const answers = [await stream(3000, localAddress), await stream(3001, localAddress), await stream(3001, "127.0.0.1")];
    answers.forEach((answer) => answer.destroy());
    assert.deepEqual(answers.map(({ statusCode }) => statusCode), [200, 429, 200]);
  });

  it("replay work", async () => {
    const greedy = visitor(server);
    const uploads = await runConcurrently(4, async () => {
      const socket = connect({ port: server.port, host: "127.0.0.1", localAddress: greedy.localAddress });
      socket.write("POST /api/replays HTTP/1.1\r\nHost: localhost\r\nContent-Length: 99\r\nExpect: 100-continue\r\n\r\n");
      await once(socket, "data");
      return socket;
    });
    assert.match((await greedy.sendRequest("POST", "api/rooms/a/replays")).body, /at most 4 replays at a time/);
    assert.equal((await visitor(server).sendRequest("POST", "api/rooms/a/replays")).status, 201);
    uploads.forEach((socket) => socket.destroy());
    await waitUntil(async () => (await greedy.sendRequest("POST", "api/rooms/a/replays")).status === 201);
  });
});

describe("a class of forty behind one address", () => {
  const server = useServer({ flags: ["--max-load", "1"] });

  it("loads the page, plays together, and has a pond and a replay each", async () => {
    const school = visitor(server);
    const pupils = await runConcurrently(40, async (index) => {
      const answers = await runConcurrently(6, () => school.sendRequest("GET", "assets/room.js"));
      answers.push(await school.sendRequest("POST", "api/rooms", { name: `own-${index}` }));
      answers.push(await school.sendRequest("POST", "api/qr", { text: "a link" }));
      answers.push(await school.sendRequest("GET", `rooms/own-${index}/frame.png?width=400`));
      assert.deepEqual(answers.filter(({ status }) => status > 201), []);
      return { together: await school.join("class"), alone: await school.join(`own-${index}`, "") };
    });
    await Promise.all(pupils.map(({ together }) => runConcurrently(60, () => together.applyCommand({ ...SPLASH, from: [20, 20] }))));
    for (let index = 0; index < pupils.length; index++) {
      const { id } = JSON.parse((await school.sendRequest("POST", `api/rooms/own-${index}/replays`)).body);
      await (await TestClient.connect(server, `replays/${id}/ws`, { localAddress: school.localAddress })).waitForMessage("hello");
    }
    assert.ok(pupils.every(({ together, alone }) => !together.closeCode && !alone.closeCode));
  });
});
