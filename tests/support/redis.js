import { execFileSync, spawn } from "node:child_process";
import { randomInt } from "node:crypto";
import { once } from "node:events";
import { copyFileSync } from "node:fs";
import { createServer } from "node:net";
import { join } from "node:path";
import { after } from "node:test";
import { createTempDirectory } from "./server.js";
import { waitUntil } from "./wait-until.js";

const PASSWORD = "p@ss word";
const running = new Set();
after(() => running.forEach((child) => child.kill("SIGKILL")));

/** Redis cannot choose its own port. One below the ephemeral range is not given to another socket while Redis is stopped. */
async function freePort() {
  for (;;) {
    const [probe, port] = [createServer(), randomInt(10_000, 32_768)];
    try {
      await once(probe.listen(port, "127.0.0.1"), "listening");
    } catch (error) {
      if (error.code === "EADDRINUSE") continue;
      throw error;
    }
    await once(probe.close(), "close");
    return port;
  }
}

/** A real redis-server on loopback, with a password, and the persistence that docs/cluster.md asks for. */
export class RedisServer {
  #folder = createTempDirectory();
  #child;
  #settings;

  /** `settings` override the defaults. `dumpPath` is an RDB file to load, which needs the append-only file turned off. */
  static async start({ settings, dumpPath } = {}) {
    const redis = new RedisServer();
    redis.#settings = { ...(dumpPath && { appendonly: "no" }), ...settings };
    if (dumpPath) copyFileSync(dumpPath, join(redis.#folder, "dump.rdb"));
    redis.port = await freePort();
    await redis.start();
    return redis;
  }

  /** `port` is that of a proxy in front of it. */
  url(port = this.port) {
    return `redis://:${encodeURIComponent(PASSWORD)}@127.0.0.1:${port}`;
  }

  runCommand(...words) {
    const env = { ...process.env, REDISCLI_AUTH: PASSWORD };
    return execFileSync("redis-cli", ["-p", this.port, ...words], { env, encoding: "utf8" }).trim();
  }

  sendSignal(signal) {
    this.#child.kill(signal);
  }

  /** Resolves once this server is a read-only copy of `primary`. */
  async replicateFrom(primary) {
    this.runCommand("REPLICAOF", "127.0.0.1", primary.port);
    await waitUntil(() => this.runCommand("INFO", "replication").includes("master_link_status:up") && primary.runCommand("INFO", "replication").includes("state=online"));
  }

  async kill() {
    if (!running.delete(this.#child)) return;
    this.#child.kill("SIGKILL");
    await once(this.#child, "close");
  }

  /** Starts the process, and resolves once it has printed `readyText`. `overrides` are settings for this start only. */
  async start({ overrides, readyText = "Ready to accept" } = {}) {
    const settings = {
      ...{ bind: "127.0.0.1", port: this.port, dir: this.#folder, requirepass: PASSWORD, appendonly: "yes", appendfsync: "always" },
      ...{ masterauth: PASSWORD, "repl-diskless-sync-delay": 0 },
      ...this.#settings,
      ...overrides,
    };
    this.#child = spawn("redis-server", Object.entries(settings).flatMap(([name, value]) => [`--${name}`, String(value)]));
    running.add(this.#child);
    let output = "";
    this.#child.stdout.on("data", (text) => (output += text));
    await waitUntil(() => output.includes(readyText) || this.#child.exitCode !== null);
    if (this.#child.exitCode !== null) throw new Error(`redis-server exited with ${this.#child.exitCode}:\n${output}`);
  }
}
