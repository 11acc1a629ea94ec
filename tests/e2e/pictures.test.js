import assert from "node:assert/strict";
import { execFile, execFileSync } from "node:child_process";
import { describe, it } from "node:test";
import { promisify } from "node:util";
import { TestClient } from "../support/client.js";
import { findLook } from "../support/project.js";
import { useServer } from "../support/server.js";
import { waitUntil, withTimeout } from "../support/wait-until.js";

const TO_RGB = ["-f", "rawvideo", "-pix_fmt", "rgb24", "-"];
const decodeToRgb = (image) => execFileSync("ffmpeg", ["-v", "error", "-i", "-", ...TO_RGB], { input: image });

/** Maps a picture without islands to RGB through the `paper` palette. */
function colorize({ shade }) {
  const { palette } = findLook("paper");
  return Buffer.from(Array.from(shade, (level) => palette[level].slice(1)).join(""), "hex");
}

describe("pictures of a room", () => {
  const server = useServer();

  async function createPausedRipple(room) {
    const client = await TestClient.join(server, room, { query: "width=64&height=48&look=paper&frames=whole" });
    const start = await client.applyCommand({ type: "splash", x: 30, y: 20, radius: 12, power: 0.2 });
    await waitUntil(() => client.picture?.tick > start + 3);
    await client.applyCommand({ type: "pause", on: true });
    const tick = await client.applyCommand({ type: "splash", x: 20, y: 20, radius: 12, power: 1 });
    await waitUntil(() => client.picture.tick >= tick);
    return client;
  }

  it("serves the exact picture as PNG, scaled to the width parameter", async () => {
    const client = await createPausedRipple("png");
    const { body, headers } = await server.sendRequest("GET", "rooms/png/frame.png");
    assert.equal(headers.get("content-type"), "image/png");
    assert.deepEqual(decodeToRgb(body), colorize(client.picture));
    assert.equal(decodeToRgb((await server.sendRequest("GET", "rooms/png/frame.png?width=200")).body).length, 200 * 150 * 3);
    assert.match((await server.sendRequest("GET", "rooms/png/frame.png?width=5000")).body.message, /^width must be/);
    assert.equal((await server.sendRequest("GET", "rooms/nowhere/frame.png")).status, 404);
  });

  it("ignores the parameters with which dashboards bypass caches", async () => {
    await createPausedRipple("busted");
    assert.equal((await server.sendRequest("GET", "rooms/busted/frame.png?cacheBust=1&_=2&1700000000")).status, 200);
    const stream = await fetch(`${server.url}rooms/busted/stream.mjpg?cacheBust=1`);
    assert.equal(stream.status, 200);
    await stream.body.cancel();
  });

  it("sends still water at the 25 parts per second that ffmpeg assumes", async () => {
    const client = await createPausedRipple("constant");
    const getServerMs = async () => (await client.sendRequest({ type: "ping" })).time;
    const startMs = await getServerMs();
    const input = ["-v", "error", "-probesize", "32", "-i", `${server.url}rooms/constant/stream.mjpg`];
    // Repeats at 2 per second would exceed the timeout, and a higher rate would finish early.
    await withTimeout(promisify(execFile)("ffmpeg", [...input, "-t", "4", "-f", "null", "-"]), "4 s of video");
    assert.ok((await getServerMs()) - startMs > 3900);
  });

  for (const fps of [2, 30]) {
    it(`streams a paused room to ffmpeg at ${fps} fps, with a mean error below 3`, async () => {
      const client = await createPausedRipple(`jpeg-${fps}`);
      const input = ["-v", "error", "-probesize", "32", "-i", `${server.url}rooms/jpeg-${fps}/stream.mjpg?fps=${fps}`];
      const { stdout } = await promisify(execFile)("ffmpeg", [...input, "-frames:v", "2", ...TO_RGB], { encoding: "buffer" });
      const expected = colorize(client.picture);
      assert.equal(stdout.length, 2 * expected.length);
      const meanError = expected.reduce((sum, value, i) => sum + Math.abs(value - stdout[i]), 0) / expected.length;
      assert.ok(meanError < 3, `the mean error is ${meanError}`);
    });
  }

  it("streams a room whose key frame and motion frame arrive separately", async () => {
    const client = await TestClient.join(server, "stormy", { query: "width=480&height=270" });
    const tick = await client.applyCommand({ type: "rain", on: true, rate: 600 });
    await waitUntil(() => client.picture?.tick > tick + 60);
    const input = ["-v", "error", "-xerror", "-probesize", "32", "-i", `${server.url}rooms/stormy/stream.mjpg`];
    const { stdout } = await promisify(execFile)("ffmpeg", [...input, "-frames:v", "8", "-f", "framecrc", "-"]);
    assert.ok(new Set(stdout.match(/0x\w+$/gm)).size >= 4, stdout);
    await client.close();
  });

  it("advances ticks while a stream is open, and releases its connection when it closes", async () => {
    const client = await TestClient.join(server, "moving");
    await client.applyCommand({ type: "rain", on: true });
    await client.close();
    const getRoom = async () => (await server.sendRequest("GET", "api/rooms/moving")).body;
    const { tick } = (await getRoom()).water;

    const reader = (await fetch(`${server.url}rooms/moving/stream.mjpg`)).body.getReader();
    const lengths = new Set();
    while (lengths.size < 10) {
      const text = Buffer.from((await reader.read()).value).toString("latin1");
      for (const [, length] of text.matchAll(/Content-Length: (\d+)/g)) lengths.add(length);
    }
    assert.ok((await getRoom()).water.tick > tick + 10);
    await reader.cancel();
    await waitUntil(async () => (await getRoom()).connections === 0);
  });
});
