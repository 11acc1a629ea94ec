/** @import { Cancel, Clock } from "./clock.js" */
/** @import { ClientMessage, ServerMessage } from "./messages.js" */
import { systemClock } from "./clock.js";
import { Heartbeat } from "./heartbeat.js";
import { PROTOCOL_VERSION } from "./messages.js";

const HELLO_TIMEOUT_MS = 8000;
const INITIAL_RETRY_DELAY_MS = 1000;
const MAX_RETRY_DELAY_MS = 10_000;
/** A socket that closes sooner than this does not reset the backoff, which protects a server in a crash loop. */
const STABLE_CONNECTION_MS = 5000;

/** Close codes after which a retry would fail in the same way. */
const FINAL_CLOSE_CODES = [1002, 1003, 1007, 1008, 1009];

/**
 * `reason` and `code` are from the server's last error, if it closed with one. Only "rejected" is final.
 * @typedef {{state: "connecting" | "loading" | "open" | "reconnecting" | "rejected", reason?: string,
 *   code?: string, progress?: number}} ConnectionStatus
 */

/**
 * @typedef {object} ConnectionListener
 * @property {(status: ConnectionStatus) => void} status
 * @property {(message: ServerMessage) => void} message the first message of every socket is `hello`
 * @property {(bytes: Uint8Array<ArrayBuffer>) => void} binary
 */

/**
 * @typedef {object} ConnectionOptions
 * @property {Clock} [clock]
 * @property {() => number} [random] returns a number in [0, 1)
 */

/** A WebSocket to a room or replay. It reconnects when the socket closes or times out. */
export class Connection {
  /** Total payload size of all received messages. */
  bytesReceived = 0;

  #listener;
  #clock;
  #random;
  #openSocket;
  #heartbeat;

  /** @type {WebSocket | undefined} */
  #socket;
  /** When the current socket received `hello`, in milliseconds. @type {number | undefined} */
  #joinedAtMs;
  /** Cancels the `hello` timeout or the retry timer. @type {Cancel | undefined} */
  #cancelTimer;
  #failureCount = 0;
  #isBackingOff = false;
  #isStreaming = true;

  /**
   * @param {() => WebSocket} openSocket
   * @param {ConnectionListener} listener
   * @param {ConnectionOptions} [options]
   */
  constructor(openSocket, listener, options = {}) {
    this.#openSocket = openSocket;
    this.#listener = listener;
    this.#clock = options.clock ?? systemClock;
    this.#random = options.random ?? Math.random;
    this.#heartbeat = new Heartbeat(this.#clock, {
      sendPing: () => this.send({ type: "ping" }),
      onTimeout: () => this.reconnect(),
    });
  }

  /** Opens a new socket, and closes the current one if there is one. */
  open() {
    this.close();
    this.#listener.status({ state: "connecting" });
    this.#connect();
  }

  /** Closes the socket and cancels any retry. */
  close() {
    this.#cancelTimer?.();
    this.#heartbeat.stop();
    if (this.#socket) {
      // A dead socket can take minutes to close, and its events must be ignored until then.
      this.#socket.onmessage = this.#socket.onclose = null;
      this.#socket.close();
    }
    this.#socket = this.#joinedAtMs = undefined;
    this.#isBackingOff = false;
  }

  /**
   * Drops `message` while disconnected. It is not queued, because a delayed command would apply to a different state.
   * @param {ClientMessage} message
   * @returns {boolean} whether it was sent
   */
  send(message) {
    if (this.#joinedAtMs === undefined) return false;
    this.#socket?.send(JSON.stringify(message));
    return true;
  }

  /**
   * Stops or resumes frames, on the current socket and on later ones.
   * @param {boolean} on
   */
  setStreaming(on) {
    if (on === this.#isStreaming) return;
    this.#isStreaming = on;
    // Skip the remaining backoff when the page becomes visible.
    if (on && this.#isBackingOff) this.#connect();
    if (this.#joinedAtMs === undefined) return;
    this.send({ type: "watch", on });
    if (on) this.#heartbeat.start();
    else this.#heartbeat.stop();
  }

  /**
   * Closes the socket and opens another after an exponential backoff. The jitter keeps a server's clients from
   * reconnecting simultaneously.
   * @param {string} [reason]
   */
  reconnect(reason) {
    if (this.#joinedAtMs !== undefined && this.#clock.now() - this.#joinedAtMs >= STABLE_CONNECTION_MS)
      this.#failureCount = 0;
    this.close();
    const maxDelayMs = Math.min(INITIAL_RETRY_DELAY_MS * 2 ** this.#failureCount++, MAX_RETRY_DELAY_MS);
    this.#cancelTimer = this.#clock.startTimer(maxDelayMs * (0.2 + 0.8 * this.#random()), () => this.#connect());
    this.#isBackingOff = true;
    this.#listener.status({ state: "reconnecting", reason });
  }

  #connect() {
    this.close();
    /** The last message, if it was an error. @type {{code: string, message: string} | undefined} */
    let lastError;
    const socket = (this.#socket = this.#openSocket());
    socket.binaryType = "arraybuffer";
    this.#cancelTimer = this.#clock.startTimer(HELLO_TIMEOUT_MS, () => this.reconnect());

    socket.onmessage = ({ data }) => {
      this.#heartbeat.recordActivity();
      this.bytesReceived += data.byteLength ?? data.length;
      lastError = undefined;
      if (typeof data !== "string") return this.#listener.binary(new Uint8Array(data));

      /** @type {ServerMessage} */
      const message = JSON.parse(data);
      if (message.type === "error") lastError = message;
      if (message.type === "incoming") this.#heartbeat.recordActivity(message.bytes);
      else if (message.type === "hello") this.#handleHello(message);
      else if (this.#joinedAtMs !== undefined) this.#listener.message(message);
      else if (message.type === "loading") this.#extendHelloTimeout(message.progress);
    };

    socket.onclose = ({ code, reason }) => {
      if (!FINAL_CLOSE_CODES.includes(code)) return this.reconnect(lastError?.message);
      this.#failPermanently(lastError?.message || reason || `the server closed with code ${code}`, lastError?.code);
    };
  }

  /** @param {number} progress of loading the room, from 0 to 1 */
  #extendHelloTimeout(progress) {
    this.#cancelTimer?.();
    this.#cancelTimer = this.#clock.startTimer(HELLO_TIMEOUT_MS, () => this.reconnect());
    this.#listener.status({ state: "loading", progress });
  }

  /** @param {import("./messages.js").HelloMessage} hello */
  #handleHello(hello) {
    if (hello.protocol !== PROTOCOL_VERSION) {
      this.#failPermanently(
        `the server uses protocol version ${hello.protocol}, but this page uses version ${PROTOCOL_VERSION}`,
      );
      return;
    }
    this.#cancelTimer?.();
    this.#joinedAtMs = this.#clock.now();
    if (this.#isStreaming) this.#heartbeat.start();
    else this.send({ type: "watch", on: false });
    this.#listener.message(hello);
    this.#listener.status({ state: "open" });
  }

  /**
   * @param {string} reason
   * @param {string} [code]
   */
  #failPermanently(reason, code) {
    this.close();
    this.#listener.status({ state: "rejected", reason, code });
  }
}
