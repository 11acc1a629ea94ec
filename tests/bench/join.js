import assert from "node:assert/strict";
import { it } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import WebSocket from "ws";
import { Decoder } from "../../client-web/codec/decoder.js";
import { KIND_MASK, FrameKind } from "../../client-web/codec/frame.js";
import { TestClient } from "../support/client.js";
import { LOOKS } from "../support/project.js";
import { FaultProxy } from "../support/fault-proxy.js";
import { startServer } from "../support/server.js";
import { percentile, printTable } from "./statistics.js";

const JOIN_COUNT = 5;
/** Joins within 500 ms share a key frame. This interval forces a new one for each join. */
const JOIN_INTERVAL_MS = 600;
const ROOMS = [
  { width: 480, height: 270, damping: 0.982, rate: 15 },
  { width: 480, height: 270, damping: 0.994, rate: 15 },
  { width: 480, height: 270, damping: 0.994, rate: 240 },
  { width: 1920, height: 1080, damping: 0.982, rate: 240 },
];

/** Milliseconds from connecting until the page's decoder has the key frame (`picture`) and the motion frame (`moving`). */
function measureJoin(url, room) {
  const start = performance.now();
  const socket = new WebSocket(`${url.replace("http", "ws")}rooms/${room}/ws`);
  const decoder = new Decoder(LOOKS);
  let picture;
  return new Promise((resolve) =>
    socket.on("message", (data, isBinary) => {
      if (!isBinary) return;
      decoder.decode(new Uint8Array(data));
      assert.ok(decoder.picture.shade.some((level) => level !== decoder.picture.view.look.rest));
      picture ??= performance.now() - start;
      if ((data[0] & KIND_MASK) === FrameKind.KEY) return socket.send('{"type":"seen","count":1}');
      socket.removeAllListeners("message").terminate();
      resolve({ picture, moving: performance.now() - start });
    }),
  );
}

async function measureMedianJoin(url, room) {
  const joins = [];
  while (joins.length < JOIN_COUNT) joins.push(await sleep(JOIN_INTERVAL_MS).then(() => measureJoin(url, room)));
  return ["picture", "moving"].map((key) => percentile(joins.map((sample) => sample[key]), 0.5));
}

it("measures join latency", async () => {
  const server = await startServer({ flags: ["--threads", "1"] });
  const slowLink = Object.assign(await FaultProxy.start(server.port), { bytesPerSecond: 1e6 / 8 });
  const rows = [];
  for (const [index, { width, height, damping, rate }] of ROOMS.entries()) {
    const room = `rainy-${index}`;
    const viewer = await TestClient.join(server, room, { query: `width=${width}&height=${height}&damping=${damping}` });
    await viewer.applyCommand({ type: "rain", on: true, rate });
    await sleep(8000);
    const [picture, moving] = await measureMedianJoin(server.url, room);
    const [slowPicture, slowMoving] = width === 480 ? await measureMedianJoin(slowLink.url, room) : ["", ""];
    rows.push({
      pond: `${width}x${height}`,
      damping,
      "drops per second": rate,
      "picture, ms": picture,
      "moving, ms": moving,
      "at 1 Mbit/s: picture, ms": slowPicture,
      "at 1 Mbit/s: moving, ms": slowMoving,
    });
    await viewer.close();
  }
  await slowLink.stop();
  await server.stop();
  printTable(rows);
});
