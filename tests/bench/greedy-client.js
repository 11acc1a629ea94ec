// One address that sends expensive requests as fast as it can. It has its own thread, so that it delays no measurement.
import { setMaxListeners } from "node:events";
import { Agent } from "node:http";
import { isMainThread, parentPort, workerData } from "node:worker_threads";
import { formatRainLog } from "../support/long-logs.js";
import { request } from "../support/request.js";

/** Each runs as one address until `send` throws. */
export const GREEDY_CASES = {
  nothing: () => {},
  "load 8 rooms of a week of rain": ({ send, repeat }) => repeat(8, (index) => send("GET", `api/rooms/week-${index}`)),
  "fork a 4096x4096 log": async ({ send, repeat }) => {
    const { id } = JSON.parse((await send("POST", "api/replays", formatRainLog(3, 4096, 4096))).body);
    await repeat(4, () => send("POST", `api/replays/${id}/fork`, '{"tick":3}'));
  },
  "list the lobby on 100 connections": ({ send, repeat }) => repeat(100, (index) => send("GET", `api/rooms?limit=${index % 2 ? 1 : 1000}&offset=${999 * index}`)),
  "fetch thumbnails on 20 connections": ({ send, repeat }) => repeat(20, () => send("GET", `rooms/idle-${Math.floor(1000 * Math.random())}/frame.png?thumbnail=true`)),
  "upload 4 logs with distant ticks": ({ send, repeat }) => repeat(4, () => send("POST", "api/replays", formatRainLog(1_400_000))),
  "open the 500 MB history": ({ send, repeat }) => repeat(4, () => send("POST", "api/rooms/large/replays")),
  "fork the 500 MB log at tick 10": async ({ send, repeat }) => {
    const { id } = JSON.parse((await send("POST", "api/rooms/large/replays")).body);
    await repeat(4, () => send("POST", `api/replays/${id}/fork`, '{"tick":10}'));
  },
};

async function runGreedyCase({ name, seconds, url, localAddress }) {
  const signal = AbortSignal.timeout(1000 * seconds);
  setMaxListeners(0, signal);
  const agent = new Agent({ keepAlive: true });
  let successCount = 0;
  async function send(method, path, body) {
    const response = await request(url + path, { method, body, agent, localAddress, signal });
    if (response.status < 300) successCount++;
    return response;
  }
  async function loop(action, index) {
    for (;;) await action(index);
  }
  const repeat = (count, action) => Promise.allSettled(Array.from({ length: count }, (_, index) => loop(action, index)));
  await GREEDY_CASES[name]({ send, repeat });
  agent.destroy();
  return successCount;
}

if (!isMainThread) parentPort.postMessage(await runGreedyCase(workerData));
