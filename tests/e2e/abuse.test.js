import assert from "node:assert/strict";
import { describe, it } from "node:test";
import { ABUSE_CASES } from "../support/abuse-cases.js";
import { fetchMetrics } from "../support/request.js";
import { useServer } from "../support/server.js";
import { waitUntil } from "../support/wait-until.js";
import { FrameMonitor } from "../support/frame-monitor.js";

describe("well-behaved clients, in the same room and in another, miss no tick during", () => {
  const server = useServer({ flags: ["--threads", "2", "--max-load", "1"] });
  const query = "width=160&height=90";

  for (const [index, [name, abuse]] of Object.entries(ABUSE_CASES).entries()) {
    it(name, async (t) => {
      const room = `abused-${index}`;
      const witnesses = [];
      t.after(() => Promise.all(witnesses.map(({ client }) => client.close())));
      for (const each of [room, room, "other"]) witnesses.push(await FrameMonitor.join(server, each, { query }));
      const checkAll = () => Promise.all(witnesses.map((witness) => witness.assertNoMissedFrames()));

      await abuse(server, room, checkAll);
      await checkAll();
      // When water grows very bright, one key frame takes a delta's place.
      const allowed = name.includes("strokes") ? [1, 1, 0] : [0, 0, 0];
      witnesses.forEach(({ resyncs }, which) => assert.ok(resyncs <= allowed[which], `${resyncs} resyncs`));

      // Nothing of it stays. One connection is the one that asks.
      await waitUntil(async () => (await fetchMetrics(server)).pond_connections === witnesses.length + 1);
      assert.equal((await fetchMetrics(server)).pond_viewers, witnesses.length);
    });
  }
});
