// From entering a room's address to the first water on the canvas, over a link with a long round trip.
/* global window, document, MutationObserver */
import assert from "node:assert/strict";
import { it } from "node:test";
import { launchChromium } from "../support/browser.js";
import { FaultProxy } from "../support/fault-proxy.js";
import { startServer } from "../support/server.js";
import { percentile, printTable } from "./figures.js";

const ROUND_TRIP_MS = 150;
const BYTES_PER_SECOND = 1_250_000;
const RUNS = 3;

/** Runs in the page before its own code. */
function noteFirstWater() {
  window.firstWater = new Promise((resolve) => {
    const look = () => document.querySelector("#pond canvas") && resolve(performance.now());
    new MutationObserver(look).observe(document, { childList: true, subtree: true });
  });
}

async function visit(tab, address) {
  await tab.goto("about:blank");
  await tab.goto(address, { waitUntil: "commit" });
  return tab.evaluate(async () => {
    const ms = await window.firstWater;
    const sizes = performance.getEntries().flatMap(({ transferSize }) => transferSize || []);
    return { ms, requests: sizes.length, kB: sizes.reduce((sum, size) => sum + size) / 1000 };
  });
}

it("page load", async (t) => {
  const [server, browser] = await Promise.all([startServer(), launchChromium()]);
  const link = { delayMs: ROUND_TRIP_MS / 2, bytesPerSecond: BYTES_PER_SECOND };
  const proxy = Object.assign(await FaultProxy.start(server.port), link);
  t.after(() => Promise.all([browser.close(), proxy.stop(), server.stop()]));

  const visits = { first: [], later: [] };
  for (let run = 0; run < RUNS; run++) {
    const tab = await browser.newPage({ viewport: { width: 640, height: 360 } });
    tab.on("pageerror", assert.ifError);
    await tab.addInitScript(noteFirstWater);
    for (const samples of Object.values(visits)) samples.push(await visit(tab, `${proxy.url}rooms/a?look=paper`));
    await tab.close();
  }
  printTable(
    Object.entries(visits).map(([name, samples]) => {
      const median = (key) => percentile(samples.map((sample) => sample[key]), 0.5);
      return { visit: name, "first water, ms": median("ms"), requests: median("requests"), kB: median("kB") };
    }),
  );
});
