import assert from "node:assert/strict";
import { once } from "node:events";
import { Agent } from "node:http";
import { it } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { runConcurrently } from "../support/abuse-cases.js";
import { TestClient } from "../support/client.js";
import { getCpuSeconds } from "../support/process-stats.js";
import { startRequest, request } from "../support/request.js";
import { startServer } from "../support/server.js";
import { waitUntil } from "../support/wait-until.js";
import { medianMs, percentile, printTable } from "./figures.js";

const SPLASH = { type: "splash", x: 10, y: 10 };
const STORED_ROOMS = 1000;
const rows = [];
const note = (what, figure) => rows.push({ what, figure });

/** The share of a core that the server uses over two seconds, in per cent. */
async function loadOf(server) {
  const used = getCpuSeconds(server.pid);
  await sleep(2000);
  return 50 * (getCpuSeconds(server.pid) - used);
}

async function timeStartUp(what, data) {
  const samples = [];
  for (let run = 0; run < 5; run++) {
    const start = performance.now();
    const server = await startServer({ data });
    samples.push(performance.now() - start);
    await server.stop();
  }
  note(`start-up, ${what}, ms`, percentile(samples, 0.5));
}

async function timeRainyRoom(server, call, width, height) {
  const [size, room] = [`${width}x${height}`, `rainy-${width}`];
  const keeper = await TestClient.join(server, room, { query: `width=${width}&height=${height}&frames=none` });
  await keeper.applyCommand({ type: "rain", on: true, rate: (15 * width) / 480 });
  await sleep(3000);

  note(`PNG, ${size}, ms`, await medianMs(9, () => call("GET", `rooms/${room}/frame.png`)));

  const stream = await startRequest(`${server.url}rooms/${room}/stream.mjpg?fps=30`);
  await once(stream, "data");
  let pictures = 0;
  stream.on("data", (piece) => (pictures += piece.includes("image/jpeg") ? 1 : 0));
  note(`Motion JPEG at 30 a second with its room, ${size}, % of a core`, await loadOf(server));
  note("its pictures a second", pictures / 2);
  stream.destroy();
  await keeper.close();
}

async function timePresence(server, count) {
  const people = await runConcurrently(count, () => TestClient.join(server, `crowd-${count}`, { query: "width=480&height=270" }));
  people.forEach((person, index) => person.send({ type: "introduce", name: `Heron ${index}`, colour: "#ff8800" }));
  let step = 0;
  const pointing = setInterval(() => people.forEach((person) => person.send({ type: "pointer", x: step++ % 479, y: 9 })), 100);
  await waitUntil(() => people[0].messages.some(({ type }) => type === "pointers"));
  note(`${count} people pointing ten times a second, % of a core`, await loadOf(server));
  clearInterval(pointing);
  await Promise.all(people.map((person) => person.close()));
}

it("times requests", async () => {
  await timeStartUp("no rooms");
  const server = await startServer({ flags: ["--threads", "1"] });
  const agent = new Agent({ keepAlive: true });
  const call = async (method, path, body) => {
    const { status } = await request(server.url + path, { method, agent, body: JSON.stringify(body) });
    assert.ok(status < 300, `${path} gave ${status}`);
  };

  note("/healthz, as a baseline, ms", await medianMs(500, () => call("GET", "healthz")));
  note("the room's page, ms", await medianMs(500, () => call("GET", "rooms/a")));
  note("/metrics, ms", await medianMs(200, () => call("GET", "metrics")));
  const create = (index) => call("POST", "api/rooms", { name: `r${index}`, visibility: "public" });
  note("making a room, ms", await medianMs(STORED_ROOMS, create));
  note(`the lobby's list, of ${STORED_ROOMS} rooms, ms`, await medianMs(100, () => call("GET", "api/rooms")));
  note("describing a room, ms", await medianMs(200, () => call("GET", "api/rooms/r0")));
  await timeRainyRoom(server, call, 480, 270);
  await timeRainyRoom(server, call, 1920, 1080);
  for (const count of [40, 400]) await timePresence(server, count);
  note("posting a command, until it is stored, ms", await medianMs(30, () => call("POST", "api/rooms/r1/commands", SPLASH)));
  note("posting 1000, ms", await medianMs(30, () => call("POST", "api/rooms/r1/commands", Array(1000).fill(SPLASH))));
  await server.stop();
  await timeStartUp(`${STORED_ROOMS} rooms`, server.data);
  printTable(rows);
});
