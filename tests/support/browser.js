import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { after, afterEach, before, describe } from "node:test";
import { chromium } from "playwright-core";
import { PondPage, recordSocketTraffic } from "./pond-page.js";
import { startServer } from "./server.js";

/** Host names under .test resolve to loopback. Unlike localhost, they are not secure origins. */
const CHROMIUM_FLAGS = ["--disable-quic", "--enable-unsafe-swiftshader", "--host-resolver-rules=MAP *.test 127.0.0.1"];

/** Playwright context options for each tested device. */
export const DEVICES = {
  desktop: { viewport: { width: 900, height: 600 } },
  phone: { viewport: { width: 390, height: 700 }, isMobile: true, hasTouch: true },
};

/** A small pond in a palette look, whose canvas pixels can be read back. */
export const SMALL_POND = { width: 96, height: 64, look: "paper" };

/** A `prepare` function that disables WebGL. It also avoids the cost of software rendering in unrelated tests. */
export const disableWebGl = (tab) =>
  tab.addInitScript(() => {
    const { getContext } = HTMLCanvasElement.prototype;
    HTMLCanvasElement.prototype.getContext = function (kind, options) {
      return kind === "2d" ? getContext.call(this, kind, options) : null;
    };
  });

/**
 * Lets the requests that match `pattern` reach the server, and fails them in the page. `options` are those of
 * `tab.route`. Resolves to an array that collects the JSON bodies of the dropped responses.
 */
export async function dropResponses(tab, pattern, options) {
  const bodies = [];
  async function dropResponse(route) {
    const text = await (await route.fetch()).text();
    bodies.push(text && JSON.parse(text));
    await route.abort();
  }
  await tab.route(pattern, dropResponse, options);
  return bodies;
}

/** Returns the value of the environment variable `variable`, or else the path of the first of `names` on PATH. */
export function findProgram(variable, ...names) {
  const directories = [...process.env.PATH.split(delimiter), "/usr/sbin"];
  const candidates = names.flatMap((name) => directories.map((directory) => join(directory, name)));
  const path = process.env[variable] ?? candidates.find(existsSync);
  assert.ok(path, `put ${names[0]} on PATH, or its path in ${variable}`);
  return path;
}

/** Prefers the headless shell: full Chromium creates a window per context, which costs more than most tests. */
export function launchChromium() {
  const executablePath = findProgram("CHROMIUM", "chromium-headless-shell", "chromium", "chromium-browser");
  return chromium.launch({ executablePath, args: CHROMIUM_FLAGS });
}

/**
 * Starts a server and a browser for the enclosing `describe`. Each test has its own room, and its pages are closed
 * after it. The test fails if a page logged an error.
 */
export function useBrowserFixture({
  flags = [],
  launch = launchChromium,
  device: defaultDevice = DEVICES.desktop,
} = {}) {
  let browser;
  let pages = [];
  let roomIndex = 0;

  const fixture = {
    server: undefined,

    get room() {
      return `room-${roomIndex}`;
    },

    /**
     * Opens this test's room, or `path`, in a new browser context. With `sameContextAs`, it opens a tab that shares
     * that page's storage.
     */
    async gotoPage({ query = new URLSearchParams(SMALL_POND), key, url = fixture.server.url, path, ...options } = {}) {
      const { prepare, sameContextAs, ...device } = { ...defaultDevice, ...options };
      const context = sameContextAs?.tab.context() ?? (await browser.newContext(device));
      if (!sameContextAs) await context.addInitScript(recordSocketTraffic);
      const page = fixture.trackPage(new PondPage(await context.newPage(), device));
      await prepare?.(page.tab);
      await page.tab.goto(new URL(path ?? `rooms/${fixture.room}?${query}${key ? `#key=${key}` : ""}`, url).href);
      return page;
    },

    /** Calls `gotoPage`, and waits until the page is ready. */
    gotoAndWait: async (options) => (await fixture.gotoPage(options)).waitUntilReady(),

    trackPage(page) {
      pages.push(page);
      return page;
    },

    /** Sends an API request, asserts that it succeeds, and resolves to the response body. */
    async requestJson(method, path, options) {
      const { status, body } = await fixture.server.sendRequest(method, path, options);
      assert.ok(status < 300, body.message);
      return body;
    },

    /** Creates this test's room with an owner, and resolves to its keys. */
    async createRoom(setup) {
      const body = { name: fixture.room, ...SMALL_POND, ...setup };
      return (await fixture.requestJson("POST", "api/rooms", { body })).keys;
    },

    /** Sends `commands` to this test's room over HTTP. Resolves to the tick at which they were applied. */
    async applyCommands(...commands) {
      return (await fixture.requestJson("POST", `api/rooms/${fixture.room}/commands`, { body: commands })).tick;
    },

    async restartServer(signal, whileDown) {
      const { port, data } = fixture.server;
      await fixture.server.stop(signal);
      await whileDown?.();
      fixture.server = await startServer({ port, data, flags });
    },
  };

  before(async () => {
    fixture.server = await startServer({ flags });
    browser = await launch();
  });
  afterEach(async () => {
    const testPages = pages;
    pages = [];
    roomIndex++;
    const errors = testPages.flatMap((page) => page.errors);
    await Promise.all([...new Set(testPages.map((page) => page.tab.context()))].map((context) => context.close()));
    assert.deepEqual(errors, []);
  });
  after(() => Promise.all([browser?.close(), fixture.server?.stop()]));
  return fixture;
}

/** Runs `body` in one `describe` per device, each with its own fixture, to cover both mouse and touch input. */
export function describeOnEachDevice(title, body, options) {
  for (const [name, device] of Object.entries(DEVICES)) {
    describe(`${title}, on a ${name}`, () => body(useBrowserFixture({ ...options, device })));
  }
}
