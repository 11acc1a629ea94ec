import { once } from "node:events";
import { connect, createServer } from "node:net";
import { withTimeout } from "./wait-until.js";

/** Matches a request that writes the record of a room with an owner. */
export const RECORD_WRITE = /"key_hashes":/;

/** A TCP proxy on loopback in front of Redis, which can suspend one connection at a chosen request. */
export class RedisProxy {
  /** The port that new connections go to. Changing it leaves existing connections open. */
  targetPort;

  #server;
  #sockets = new Set();
  #breakpoint;

  static async start(targetPort) {
    const proxy = new RedisProxy();
    proxy.targetPort = targetPort;
    proxy.#server = createServer({ noDelay: true, allowHalfOpen: true }, (client) => proxy.#forwardConnection(client));
    await once(proxy.#server.listen(0, "127.0.0.1").unref(), "listening");
    return proxy;
  }

  get port() {
    return this.#server.address().port;
  }

  /**
   * Buffers the next request that matches `pattern`, and all later ones on its connection. Resolves, once it has arrived,
   * to a function that delivers them, even if their sender has disconnected by then.
   */
  holdRequest(pattern) {
    return this.#setBreakpoint(pattern, "requests");
  }

  /** Like `holdRequest`, but Redis executes the request, and the replies are buffered. */
  holdReply(pattern) {
    return this.#setBreakpoint(pattern, "replies");
  }

  async stop() {
    this.#sockets.forEach((socket) => socket.destroy());
    await once(this.#server.close(), "close");
  }

  #setBreakpoint(pattern, direction) {
    return withTimeout(new Promise((resolve) => (this.#breakpoint = { pattern, direction, resolve })), `a Redis request matching ${pattern}`);
  }

  #forwardConnection(client) {
    const redis = connect({ host: "127.0.0.1", port: this.targetPort, noDelay: true });
    const queues = { requests: Promise.resolve(), replies: Promise.resolve() };
    client.on("data", (chunk) => {
      if (!this.#breakpoint?.pattern.test(chunk.toString("latin1"))) return;
      const { direction, resolve } = this.#breakpoint;
      this.#breakpoint = undefined;
      const released = new Promise((release) => resolve(release));
      queues[direction] = queues[direction].then(() => released);
    });
    for (const [direction, source, destination] of [["requests", client, redis], ["replies", redis, client]]) {
      const enqueue = (action) => (queues[direction] = queues[direction].then(() => destination.writable && action()));
      this.#sockets.add(source.unref());
      source.on("data", (chunk) => enqueue(() => destination.write(chunk)));
      for (const event of ["end", "close"]) source.on(event, () => enqueue(() => destination.end()));
      source.on("error", () => {}); // "close" follows
    }
  }
}
