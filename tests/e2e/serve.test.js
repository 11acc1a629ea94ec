import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { describe, it } from "node:test";
import { TestClient } from "../support/client.js";
import { POND_BINARY } from "../support/project.js";
import { createTempDirectory, startServer } from "../support/server.js";
import { waitUntil } from "../support/wait-until.js";

const serve = (...flags) => spawnSync(POND_BINARY, ["serve", ...flags], { encoding: "utf8", timeout: 30_000 });

describe("pond serve", () => {
  for (const signal of ["SIGINT", "SIGTERM"]) {
    it(`says goodbye to its clients on ${signal}, and exits with 0`, async () => {
      const server = await startServer();
      const client = await TestClient.join(server, "a");
      await client.applyCommand({ type: "rain", on: true });
      const stream = await fetch(`${server.url}rooms/a/stream.mjpg`);
      assert.equal(await server.stop(signal), 0);
      assert.equal(await client.closed, 1001);
      await stream.arrayBuffer();
    });
  }

  it("explains a port that is taken", async () => {
    const server = await startServer();
    const { status, stderr } = serve("--port", String(server.port), "--data", server.data);
    await server.stop();
    assert.equal(status, 1);
    assert.match(stderr, new RegExp(`port ${server.port} is already in use.*--port`));
  });

  it("exits with 2 for wrong usage, and names the fault", () => {
    for (const [flags, fault] of [
      [["--port", "70000"], /--port/],
      [["--threads", "0"], /--threads/],
      [["--embed-origin", "example.com"], /"example.com" is not an origin/],
      [["--embed-origin", "https://a.example; script-src *"], /is not an origin/],
      [["--replay", "a b=log.jsonl"], /name/],
    ]) {
      const { status, stderr } = serve("--data", createTempDirectory(), ...flags);
      assert.equal(status, 2, stderr);
      assert.match(stderr, fault);
    }
  });

  it("records in the XDG data folder unless told otherwise", async () => {
    const home = createTempDirectory();
    const server = await startServer({ data: null, env: { XDG_DATA_HOME: home } });
    await server.sendRequest("POST", "api/rooms/a/commands", { body: { type: "reset" } });
    await server.stop();
    assert.deepEqual(readdirSync(join(home, "pond/rooms")), ["a"]);
  });

  it("turns newcomers away when it is full, and serves those inside", async () => {
    const server = await startServer({ flags: ["--max-connections", "2"] });
    const inside = [await TestClient.join(server, "a"), await TestClient.join(server, "a")];

    const late = await TestClient.connect(server, "rooms/a/ws");
    assert.equal(await late.closed, 1013);
    assert.equal(late.messages[0].code, "server_full");
    const page = await server.sendRequest("GET", "rooms/a");
    assert.deepEqual([page.status, page.headers.get("retry-after")], [503, "5"]);
    assert.equal((await server.sendRequest("GET", "healthz")).status, 200);
    await inside[0].applyCommand({ type: "reset" });

    await inside[1].close();
    await waitUntil(async () => (await server.sendRequest("GET", "rooms/a")).status === 200);
    await server.stop();
  });

  it("refuses more rooms or cells than it allows", async () => {
    const server = await startServer({ flags: ["--max-rooms", "2", "--max-cells", "10000"] });
    const refusalOf = async (path) => {
      const client = await TestClient.connect(server, path);
      assert.equal(await client.closed, 1013);
      return client.messages[0].message;
    };
    await TestClient.join(server, "a");
    assert.match(await refusalOf("rooms/big/ws?width=100&height=100"), /10000 cells/);
    await TestClient.join(server, "b");
    assert.match(await refusalOf("rooms/c/ws?width=16&height=16"), /at most 2 rooms/);
    await server.stop();
  });
});
