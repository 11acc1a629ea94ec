import assert from "node:assert/strict";
import { after, before, describe, it } from "node:test";
import { runConcurrently } from "../support/abuse-cases.js";
import { TestClient } from "../support/client.js";
import { startNginx } from "../support/nginx.js";
import { startRequest, request } from "../support/request.js";
import { useServer } from "../support/server.js";
import { FrameMonitor } from "../support/frame-monitor.js";

const TOKEN = "0123456789abcdef";
const FLAGS = ["--allow-host", "pond.test", "--operator-token", TOKEN];

/** Gives the enclosing `describe` an nginx before `server`, and the options that reach it as pond.test. */
function useNginx(server, options) {
  const front = {};
  let nginx;
  before(async () => {
    nginx = await startNginx(server.port, options);
    front.url = nginx.url.replace("pond.test", "127.0.0.1");
    front.options = { headers: { host: `pond.test:${nginx.port}`, origin: `https://pond.test:${nginx.port}` }, rejectUnauthorized: false };
  });
  after(() => nginx?.stop());
  return front;
}

async function assertNeedsToken(front) {
  for (const path of ["metrics", "api/status"]) {
    const statusWith = async (headers) => (await request(front.url + path, { headers })).status;
    assert.equal(await statusWith({ host: "localhost" }), 403);
    assert.equal(await statusWith({ host: "localhost", "x-forwarded-for": "127.0.0.1" }), 403);
    assert.equal(await statusWith({ host: "pond.test", authorization: `Bearer ${TOKEN}` }), 200);
  }
}

describe("behind the nginx example", () => {
  const server = useServer({ flags: [...FLAGS, "--trusted-proxy", "127.0.0.1", "--max-connections-per-address", "3"] });
  const front = useNginx(server, { prefix: "/" });

  it("a page's socket works over TLS", async () => (await FrameMonitor.join(front, "a", front.options)).assertNoMissedFrames());

  it("the operator needs the token, but not at the machine itself", async () => {
    await assertNeedsToken(front);
    assert.equal((await server.sendRequest("GET", "metrics")).status, 200);
  });

  it("each client has its own address's limits, whatever it claims", async () => {
    const from = (localAddress) => ({ ...front.options, localAddress, headers: { "x-forwarded-for": "127.0.0.1" } });
    await runConcurrently(3, () => TestClient.join(front, "a", from("127.0.0.2")));
    assert.equal((await request(`${front.url}rooms/a`, from("127.0.0.2"))).status, 429);
    await TestClient.join(front, "a", from("127.0.0.3"));
  });

  it("a log of 64 MB can be uploaded", async () => {
    const body = Buffer.alloc(64e6, `${" ".repeat(999)}\n`);
    body.write('{"format":"pond-log","version":1,"width":16,"height":16,"look":"paper","seed":1}');
    body.write('{"tick":9,"type":"end"}', body.length - 1000);
    const answer = await request(`${front.url}api/replays`, { ...front.options, method: "POST", body });
    assert.deepEqual([answer.status, JSON.parse(answer.body).last_tick], [201, 9]);
  });

  it("each Motion JPEG picture arrives whole, without waiting for a buffer to fill", async () => {
    await server.sendRequest("POST", "api/rooms", { body: { name: "tiny", width: 16, height: 16 } });
    let received = "";
    for await (const piece of await startRequest(`${front.url}rooms/tiny/stream.mjpg?fps=1`, front.options)) {
      if ((received += piece.toString("latin1")).includes("\xff\xd9")) break;
    }
    assert.equal(received.split("image/jpeg").length, 2);
  });
});

describe("behind an nginx that adds no header", () => {
  const server = useServer({ flags: FLAGS });
  const front = useNginx(server, { without: /X-Forwarded-For/ });

  it("the operator still needs the token", () => assertNeedsToken(front));
});

describe("behind an nginx that sets only proxy_http_version 1.1", () => {
  const server = useServer();
  const front = useNginx(server, { without: /proxy_set_header/, upstreamName: "localhost" });

  it("a visitor looks like a local client, and still gets no room names", async () => {
    await server.sendRequest("POST", "api/rooms", { body: { name: "secret-name", visibility: "private" } });
    assert.equal((await request(`${front.url}api/rooms`)).status, 200);
    for (const [method, path] of [["GET", "api/status"], ["DELETE", "api/status/rooms/secret-name"]]) {
      assert.equal((await request(front.url + path, { method, localAddress: "127.0.0.2" })).status, 403);
    }
    assert.doesNotMatch((await request(`${front.url}metrics`)).body, /secret-name/);
    const headers = { authorization: `Bearer ${server.operatorToken}` };
    assert.equal((await request(`${front.url}api/status`, { headers })).status, 200);
  });
});
