import { spawn } from "node:child_process";
import { once } from "node:events";
import { chmodSync, chownSync, copyFileSync, existsSync, mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after, before } from "node:test";
import { POND_BINARY } from "./project.js";

const scratch = mkdtempSync(join(tmpdir(), "pond-"));
const running = new Set();
process.once("exit", () => {
  running.forEach((child) => child.kill("SIGKILL"));
  rmSync(scratch, { recursive: true, force: true, maxRetries: 3 });
});

// A failed test's server would otherwise keep Node alive.
after(() => running.forEach((child) => child.kill("SIGKILL")));

/** A new, empty folder, which is removed when the tests end. */
export const createTempDirectory = () => mkdtempSync(join(scratch, "folder-"));

const NOBODY = { uid: 65534, gid: 65534 };

/** Options for `startServer` under which file permissions apply to the server, even if the tests run as root. */
export function createUnprivilegedOptions() {
  const data = createTempDirectory();
  if (process.getuid() !== 0) return { data };
  const executable = join(data, "pond"); // the checkout may be unreadable to that user
  copyFileSync(POND_BINARY, executable);
  chmodSync(executable, 0o755);
  chmodSync(scratch, 0o711);
  chownSync(data, NOBODY.uid, NOBODY.gid);
  return { data, executable, user: NOBODY };
}

const CLUSTER_OPERATOR_TOKEN = "cluster-operator-token";

/** The token from `flags` or `env`, or else the one that the server generated in the directory `data`. */
function findOperatorToken({ data, flags, env }) {
  if (flags.includes("--operator-token")) return flags[flags.indexOf("--operator-token") + 1];
  if (env.POND_OPERATOR_TOKEN) return env.POND_OPERATOR_TOKEN;
  const path = data && join(data, "operator-token");
  return path && existsSync(path) ? readFileSync(path, "utf8").trim() : undefined;
}

/**
 * Starts `pond serve` on loopback, and resolves once it has printed its address.
 * `wrapper` is a command to run it with, such as `["prlimit", "--nofile=64"]`.
 * With `--redis` it gets a fixed operator token, unless `env` sets POND_OPERATOR_TOKEN; "" makes it generate one.
 */
export async function startServer(options = {}) {
  const { port = 0, data = createTempDirectory(), flags = [], wrapper = [], executable = POND_BINARY, user } = options;
  // By default a slow machine would make the server refuse newcomers as overloaded. The flag --max-load overrides this.
  const env = { POND_MAX_LOAD: "1", ...(flags.includes("--redis") && { POND_OPERATOR_TOKEN: CLUSTER_OPERATOR_TOKEN }), ...options.env };
  const [program, ...args] = [...wrapper, executable, "serve", "--port", String(port), ...(data ? ["--data", data] : []), ...flags];
  const child = spawn(program, args, { stdio: ["ignore", "pipe", "pipe"], env: { ...process.env, ...env }, ...user });
  const closed = once(child, "close");
  running.add(child);
  child.once("close", () => running.delete(child));

  let output = "";
  const url = await new Promise((resolve, reject) => {
    child.stderr.on("data", (text) => (output += text));
    child.stdout.on("data", (text) => {
      const address = /http:\/\/127\.0\.0\.1:\d+\//.exec((output += text));
      if (address) resolve(address[0]);
    });
    closed.then(() => reject(new Error(`${POND_BINARY} ended before it served:\n${output}`)), reject);
  });

  const server = {
    url,
    data,
    port: Number(new URL(url).port),
    pid: child.pid,
    operatorToken: findOperatorToken({ data, flags, env }),

    /** Everything that it has printed so far. */
    output: () => output,

    /** Resolves to the exit status. A server that fails while it runs or stops fails the test. */
    async stop(signal = "SIGTERM") {
      child.kill(signal);
      const [status] = await closed;
      if (status !== 0 && signal !== "SIGKILL") throw new Error(`the server ended with ${status}:\n${output}`);
      return status;
    },

    /** Resolves to a new server with the same port, folder and flags. */
    async restart(signal) {
      await server.stop(signal);
      return startServer({ ...options, port: server.port, data });
    },

    /** Calls the HTTP API. `body` goes as JSON unless it is text or bytes, and JSON comes back parsed. */
    async sendRequest(method, path, { body, key, headers } = {}) {
      const response = await fetch(url + path, {
        method,
        body: typeof body === "string" || body instanceof Uint8Array ? body : JSON.stringify(body),
        headers: { ...(key && { authorization: `Bearer ${key}` }), ...headers },
        redirect: "manual",
      });
      const bytes = Buffer.from(await response.arrayBuffer());
      const isJson = response.headers.get("content-type") === "application/json" && bytes.length > 0;
      return { status: response.status, headers: response.headers, body: isJson ? JSON.parse(bytes) : bytes };
    },

    /** Resolves to the body of GET /api/status. */
    async getStatus() {
      const { status, body } = await server.sendRequest("GET", "api/status", { key: server.operatorToken });
      if (status !== 200) throw new Error(`GET /api/status returned ${status}: ${body.message}`);
      return body;
    },
  };
  return server;
}

/** Gives the enclosing `describe` a server, which its tests can use through the result. */
export function useServer(options) {
  const server = {};
  before(async () => Object.assign(server, await startServer(options)));
  after(() => server.stop?.());
  return server;
}
