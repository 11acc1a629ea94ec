// Requests and assertions that the tests of access and faults share.
import assert from "node:assert/strict";
import { once } from "node:events";
import { mkdirSync, writeFileSync } from "node:fs";
import { connect } from "node:net";
import { join } from "node:path";
import { after, before } from "node:test";
import { TestClient } from "./client.js";
import { RedisServer } from "./redis.js";
import { startServer } from "./server.js";
import { waitUntil, withTimeout } from "./wait-until.js";

export const SPLASH = { type: "splash", x: 10, y: 10 };
export const STORES = ["files", "Redis"];

/** Like `useServer`, on one of `STORES`. The result also has `redis` (if any), `location` for `pond move`, and `restartInPlace`. */
export function useServerWithStore(store) {
  const server = {};
  before(async () => {
    server.redis = store === "Redis" ? await RedisServer.start() : undefined;
    Object.assign(server, await startServer({ flags: server.redis ? ["--redis", server.redis.url()] : [] }));
    server.location = server.redis?.url() ?? server.data;
    server.restartInPlace = async () => Object.assign(server, await server.restart());
  });
  after(async () => {
    await server.stop?.();
    await server.redis?.kill();
  });
  return server;
}

/** Resolves to the body of a request that must return `expectedStatus`. */
export async function expectStatus(expectedStatus, response) {
  const { status, body } = await withTimeout(response, "an HTTP response");
  assert.equal(status, expectedStatus, `expected status ${expectedStatus}, got ${status}: ${body.message ?? ""}`);
  return body;
}

export const createRoom = (server, fields) => expectStatus(201, server.sendRequest("POST", "api/rooms", { body: { width: 64, height: 48, ...fields } }));
export const getRoom = (server, name, key) => server.sendRequest("GET", `api/rooms/${name}`, { key });
export const patchRoom = (server, name, key, body) => server.sendRequest("PATCH", `api/rooms/${name}`, { key, body });
export const deleteRoom = (server, name, key) => server.sendRequest("DELETE", `api/rooms/${name}`, { key });
export const deleteAsOperator = (server, name) => server.sendRequest("DELETE", `api/status/rooms/${name}`, { key: server.operatorToken });
export const postCommand = (server, name, key, body = SPLASH) => server.sendRequest("POST", `api/rooms/${name}/commands`, { key, body });
export const replaceKeys = (server, name, key) => server.sendRequest("POST", `api/rooms/${name}/keys`, { key });
export const openHistory = (server, name, key) => server.sendRequest("POST", `api/rooms/${name}/replays`, { key });
export const downloadLog = (server, name, key) => server.sendRequest("GET", `rooms/${name}/log`, { key });

/** Repeats `sendRequest` until it returns `expectedStatus`, and resolves to that response's body. */
export async function waitForStatus(expectedStatus, sendRequest) {
  let response;
  try {
    await waitUntil(async () => (response = await withTimeout(sendRequest(), "an HTTP response")).status === expectedStatus);
  } catch (cause) {
    throw new Error(`expected status ${expectedStatus}, last got ${response?.status}: ${response?.body.message ?? ""}`, { cause });
  }
  return response.body;
}

export const waitForReadiness = (server, expectedStatus) => waitForStatus(expectedStatus, () => server.sendRequest("GET", "readyz"));

/** Waits until the server closes `client`. Resolves to the close code, and the code and message of the last error. */
export async function waitForClose(client) {
  const closeCode = await withTimeout(client.closed, "the server to close a socket");
  const { code, message } = client.messages.findLast(({ type }) => type === "error") ?? {};
  return { closeCode, code, message };
}

/** Joins a room that must refuse the socket without sending anything else. Resolves like `waitForClose`. */
export async function expectJoinError(server, name, options) {
  const client = await TestClient.connect(server, `rooms/${name}/ws`, options);
  assert.equal((await waitUntil(() => client.messages[0])).type, "error");
  const result = await waitForClose(client);
  assert.deepEqual([client.messages.length, client.binaryCount], [1, 0]);
  return result;
}

/** Asserts that every way into room `name` reports it as deleted, without a key and with `oldKey`. */
export async function assertDeleted(server, name, oldKey) {
  const expected = { code: "not_found", message: `room ${name} was deleted` };
  for (const key of new Set([undefined, oldKey])) {
    assert.deepEqual(await expectJoinError(server, name, { key }), { closeCode: 1008, ...expected });
    for (const sendRequest of [postCommand, getRoom, downloadLog, openHistory]) {
      const { code, message } = await expectStatus(404, sendRequest(server, name, key));
      assert.deepEqual({ code, message }, expected, sendRequest.name);
    }
  }
}

/** Sends a request, and resets the connection when the response begins, so that the caller never learns its contents. */
export async function sendAndDropResponse(server, method, path, { key, body = {} } = {}) {
  const text = JSON.stringify(body);
  const headers = ["Host: localhost", `Content-Length: ${text.length}`, ...(key ? [`Authorization: Bearer ${key}`] : [])];
  const socket = connect(server.port, "127.0.0.1");
  socket.write(`${method} /${path} HTTP/1.1\r\n${headers.join("\r\n")}\r\n\r\n${text}`);
  const [start] = await once(socket, "data");
  socket.resetAndDestroy();
  assert.match(String(start), /^HTTP\/1.1 20/);
}

export const formatLog = (...lines) =>
  [{ format: "pond-log", version: 1, width: 32, height: 32 }, ...lines].map((line) => `${JSON.stringify(line)}\n`).join("");

/** Writes `text` as the log of room `name` in the data directory `data`, and returns the file's path. */
export function writeRoomLog(data, name, text) {
  mkdirSync(join(data, "rooms", name), { recursive: true });
  const path = join(data, "rooms", name, "log.jsonl");
  writeFileSync(path, text);
  return path;
}

/** A log with `splashCount` splashes, 30 ticks apart. 73 kB of blank lines follow each, so it is large but quick to load. */
export function formatPaddedLog(splashCount) {
  const padding = `${" ".repeat(999)}\n`.repeat(73);
  const lines = Array.from({ length: splashCount }, (_, index) => `${JSON.stringify({ tick: 30 * index, ...SPLASH })}\n${padding}`);
  return `${formatLog()}${lines.join("")}{"tick":${30 * splashCount},"type":"end"}\n`;
}
