import assert from "node:assert/strict";
import { once } from "node:events";
import { connect } from "node:net";
import { text } from "node:stream/consumers";
import { describe, it } from "node:test";
import { TestClient } from "../support/client.js";
import { useServer } from "../support/server.js";
import { waitUntil } from "../support/wait-until.js";

describe("HTTP", () => {
  const server = useServer({
    flags: ["--allow-host", "Pond.Example", "--allow-origin", "https://friend.example:443/", "--embed-origin", "https://blog.example"],
  });

  /** Writes `bytes`, and resolves to everything received until the connection closes. */
  async function sendRawRequest(bytes) {
    const socket = connect(server.port, "127.0.0.1");
    await once(socket, "connect");
    socket.write(bytes);
    return text(socket);
  }
  const sendGet = (target, host = "localhost") => sendRawRequest(`GET ${target} HTTP/1.1\r\nHost: ${host}\r\nConnection: close\r\n\r\n`);

  it("redirects with relative URLs, with or without a trailing slash", async () => {
    for (const [path, location] of [
      ["", "rooms/main"],
      ["?look=paper", "rooms/main?look=paper"],
      ["rooms", "rooms/"],
      ["rooms/a/?embed=view", "../a?embed=view"],
      ["history/a/", "../a"],
    ]) {
      assert.equal((await server.sendRequest("GET", path)).headers.get("location"), location);
    }
  });

  it("serves pages with a strict Content-Security-Policy, and returns 304 for a matching ETag", async () => {
    const { status, headers } = await server.sendRequest("GET", "rooms/a?utm=[x]|y");
    assert.equal(status, 200);
    assert.match(headers.get("content-security-policy"), /^default-src 'none';.* frame-ancestors 'self' https:\/\/blog.example$/);
    assert.doesNotMatch(headers.get("content-security-policy"), /'unsafe/);
    assert.equal(headers.get("referrer-policy"), "no-referrer");
    const revalidated = await server.sendRequest("GET", "rooms/a", { headers: { "if-none-match": headers.get("etag") } });
    assert.equal(revalidated.status, 304);
    const head = await server.sendRequest("HEAD", "rooms/a");
    assert.deepEqual([head.headers.get("content-length"), head.body.length], [headers.get("content-length"), 0]);
  });

  it("serves only embedded assets", async () => {
    assert.match(await sendGet("/assets/looks.json"), /^HTTP\/1.1 200/);
    assert.match(await sendGet("/assets/../CMakeLists.txt"), /^HTTP\/1.1 404/);
  });

  it("returns 403 for an unknown Host, except on /healthz", async () => {
    for (const host of ["localhost:1", "127.0.0.1", "[::1]:8080", "192.168.1.9:80", "pond.example", "POND.example:8"]) {
      assert.match(await sendGet("/rooms/a", host), /^HTTP\/1.1 200/, host);
    }
    assert.match(await sendGet("/rooms/a", "rebound.example"), /^HTTP\/1.1 403[^]*--allow-host/);
    assert.match(await sendGet("/rooms/a", "localhost.rebound.example"), /^HTTP\/1.1 403/);
    assert.match(await sendGet("/healthz", "balancer.example"), /^HTTP\/1.1 200/);
  });

  it("accepts sockets and POSTs only from its own origin and --allow-origin", async () => {
    const post = (origin) => server.sendRequest("POST", "api/rooms/a/commands", { body: { type: "reset" }, headers: { origin } });
    for (const origin of ["https://stranger.example", "null", "http://127.0.0.1:1", "https://blog.example"]) {
      await assert.rejects(TestClient.connect(server, "rooms/a/ws", { origin }), /403/);
      const { status, headers, body } = await post(origin);
      assert.deepEqual([status, headers.get("access-control-allow-origin")], [403, null]);
      assert.match(body.message, /--allow-origin/);
    }
    for (const origin of [new URL(server.url).origin, "https://friend.example"]) {
      await TestClient.join(server, "a", { origin });
      assert.equal((await post(origin)).status, 200);
    }
    const preflight = await server.sendRequest("OPTIONS", "api/rooms", { headers: { origin: "https://friend.example" } });
    assert.equal(preflight.headers.get("access-control-allow-origin"), "https://friend.example");
  });

  it("returns 400, 404, 405 or 413 with the cause for an invalid request", async () => {
    assert.match(await sendRawRequest("hello there\r\n\r\n"), /^HTTP\/1.1 400[^]*not an HTTP/);
    assert.match(await sendGet(`/${"a".repeat(40_000)}`), /^HTTP\/1.1 413[^]*headers/);
    assert.match(await sendGet("/rooms/%zz"), /^HTTP\/1.1 400/);
    assert.match(await sendGet("/rooms/a/ws"), /^HTTP\/1.1 400[^]*WebSocket/);
    assert.match(await sendGet("/rooms/a%0d%0aX:y/"), /Location: ..\/a%0D%0AX%3Ay\r\n/);
    assert.equal((await server.sendRequest("GET", "nowhere")).status, 404);
    const wrongMethod = await server.sendRequest("PUT", "api/rooms/a");
    assert.deepEqual([wrongMethod.status, wrongMethod.headers.get("allow")], [405, "GET, PATCH, DELETE"]);
  });

  it("returns 413 for an oversized body before it is sent", async () => {
    const head = "POST /api/replays HTTP/1.1\r\nHost: localhost\r\nContent-Length: 64000001\r\n\r\n";
    assert.match(await sendRawRequest(head), /^HTTP\/1.1 413[^]*at most 64000000 bytes/);
    const chunked = "POST /api/rooms HTTP/1.1\r\nHost: localhost\r\nTransfer-Encoding: chunked\r\n\r\n200000\r\n";
    assert.match(await sendRawRequest(chunked), /^HTTP\/1.1 413/);
  });

  it("rejects a Transfer-Encoding other than chunked, and never reads that body as a request", async () => {
    for (const [coding, status] of [["gzip", 400], ["chunked, gzip", 400], ["gzip, chunked", 501], ["chunked\r\nTransfer-Encoding: gzip", 400]]) {
      const head = `POST /api/rooms HTTP/1.1\r\nHost: localhost\r\nTransfer-Encoding: ${coding}\r\n\r\n`;
      const responses = await sendRawRequest(`${head}GET /healthz HTTP/1.1\r\nHost: localhost\r\n\r\n`);
      assert.deepEqual(responses.match(/^HTTP\/1.1 \d+/gm), [`HTTP/1.1 ${status}`], coding);
    }
  });

  it("takes the host from an absolute-form target, rejects a second Host, and sends Date", async () => {
    assert.match(await sendGet("http://pond.example:81?look=paper", "rebound.example"), /^HTTP\/1.1 302[^]*Location: rooms\/main\?look=paper/);
    assert.match(await sendGet("http://rebound.example/rooms/a"), /^HTTP\/1.1 403/);
    assert.match(await sendGet("/rooms/a", "localhost\r\nHost: rebound.example"), /^HTTP\/1.1 400/);
    const date = (await server.sendRequest("GET", "healthz")).headers.get("date");
    assert.equal(new Date(date).toUTCString(), date);
  });

  it("reads a key from a second Sec-WebSocket-Protocol line", async () => {
    const { name, keys } = (await server.sendRequest("POST", "api/rooms", { body: { visibility: "private" } })).body;
    const socket = connect(server.port, "127.0.0.1");
    let received = "";
    socket.on("data", (bytes) => (received += bytes));
    const headers = ["Host: localhost", "Connection: upgrade", "Upgrade: websocket", "Sec-WebSocket-Version: 13", `Sec-WebSocket-Key: ${"A".repeat(22)}==`];
    const protocols = ["pond", `key.${keys.view}`].map((protocol) => `Sec-WebSocket-Protocol: ${protocol}`);
    socket.write(`GET /rooms/${name}/ws HTTP/1.1\r\n${[...headers, ...protocols].join("\r\n")}\r\n\r\n`);
    assert.equal((await waitUntil(() => /"type":"(\w+)"/.exec(received)))[1], "hello");
    socket.destroy();
  });

  it("responds to pipelined requests in order", async () => {
    const post = 'POST /api/rooms/p/commands HTTP/1.1\r\nHost: localhost\r\nContent-Length: 16\r\n\r\n{"type":"reset"}';
    const responses = await sendRawRequest(`${post}GET /healthz HTTP/1.1\r\nHost: localhost\r\nConnection: close\r\n\r\n`);
    assert.match(responses, /\{"tick":\d+\}\nHTTP\/1.1 200[^]*ok\n$/);
  });
});
