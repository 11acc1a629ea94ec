import assert from "node:assert/strict";
import { once } from "node:events";
import WebSocket from "ws";
import { Decoder } from "../../client-web/codec/decoder.js";
import { LOOKS } from "./project.js";
import { waitUntil } from "./wait-until.js";

/** A script on a room's or replay's socket. It keeps every text message, and decodes with the page's decoder. */
export class TestClient {
  messages = [];
  binaryCount = 0;
  /** The close code, once there is one. */
  closeCode;
  /** Set it to false for a client that never says what it has seen. */
  acknowledges = true;

  #decoder = new Decoder(LOOKS);
  #decoding = Promise.resolve();
  #awaited = new Map();
  #lastId = 0;

  /** `path` is below the server's address. Resolves once the socket is open; `ws` options pass through. */
  static async connect(server, path, { key, visitor, ...options } = {}) {
    const protocols = key || visitor ? ["pond", key && `key.${key}`, visitor && `visitor.${visitor}`] : [];
    const client = new TestClient(new WebSocket(server.url.replace("http", "ws") + path, protocols.filter(Boolean), options));
    await once(client.socket, "open");
    return client;
  }

  /** Joins a room, small unless `query` says otherwise, and waits for `hello`. */
  static async join(server, room, { query = "width=64&height=48", ...options } = {}) {
    const client = await TestClient.connect(server, `rooms/${room}/ws?${query}`, options);
    client.hello = await waitUntil(() => client.messages[0]);
    assert.equal(client.hello.type, "hello", client.hello.message);
    return client;
  }

  constructor(socket) {
    this.socket = socket;
    socket.on("message", (data, isBinary) => (isBinary ? this.#onBinary(data) : this.#onText(JSON.parse(data))));
    socket.on("error", () => {}); // "close" follows
    /** Resolves to the close code. */
    this.closed = new Promise((resolve) => socket.once("close", (code) => resolve((this.closeCode = code))));
  }

  get picture() {
    return this.#decoder.picture;
  }

  send(message) {
    this.socket.send(typeof message === "string" ? message : JSON.stringify(message));
  }

  /** Sends a message with an id. Resolves to its answer, or to nothing if the socket closes first. */
  sendRequest(message) {
    const id = `ask-${++this.#lastId}`;
    this.send({ ...message, id });
    return Promise.race([new Promise((resolve) => this.#awaited.set(id, resolve)), this.closed.then(() => undefined)]);
  }

  /** Resolves to the tick at which a command was applied, and fails if it was not. */
  async applyCommand(command) {
    const answer = await this.sendRequest(command);
    assert.equal(answer?.type, "ack", answer?.message);
    return answer.tick;
  }

  /** Waits for a message of this type that `predicate` accepts, and removes it from `messages`. */
  async waitForMessage(type, predicate = () => true) {
    const message = await waitUntil(() => this.messages.find((each) => each.type === type && predicate(each)));
    this.messages.splice(this.messages.indexOf(message), 1);
    return message;
  }

  close() {
    this.socket.close(1000);
    return this.closed;
  }

  #onText(message) {
    const resolve = this.#awaited.get(message.id);
    this.#awaited.delete(message.id);
    resolve ? resolve(message) : this.messages.push(message);
  }

  #onBinary(data) {
    const count = ++this.binaryCount;
    this.#decoding = this.#decoding.then(async () => {
      await this.#decoder.decode(new Uint8Array(data));
      if (this.acknowledges) this.send({ type: "seen", count });
    });
  }
}
