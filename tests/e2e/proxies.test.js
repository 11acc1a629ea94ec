import assert from "node:assert/strict";
import { describe, it } from "node:test";
import { TestClient } from "../support/client.js";
import { PROXY_CREDENTIALS, PROXY_NAMES, startProxy } from "../support/proxies.js";
import { request, startRequest } from "../support/request.js";
import { SPLASH, createRoom, expectJoinError } from "../support/rooms.js";
import { useServer } from "../support/server.js";
import { waitUntil } from "../support/wait-until.js";

describe("behind a proxy on the same machine, with no flag for it", () => {
  const server = useServer({ flags: ["--max-rooms-per-address", "2"] });
  let lastHostNumber = 1;

  for (const [name, hasPassword] of PROXY_NAMES.flatMap((proxyName) => [[proxyName, false], [proxyName, true]])) {
    it(`keys, streams and per-address limits work through ${name} ${hasPassword ? "with" : "without"} a password`, async (t) => {
      const proxy = await startProxy(t, name, server, { hasPassword });
      const auth = hasPassword ? Object.values(PROXY_CREDENTIALS).join(":") : undefined;
      const options = { auth, localAddress: `127.0.0.${++lastHostNumber}`, origin: new URL(proxy.url).origin };
      const { name: room, keys } = await createRoom(server, { visibility: "private" });
      const send = (path, headers, extraOptions) => request(proxy.url + path, { ...options, headers, ...extraOptions });
      assert.equal((await request(`${proxy.url}rooms/a`)).status, hasPassword ? 401 : 200);

      assert.equal((await send(`api/rooms/${room}`)).status, 403);
      assert.equal(JSON.parse((await send(`api/rooms/${room}`, { "pond-key": keys.own })).body).role, "own");
      assert.equal((await send("api/status", { "pond-key": server.operatorToken })).status, 200);
      assert.equal((await send("metrics")).status, 403);
      const client = await TestClient.join(proxy, room, { key: keys.play, ...options });
      const tick = await client.applyCommand(SPLASH);
      await waitUntil(() => client.picture?.tick > tick);
      const { body: log } = await send(`rooms/${room}/log`, { "pond-key": keys.view });
      assert.equal((await send("api/replays", { origin: options.origin }, { method: "POST", body: log })).status, 201);

      const stream = await startRequest(`${proxy.url}rooms/${room}/stream.mjpg?key=${keys.view}`, options);
      let received = "";
      stream.on("data", (bytes) => (received += bytes.toString("latin1")));
      await waitUntil(() => received.split("image/jpeg").length > 3);
      stream.destroy();

      await TestClient.join(proxy, "second", options);
      const spoofed = { ...options, headers: { "x-forwarded-for": "127.0.0.1" } };
      assert.match((await expectJoinError(proxy, "third", spoofed)).message, /at most 2 rooms/);
      await TestClient.join(proxy, "third", { ...options, localAddress: `127.0.0.${++lastHostNumber}` });
    });
  }

  it("a Host header without its port gives the page and the log both values", async (t) => {
    const proxy = await startProxy(t, "nginx", server, { hostVariable: "$host" });
    const { origin } = new URL(proxy.url);
    const { closeCode, message } = await expectJoinError(proxy, "a", { origin });
    assert.equal(closeCode, 1008);
    assert.ok(message.includes(`"${origin}"`) && message.includes('Host is "127.0.0.1"'), message);
    await waitUntil(() => server.output().includes(origin));
  });

  it("a proxy that hides its clients' addresses is reported once", async () => {
    const countWarnings = () => server.output().split("sends no X-Forwarded-For").length - 1;
    assert.equal(countWarnings(), 0);
    for (const host of ["localhost", "localhost", "last.example"]) await request(`${server.url}rooms/a`, { headers: { via: "1.1 proxy", host } });
    await waitUntil(() => server.output().includes("last.example"));
    assert.equal(countWarnings(), 1);
  });
});
