import assert from "node:assert/strict";
import { after, before, describe, it } from "node:test";
import { TestClient } from "../support/client.js";
import { useServer } from "../support/server.js";
import { waitUntil } from "../support/wait-until.js";

const SPLASH = { type: "splash", x: 10, y: 10 };

describe("a room's socket", () => {
  let observer;
  // Another client in the same room must still get frames, and no error, after all tests.
  after(async () => {
    const tick = await observer.applyCommand(SPLASH);
    await waitUntil(() => observer.picture.tick >= tick);
    assert.deepEqual(observer.messages.filter(({ type }) => type === "error"), []);
  });
  const server = useServer({ flags: ["--threads", "2"] });
  before(async () => {
    observer = await TestClient.join(server, "shared");
    await observer.applyCommand({ type: "rain", on: true });
  });

  it("sends hello with the configuration that the first client chose", async () => {
    const first = await TestClient.join(server, "setup", { query: "width=33&height=17&look=retro&damping=0.95" });
    const second = await TestClient.join(server, "setup", { query: "width=100&look=paper" });
    for (const { hello } of [first, second]) {
      const rain = { on: false, rate: 15, power: 0.3 };
      const expected = { type: "hello", protocol: 1, width: 33, height: 17, look: "retro", damping: 0.95, paused: false, rain };
      assert.deepEqual(hello, { ...hello, ...expected });
    }
  });

  it("uses the default for an empty parameter", async () => {
    const { hello } = await TestClient.join(server, "blank", { query: "width=&height=&look=" });
    assert.deepEqual([hello.width, hello.height, hello.look], [480, 270, "lagoon"]);
  });

  it("sends two clients, on two threads, the same picture and settings", async () => {
    const [firstClient, secondClient] = [await TestClient.join(server, "two"), await TestClient.join(server, "two")];
    await firstClient.applyCommand({ type: "island", x: 30, y: 30, from: [40, 30] });
    await secondClient.applyCommand(SPLASH);
    await firstClient.applyCommand({ type: "pause", on: true });
    assert.equal((await secondClient.waitForMessage("settings")).paused, true);
    const tick = await secondClient.applyCommand({ ...SPLASH, x: 50 });
    await waitUntil(() => firstClient.picture?.tick === tick && secondClient.picture?.tick === tick);
    assert.deepEqual(firstClient.picture.shade, secondClient.picture.shade);
    assert.equal(secondClient.picture.mask[30 * 64 + 35], 1);
    assert.notEqual(firstClient.picture.shade[10 * 64 + 50], firstClient.picture.view.look.rest);
  });

  it("defers the response to an early command until after hello", async () => {
    const client = await TestClient.connect(server, "rooms/eager/ws");
    client.send("nonsense");
    await client.applyCommand(SPLASH);
    assert.equal(client.messages[0].type, "hello");
  });

  it("keeps acknowledging commands of a client that never sends seen, and sends it at most 59 binary messages", async () => {
    const silentClient = await TestClient.join(server, "shared");
    silentClient.acknowledges = false;
    const first = await silentClient.applyCommand(SPLASH);
    await waitUntil(async () => (await silentClient.applyCommand(SPLASH)) > first + 130);
    assert.ok(silentClient.binaryCount <= 59, `${silentClient.binaryCount} messages`);
  });

  it("accepts a command in fragments, with a ping between them", async () => {
    const client = await TestClient.join(server, "shared");
    client.socket.send('{"type":"spl', { fin: false });
    client.socket.ping();
    client.socket.send('ash","x":1,"y":2,"id":7}', { fin: true });
    assert.equal((await client.waitForMessage("ack")).id, 7);
  });

  it("returns the error code and cause for an invalid message, and stays open", async () => {
    const client = await TestClient.join(server, "shared");
    for (const [text, code, message] of [
      ['{"type":"splash",', "bad_json", /unexpected end/],
      ["[1]", "bad_json", /a JSON object/],
      ["[".repeat(30_000), "bad_json", /nested/],
      ['{"type":"splosh"}', "unknown_type", /type must be one of splash/],
      ['{"type":"splash","x":1,"y":1,"powr":1}', "unknown_field", /"powr"/],
      ['{"type":"splash","x":"1","y":1}', "wrong_type", /^x must be a number/],
      ['{"type":"splash","x":1}', "missing_field", /^y is missing/],
      ['{"type":"splash","x":64,"y":1}', "out_of_range", /^x must be at least 0 and below 64, got 64/],
      ['{"type":"splash","x":1,"y":1,"power":7}', "out_of_range", /^power must be from 0.005 to 1, got 7$/],
      ['{"type":"damping","value":1e999}', "out_of_range", /too large/],
      ['{"type":"seen","count":1000000}', "out_of_range", /binary messages sent/],
      ['{"type":"introduce","name":"a\\nb","colour":"#000000"}', "out_of_range", /one line/],
      ['{"type":"introduce","name":"a","colour":"url(x)"}', "out_of_range", /colour/],
      ['{"type":"playback","tick":0}', "forbidden", /live room/],
    ]) {
      client.send(text);
      const error = await client.waitForMessage("error");
      assert.equal(error.code, code, text);
      assert.match(error.message, message);
    }
    assert.equal((await client.sendRequest({ type: "look", name: "oil" })).code, "out_of_range");
    await client.applyCommand(SPLASH);
  });

  for (const [description, code, send] of [
    ["a binary message", 1003, (socket) => socket.send(Buffer.from("{}"))],
    ["bad UTF-8", 1007, (socket) => socket.send(Buffer.from([0x22, 0xff, 0x22]), { binary: false })],
    ["an oversized message", 1009, (socket) => socket.send(" ".repeat(65_537))],
    ["an unmasked frame", 1002, (socket) => socket.send("{}", { mask: false })],
    ["reserved bits", 1002, (socket) => socket._socket.write(Buffer.from([0xf1, 0x80, 0, 0, 0, 0]))],
    ["a bad close code", 1002, (socket) => socket._socket.write(Buffer.from([0x88, 0x82, 0, 0, 0, 0, 0, 5]))],
  ]) {
    it(`closes with ${code} for ${description}`, async () => {
      const client = await TestClient.join(server, "shared");
      send(client.socket);
      assert.equal(await client.closed, code);
    });
  }

  it("closes with 1008 and the cause for an invalid name or parameter, and creates no room", async () => {
    for (const [path, message] of [
      ["rooms/a%20b/ws", /room's name must be/],
      ["rooms/..%2F..%2Fx/ws", /room's name must be/],
      [`rooms/${"n".repeat(65)}/ws`, /1 to 64/],
      ["rooms/new/ws?width=15", /width must be an integer from 16 to 4096, got 15/],
      ["rooms/new/ws?height=big", /height must be an integer/],
      ["rooms/new/ws?look=oil", /look must be one of/],
      ["rooms/new/ws?widht=100", /no field "widht"/],
      ["rooms/new/ws?width=20&width=30", /twice/],
    ]) {
      const client = await TestClient.connect(server, path);
      assert.equal(await client.closed, 1008, path);
      assert.match(client.messages[0].message, message);
    }
    assert.equal((await server.sendRequest("GET", "api/rooms/new")).status, 404);
  });

  it("accepts a burst of 1200 strokes, and returns rate_limited for bursts of 4000", async () => {
    const client = await TestClient.join(server, "flood");
    const send = (count) => Promise.all(Array.from({ length: count }, () => client.sendRequest({ ...SPLASH, from: [20, 20] })));
    assert.deepEqual(new Set((await send(1200)).map(({ type }) => type)), new Set(["ack"]));
    await waitUntil(async () => (await send(4000)).some(({ code }) => code === "rate_limited"));
    await waitUntil(async () => (await client.sendRequest(SPLASH)).type === "ack");
  });

  it("disconnects a client that never reads its responses", async () => {
    const client = await TestClient.join(server, "unread");
    client.socket.pause();
    const flood = setInterval(() => {
      for (let i = 0; i < 200 && client.socket.bufferedAmount < 1e6; i++) {
        client.send({ type: "?".repeat(40), id: "x".repeat(64) });
      }
    }, 5);
    const countConnections = async () => (await server.sendRequest("GET", "api/rooms/unread")).body.connections;
    assert.equal(await countConnections(), 1);
    await waitUntil(async () => (await countConnections()) === 0).finally(() => clearInterval(flood));
    client.socket.terminate();
  });

  it("broadcasts the member list and pointer positions", async () => {
    const [firstClient, secondClient] = [await TestClient.join(server, "people"), await TestClient.join(server, "people")];
    const { person } = await firstClient.waitForMessage("you");
    firstClient.send({ type: "introduce", name: "<b>Héron</b>", colour: "#ff8800" });
    firstClient.send({ type: "pointer", x: 5.5, y: 6 });
    assert.deepEqual((await secondClient.waitForMessage("pointers")).moved, [[person, 5, 6]]);
    const people = await secondClient.waitForMessage("people", ({ count, listed }) => count === 2 && listed.length > 0);
    assert.deepEqual(people.listed, [{ person, name: "<b>Héron</b>", colour: "#ff8800" }]);
    await firstClient.close();
    await secondClient.waitForMessage("people", ({ count, listed }) => count === 1 && listed.length === 0);
  });
});
