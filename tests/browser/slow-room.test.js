import assert from "node:assert/strict";
import { describe, it } from "node:test";
import { useBrowserFixture } from "../support/browser.js";
import { waitUntil } from "../support/wait-until.js";

const WALL = { screens: [{ name: "a1", x: 0, y: 0, width: 96, height: 64 }] };

describe("a room that loads slowly", () => {
  const fixture = useBrowserFixture();
  const getMessage = (page) => page.tab.getByText("The pond is loading… 42%");

  async function createWall() {
    const keys = await fixture.createRoom();
    await fixture.requestJson("PUT", `api/rooms/${fixture.room}/wall`, { key: keys.own, body: WALL });
  }

  for (const [kind, getPath] of [
    ["its page", () => `rooms/${fixture.room}`],
    ["a screen", () => `s/${fixture.room}.a1`],
  ]) {
    it(`keeps ${kind} on one socket for as long as loading messages arrive`, async () => {
      await createWall();
      const sockets = [];
      async function prepare(tab) {
        await tab.routeWebSocket(/./, (socket) => sockets.push(socket));
        await tab.clock.install({ time: 0 });
        await tab.clock.pauseAt(3_600_000);
        // Counts the messages that the page has handled.
        await tab.addInitScript(() => {
          const { parse } = JSON;
          window.loadingCount = 0;
          JSON.parse = (text) => {
            if (text === '{"type":"loading","progress":0.426}') window.loadingCount++;
            return parse(text);
          };
        });
      }
      const page = await fixture.gotoPage({ path: getPath(), prepare });
      const socket = await waitUntil(() => sockets[0]);
      assert.equal(new URL(socket.url()).searchParams.get("progress"), "true");

      // 40 s on the page's clock, five times its timeout for `hello`.
      for (let step = 0; step < 8; step++) {
        const countBefore = await page.tab.evaluate(() => window.loadingCount);
        socket.send('{"type":"loading","progress":0.426}');
        await waitUntil(async () => (await page.tab.evaluate(() => window.loadingCount)) > countBefore);
        await page.tab.clock.fastForward(5000);
      }
      await getMessage(page).waitFor();
      await page.tab.clock.resume();
      socket.connectToServer();
      await page.canvas.waitFor();
      await getMessage(page).waitFor({ state: "hidden" });
      assert.equal(sockets.length, 1);
    });
  }

  it("shows the progress of opening its history", async () => {
    await fixture.createRoom();
    let isOpening = true;
    let progress = 0.57;
    const respond = (route) =>
      isOpening ? route.fulfill({ status: 202, json: { stage: "room", progress: (progress += 1e-6) } }) : route.continue();
    const page = await fixture.gotoPage({ path: `history/${fixture.room}`, prepare: (tab) => tab.route("**/replays?*", respond) });
    await page.tab.getByText("Opening the history… 57%").waitFor();
    isOpening = false;
    await page.waitUntilReady();
  });
});
