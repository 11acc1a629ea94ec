import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, it } from "node:test";
import { firefox } from "playwright-core";
import { SMALL_POND, findProgram, useBrowserFixture } from "../support/browser.js";
import { startNginx } from "../support/nginx.js";
import { PROXY_CREDENTIALS, startProxy as startMinimalProxy } from "../support/proxies.js";
import { createTempDirectory } from "../support/server.js";
import { waitUntil } from "../support/wait-until.js";

/** Visits the lobby, a room and both kinds of replay, and asserts that every request and socket URL is under `root`. */
async function visitAllPages(fixture, root, options) {
  const urls = [];
  const prepare = (tab) => {
    tab.on("request", (request) => urls.push(request.url()));
    tab.on("websocket", (socket) => urls.push(socket.url().replace(/^ws/, "http")));
  };
  const page = await fixture.gotoPage({ path: `${root}rooms`, prepare, ...options });
  await page.press("New pond");
  await page.press(page.getRadio("Paper"));
  await page.press(page.getRadio("Public"));
  await page.tab.getByLabel("Size").selectOption("Small");
  await page.press("Create pond");
  await (await page.waitUntilReady()).press(page.getRadio("Draw Island"));
  await page.drag([100, 60]);

  await page.press("Share");
  await page.tab.locator(".qr img[src]").waitFor();
  const guest = await fixture.gotoAndWait({ path: `${await page.copyField("link")}/`, prepare, ...options });
  await guest.waitForPicture(({ isIsland }) => isIsland(100, 60));

  await guest.selectMenuItem("History");
  await guest.tab.locator("body[data-controllable]").waitFor();
  await guest.getSlider("Position").press("End");
  await guest.waitForPicture(({ isIsland }) => isIsland(100, 60));
  const log = await guest.download(() => guest.selectMenuItem("Download the log"));
  await guest.press("Continue from here");
  await guest.getButton("Manage").waitFor();

  await guest.selectMenuItem("All ponds");
  await guest.tab.waitForFunction(() => document.querySelector("#public-ponds canvas")?.width === 320);
  await guest.tab.locator("[type=file]").setInputFiles({ name: log.name, mimeType: "text/plain", buffer: log.bytes });
  await guest.waitUntilReady();

  assert.deepEqual(
    urls.filter((url) => !url.replace(/^blob:.*|^data:.*/, root).startsWith(root)),
    [],
  );
  return guest;
}

describe("on another origin, the client", () => {
  const fixture = useBrowserFixture({ flags: ["--allow-host", "pond.test"] });
  const clientOptions = { ignoreHTTPSErrors: true };

  async function startProxy(t, options) {
    const nginx = await startNginx(fixture.server.port, options);
    t.after(() => nginx.stop());
    return nginx.url;
  }

  it("works behind nginx with HTTPS and a path prefix, with or without a trailing slash", async (t) => {
    const url = await startProxy(t);
    await visitAllPages(fixture, url, clientOptions);
    await fixture.requestJson("POST", "api/rooms", {
      body: { name: "main", ...SMALL_POND },
      key: fixture.server.operatorToken,
    });
    for (const path of [url, url.slice(0, -1)]) {
      assert.equal((await fixture.gotoAndWait({ path, ...clientOptions })).tab.url(), `${url}rooms/main`);
    }
  });

  it("keeps a still pond connected through a proxy's idle timeout", async (t) => {
    const page = await fixture.gotoAndWait({ url: await startProxy(t, { idleSeconds: 5 }), ...clientOptions });
    // The heartbeat gets a pong after every 2 s without a message.
    await waitUntil(async () => (await page.getTraffic()).received.filter(({ type }) => type === "pong").length >= 3);
    assert.equal((await page.getTraffic()).sockets, 1);
  });

  it("shares a private room behind a proxy that asks for a password", async (t) => {
    const { url } = await startMinimalProxy(t, "nginx", fixture.server, { hasPassword: true });
    const keys = await fixture.createRoom({ visibility: "private" });
    const page = await fixture.gotoAndWait({ url, key: keys.own, httpCredentials: PROXY_CREDENTIALS });
    await page.press("Share");
    await page.tab.locator(".qr img[src]").waitFor();
    assert.ok((await page.copyField("link")).endsWith(`#key=${keys.play}`));
  });

  it("works on an insecure HTTP origin", async () => {
    const page = await visitAllPages(fixture, `http://pond.test:${fixture.server.port}/`);
    assert.equal(await page.tab.evaluate(() => window.isSecureContext), false);
  });
});

describe("with --embed-origin *, the client", () => {
  const fixture = useBrowserFixture({ flags: ["--embed-origin", "*"] });

  it("is shown in a frame of a local file", async () => {
    const path = join(createTempDirectory(), "parent.html");
    writeFileSync(path, `<iframe src="${fixture.server.url}rooms/a?embed=view"></iframe>`);
    const page = await fixture.gotoPage({ path: `file://${path}` });
    await page.tab.frameLocator("iframe").locator("body[data-connection=open]").waitFor({ state: "attached" });
  });
});

describe("in Firefox, the client", () => {
  // This channel drives an unpatched Firefox through WebDriver BiDi.
  const executablePath = findProgram("FIREFOX", "firefox-esr", "firefox");
  const fixture = useBrowserFixture({ launch: () => firefox.launch({ channel: "moz-firefox", executablePath }) });

  it("creates a room, sends input, renders every look and replays the history", async () => {
    const page = await fixture.gotoPage({ path: "rooms/" });
    await page.press("New pond");
    await page.press(page.getRadio("Paper"));
    await page.tab.getByLabel("Size").selectOption("Small");
    await page.press("Create pond");
    await (await page.waitUntilReady()).drag([100, 60], [140, 80]);
    await page.waitForPicture(({ isFlat }) => !isFlat);
    await page.press(page.getRadio("Draw Island"));
    await page.drag([200, 60]);
    await page.waitForPicture(({ isIsland }) => isIsland(200, 60));

    await page.press("Settings");
    for (const look of ["Lagoon", "Retro", "Paper"]) {
      await page.press(page.getRadio(look));
      await page.tab.locator(`body[data-look=${look.toLowerCase()}]`).waitFor();
    }

    await page.selectMenuItem("History");
    await page.tab.locator("body[data-controllable]").waitFor();
    await page.getSlider("Position").press("End");
    await page.tab.locator("body[data-paused]").waitFor();
    await page.waitForPicture(({ isIsland }) => isIsland(200, 60));
  });
});
