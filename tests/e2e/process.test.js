import assert from "node:assert/strict";
import { describe, it } from "node:test";
import { POND_BINARY } from "../support/project.js";
import { formatLog } from "../support/rooms.js";
import { startServer, useServer } from "../support/server.js";
import { spawnProcess } from "../support/subprocess.js";

describe("a full standard output", () => {
  const server = useServer();

  for (const [subcommand, getArgs] of Object.entries({
    load: () => [server.url, ..."--rooms 1 --viewers 1 --players 0 --ramp 0 --seconds 0.1 --json".split(" ")],
    replay: () => ["-"],
  })) {
    it(`makes pond ${subcommand} exit with 1 and the cause`, async () => {
      const args = ["-c", '"$@" > /dev/full', "sh", POND_BINARY, subcommand, ...getArgs()];
      const { status, stderr } = await spawnProcess("sh", args, { input: formatLog() }).ended;
      assert.equal(status, 1);
      assert.match(stderr, /No space left on device/);
    });
  }
});

describe("SIGHUP", () => {
  it("stops a server cleanly", async () => assert.equal(await (await startServer()).stop("SIGHUP"), 0));

  it("stays ignored under nohup", async () => {
    const server = await startServer({ wrapper: ["nohup"] });
    process.kill(server.pid, "SIGHUP");
    assert.equal((await server.sendRequest("POST", "api/rooms")).status, 201);
    assert.doesNotMatch(server.output(), /stopping/);
    await server.stop();
  });
});
