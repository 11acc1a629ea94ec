import { once } from "node:events";
import http from "node:http";
import https from "node:https";
import { text } from "node:stream/consumers";

/** Resolves once the answer's head has come. Unlike `fetch`, it takes a Host header and a `localAddress`. */
export async function startRequest(url, { body, ...options } = {}) {
  const outgoing = (url.startsWith("https") ? https : http).request(url, { agent: false, rejectUnauthorized: false, ...options });
  return (await once(outgoing.end(body), "response"))[0];
}

export async function request(url, options) {
  const answer = await startRequest(url, options);
  return { status: answer.statusCode, headers: answer.headers, body: await text(answer) };
}

/** The server's metrics, by name with labels. */
export async function fetchMetrics(server) {
  const { body } = await request(`${server.url}metrics`);
  const samples = body.split("\n").filter((line) => line && !line.startsWith("#"));
  return Object.fromEntries(samples.map((line) => line.split(" ")).map(([name, value]) => [name, Number(value)]));
}
