import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, it } from "node:test";
import { runAndGetStdout, runPond } from "../support/subprocess.js";
import { POND_BINARY, projectPath } from "../support/project.js";
import { request } from "../support/request.js";
import { createTempDirectory, startServer } from "../support/server.js";

function writeConfigFile(text) {
  const path = join(createTempDirectory(), "pond.conf");
  writeFileSync(path, text);
  return path;
}

async function runWithServer(options, action) {
  const server = await startServer(options);
  return action(server).finally(() => server.stop());
}

const getMaxConnections = (options) => runWithServer(options, async (server) => (await server.getStatus()).max_connections);

describe("a setting", () => {
  it("ignores the POND_PORT that Kubernetes sets for a Service, with a warning", async () => {
    const env = { POND_PORT: "tcp://10.0.0.1:8080" };
    const { stderr } = await runPond(["serve", "--config", writeConfigFile("port = 70000\n")], { env });
    assert.match(stderr, /ignoring POND_PORT="tcp:\/\/10.0.0.1:8080"[^]*pond.conf: .*70000/);
  });

  it("can come from a pipe", async () => {
    const wrapper = ["bash", "-c", 'exec "$@" --config <(echo max-connections = 14)', "bash"];
    assert.equal(await getMaxConnections({ wrapper }), 14);
  });

  it("has the precedence flag, environment variable, config file", async () => {
    const config = writeConfigFile("max-connections = 11\n");
    const env = { POND_CONFIG: config, POND_MAX_CONNECTIONS: "12" };
    assert.equal(await getMaxConnections({ flags: ["--config", config] }), 11);
    assert.equal(await getMaxConnections({ env: { ...env, POND_MAX_CONNECTIONS: "" } }), 11);
    assert.equal(await getMaxConnections({ env }), 12);
    assert.equal(await getMaxConnections({ env, flags: ["--max-connections", "13"] }), 13);
  });

  it("is parsed despite a BOM, CRLF, quotes, comments, padding and mixed-case names", async () => {
    const token = "a#b, c=d; 0123456789";
    for (const quote of ["", '"', "'"]) {
      const data = join(createTempDirectory(), "my ponds");
      const lines = ["\ufeff# Ours", "", `  data=${quote}${data}${quote}  `, `Operator_Token = ${quote}${token}${quote} # secret`];
      const config = writeConfigFile([...lines, "allow-host = a.example, b.example", "max-log-bytes = 5 GB"].join("\r\n"));
      await runWithServer({ data: null, flags: ["--config", config] }, async (server) => {
        const headers = { host: "b.example", authorization: `Bearer ${token}` };
        assert.equal((await request(`${server.url}api/status`, { headers })).status, 200);
        await server.sendRequest("POST", "api/rooms/a/commands", { body: { type: "reset" } });
        assert.match(readFileSync(join(data, "rooms/a/log.jsonl"), "utf8"), /reset/);
      });
    }
  });

  it("that is invalid gives exit status 2 and a message with its source", async () => {
    for (const [env, expectedMessage] of [
      [{ POND_THREADS: "many" }, /POND_THREADS.*many/],
      [{ POND_TRUSTED_PROXY: "nginx" }, /"nginx" is not an address/],
      [{ POND_OPERATOR_TOKEN: "short" }, /at least 16 characters/],
      [{ POND_CONFIG: "/no/such/file" }, /POND_CONFIG.*does not exist/],
      [{ POND_CONFIG: writeConfigFile("threads = 0") }, /pond.conf: --threads/],
      [{ POND_CONFIG: writeConfigFile("thread = 1") }, /"thread" is not a setting/],
      [{ POND_CONFIG: writeConfigFile("[serve]\nthreads = 1") }, /"serve" is not a setting/],
      [{ POND_CONFIG: writeConfigFile("# Ours\nthreads: 1") }, /pond.conf:2: '='/],
      [{ POND_CONFIG: writeConfigFile("threads = 1\nthreads = 2") }, /pond.conf:2: duplicate/],
      [{ POND_CONFIG: writeConfigFile("replay = ~/a.jsonl") }, /absolute path/],
      [{ POND_CONFIG: writeConfigFile(Buffer.from("threads = 1", "utf16le")) }, /UTF-8/],
    ]) {
      const { status, stderr } = await runPond(["serve", "--port", "0", "--data", createTempDirectory()], { env });
      assert.equal(status, 2, stderr);
      assert.match(stderr, expectedMessage);
    }
  });

  it("is documented in docs/operating.md", async () => {
    const manual = readFileSync(projectPath("docs/operating.md"), "utf8");
    const flags = String(await runAndGetStdout(POND_BINARY, ["serve", "--help"])).match(/(?<=^ +)--[a-z-]+/gm);
    assert.ok(flags.includes("--port"));
    assert.deepEqual(flags.filter((flag) => !manual.includes(`\`${flag}`)), []);
  });
});
