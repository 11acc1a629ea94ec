import { once } from "node:events";
import { connect, createServer } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";

/** A bad network on loopback, in front of a local port. Its conditions can change while it runs. */
export class FaultProxy {
  /** Each way. */
  delayMs = 0;
  /** Each way, for each connection. */
  bytesPerSecond = Infinity;

  #server;
  #links = new Set();
  #resumed = Promise.resolve();

  static async start(targetPort) {
    const proxy = new FaultProxy();
    proxy.#server = createServer({ noDelay: true }, (client) => proxy.#link(client, targetPort));
    await once(proxy.#server.listen(0, "127.0.0.1"), "listening");
    return proxy;
  }

  get port() {
    return this.#server.address().port;
  }

  get url() {
    return `http://127.0.0.1:${this.port}/`;
  }

  /** Holds everything back, and loses nothing, until the returned function is called. */
  pause() {
    let resume;
    this.#resumed = new Promise((resolve) => (resume = resolve));
    return resume;
  }

  /** The present connections look open for ever but carry nothing, as after a tablet's sleep. New ones work. */
  blackHole() {
    for (const link of this.#links) link.dead = true;
  }

  async stop() {
    for (const { sockets } of this.#links) sockets.forEach((socket) => socket.destroy());
    await once(this.#server.close(), "close");
  }

  #link(client, port) {
    const server = connect({ host: "127.0.0.1", port, noDelay: true });
    const link = { sockets: [client, server], dead: false };
    this.#links.add(link);
    this.#forward(link, client, server);
    this.#forward(link, server, client);
  }

  #forward(link, from, to) {
    let queue = Promise.resolve();
    let wireFreeAt = 0;
    const deliver = (bytes, action) => {
      wireFreeAt = Math.max(wireFreeAt, performance.now()) + (1000 * bytes) / this.bytesPerSecond;
      const due = wireFreeAt + this.delayMs;
      queue = queue.then(async () => {
        if (due > performance.now()) await sleep(due - performance.now(), undefined, { ref: false });
        await this.#resumed;
        if (!link.dead && to.writable) action();
      });
    };
    from.on("data", (chunk) => deliver(chunk.length, () => to.write(chunk)));
    from.on("close", () => deliver(0, () => to.end()));
    from.on("error", () => {}); // "close" follows
  }
}
