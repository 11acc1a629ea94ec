// What pages show after their key is revoked or their room is deleted, and what derived links and rooms grant.
import assert from "node:assert/strict";
import { describe, it } from "node:test";
import { SMALL_POND, useBrowserFixture } from "../support/browser.js";
import { waitUntil } from "../support/wait-until.js";

const WALL = { screens: [{ name: "a1", x: 0, y: 0, width: 96, height: 64 }] };

/** Routes a page's sockets. `disconnect` closes the latest with code 1012, and rejects new ones until `resume`. */
function createSocketGate() {
  let socket;
  let isBlocked = false;
  const routeSocket = (route) => (isBlocked ? route.close({ code: 1012 }) : (socket = route).connectToServer());
  return {
    prepare: (tab) => tab.routeWebSocket(/./, routeSocket),
    disconnect() {
      isBlocked = true;
      return socket.close({ code: 1012 });
    },
    resume: () => (isBlocked = false),
  };
}

describe("a revoked key", () => {
  const fixture = useBrowserFixture();
  const replaceKeys = async (key) =>
    (await fixture.requestJson("POST", `api/rooms/${fixture.room}/keys`, { key })).keys;

  it("disconnects its holder, who becomes a guest only after confirming", async () => {
    const keys = await fixture.createRoom();
    const viewer = await fixture.gotoAndWait({ key: keys.view });
    await replaceKeys(keys.own);
    await viewer.waitForDialogText("Your link no longer works");
    assert.equal((await viewer.getTraffic()).sockets, 1);
    await viewer.press("Continue as a guest");
    await viewer.waitForRole("play");
    assert.equal(await viewer.getStoredKey(fixture.room), undefined);
  });

  for (const role of ["view", "play", "own"]) {
    it(`is reported to a ${role} key's holder who was disconnected at the time`, async () => {
      const keys = await fixture.createRoom();
      const gate = createSocketGate();
      let responseCount = 0;
      const prepare = (tab) =>
        gate.prepare(tab.on("requestfinished", (request) => request.url().includes("/api/") && responseCount++));
      const page = await fixture.gotoAndWait({ key: keys[role], prepare });
      // One request checks the link's key. Another checks the socket's, if its role is also the guests'.
      await waitUntil(() => responseCount === (role === "play" ? 2 : 1));
      await gate.disconnect();
      await fixture.requestJson("GET", `api/rooms/${fixture.room}`, { key: (await replaceKeys(keys.own)).own });
      await page.tab.evaluate(() => {
        window.roles = new Set();
        const recordRole = () => window.roles.add(document.body.dataset.role);
        new MutationObserver(recordRole).observe(document.body, { attributes: true });
      });
      gate.resume();
      await page.waitForDialogText("Your link no longer works");
      if (role === "view") assert.deepEqual(await page.tab.evaluate(() => [...window.roles]), ["view"]);
      await waitUntil(async () => (await fixture.requestJson("GET", `api/rooms/${fixture.room}`)).connections === 0);
    });
  }

  it("is reported at the next visit", async () => {
    const keys = await fixture.createRoom();
    const page = await fixture.gotoAndWait({ key: keys.view });
    const url = page.tab.url();
    await page.tab.goto("about:blank");
    await replaceKeys(keys.own);
    await page.tab.goto(url);
    await page.status.getByText(/no longer works/).waitFor();
  });

  for (const isConnected of [true, false]) {
    it(`stops a screen that is ${isConnected ? "connected" : "disconnected"} until it gets a new key`, async () => {
      const keys = await fixture.createRoom({ guests: "view" });
      await fixture.requestJson("PUT", `api/rooms/${fixture.room}/wall`, { key: keys.own, body: WALL });
      const gate = createSocketGate();
      const screen = await fixture.gotoPage({ path: `s/${fixture.room}.a1#key=${keys.play}`, prepare: gate.prepare });
      await screen.canvas.waitFor();
      if (!isConnected) await gate.disconnect();
      const newKeys = await replaceKeys(keys.own);
      gate.resume();
      await screen.tab.getByText(/needs its new address/).waitFor();

      await fixture.gotoAndWait({ key: newKeys.play, sameContextAs: screen });
      await screen.tab.locator("body[data-show=water][data-connection=open]").waitFor();
    });
  }
});

describe("a deleted room", () => {
  const fixture = useBrowserFixture();

  it("is reported by every page, open or opened later, and a screen resumes once it is created again", async () => {
    const { own } = await fixture.createRoom();
    const putWall = (key) => fixture.requestJson("PUT", `api/rooms/${fixture.room}/wall`, { key, body: WALL });
    await putWall(own);
    const room = await fixture.gotoAndWait();
    const history = await fixture.gotoAndWait({ path: `history/${fixture.room}` });
    const wall = await fixture.gotoPage({ path: `walls/${fixture.room}#key=${own}` });
    const screen = await fixture.gotoPage({ path: `s/${fixture.room}.a1` });
    await Promise.all([wall.tab.getByText("1 of 1 online").waitFor(), screen.canvas.waitFor()]);

    await fixture.requestJson("DELETE", `api/rooms/${fixture.room}`, { key: own });
    for (const isReloaded of [false, true]) {
      for (const page of [room, history, wall]) {
        if (isReloaded) await page.tab.reload();
        await page.waitForDialogText(/was deleted/);
        assert.deepEqual(await page.dialog.getByRole("button").allTextContents(), ["All ponds"]);
      }
      if (isReloaded) await screen.tab.reload();
      await screen.tab.getByText(/was deleted/).waitFor();
    }

    await putWall((await fixture.createRoom()).own);
    await screen.canvas.waitFor();
    for (const page of [history, wall, screen]) {
      await page.expectHttpError(404);
      // A request can overlap the deletion.
      page.errors = page.errors.filter((error) => !error.includes("status of 503"));
    }
  });

  it("named main is created again by a visitor who still has its key", async () => {
    const body = { name: "main", ...SMALL_POND };
    const { keys } = await fixture.requestJson("POST", "api/rooms", { body, key: fixture.server.operatorToken });
    const page = await fixture.gotoAndWait({ path: `rooms/main?look=paper#key=${keys.play}` });
    await fixture.requestJson("DELETE", "api/rooms/main", { key: keys.own });
    await page.waitForDialogText("This pond is gone");
    await page.tab.reload();
    await page.waitForRole("play");
  });
});

describe("a link or room derived from a private room", () => {
  const fixture = useBrowserFixture();
  const RULES = { visibility: "private", guests: "view", locked: true };
  const getRules = ({ visibility, guests, locked }) => ({ visibility, guests, locked });

  async function copyMomentLink(page) {
    await page.press("Share");
    await page.waitForDialogText(/not the live pond/);
    const link = await page.copyField("link");
    await page.press("Close");
    return link;
  }

  it("opens only the history, for This moment", async () => {
    const keys = await fixture.createRoom(RULES);
    const draw = (x) =>
      fixture.requestJson("POST", `api/rooms/${fixture.room}/commands`, {
        body: { type: "island", x, y: 20 },
        key: keys.own,
      });
    const { tick } = await draw(20);
    const owner = await fixture.gotoAndWait({ path: `history/${fixture.room}?tick=${tick}#key=${keys.own}` });
    await owner.waitForPicture(({ hasIslands }) => hasIslands);
    const link = await copyMomentLink(owner);
    assert.match(link, new RegExp(`/history/${fixture.room}\\?tick=${tick}#history=[\\w-]+$`));
    assert.ok(Object.values(keys).every((key) => !link.includes(key)));
    const { tick: laterTick } = await draw(60);

    const visitor = await fixture.gotoAndWait({ path: link });
    await visitor.waitForPicture(({ isIsland }) => isIsland(20, 20));
    assert.ok((await visitor.getLastMessage("timeline")).last_tick <= laterTick);
    await visitor.press("More");
    await visitor.getButton("Statistics").waitFor();
    assert.ok(await visitor.getButton("Download the log").isHidden());
    assert.ok(await visitor.tab.getByRole("link", { name: "Live pond" }).isHidden());
    await visitor.tab.keyboard.press("Escape");
    assert.equal(await copyMomentLink(visitor), link);
    assert.equal(await visitor.getStoredKey(fixture.room), undefined);
    await visitor.tab.reload();
    await visitor.waitUntilReady();
    await (await fixture.gotoPage({ sameContextAs: visitor })).waitForDialogText(/this room is private/i);

    const ownerTab = await fixture.gotoAndWait({ path: link, sameContextAs: owner });
    await ownerTab.tab.getByRole("link", { name: "Live pond" }).waitFor();

    await fixture.requestJson("POST", `api/rooms/${fixture.room}/keys`, { key: keys.own });
    await visitor.waitForDialogText("This history cannot be opened");
    await visitor.expectHttpError(403);
  });

  it("has the same access policy, for Continue from here", async () => {
    const { own } = await fixture.createRoom(RULES);
    const page = await fixture.gotoAndWait({ path: `history/${fixture.room}#key=${own}` });
    await page.press("Continue from here");
    await page.waitForRole("own");
    assert.deepEqual(getRules(await page.getLastMessage("you")), RULES);
  });

  it("has the same access policy and look, for Make a pond that fits", async () => {
    const { own } = await fixture.createRoom({ ...RULES, look: "retro" });
    const body = { screens: [{ ...WALL.screens[0], width: 300 }] };
    await fixture.requestJson("PUT", `api/rooms/${fixture.room}/wall`, { key: own, body });
    const page = await fixture.gotoPage({ path: `walls/${fixture.room}#key=${own}` });
    await page.press("Make a pond that fits");
    await page.tab.getByText("private, settings locked").waitFor();
    await page.tab.getByLabel("Name, for the screens").fill("fitted");
    await page.press("Create wall");
    await page.tab.getByText("0 of 1 online").waitFor();
    const room = await fixture.requestJson("GET", "api/rooms/fitted", { key: await page.getStoredKey("fitted") });
    assert.deepEqual([getRules(room), room.water.look], [RULES, "retro"]);
  });

  it("has the view key, for the link in a view-only embed in the owner's browser", async () => {
    const keys = await fixture.createRoom(RULES);
    const page = await fixture.gotoAndWait({ query: "embed=view", key: keys.own });
    await page.tab.locator(`#open-in-tab[href$="#key=${keys.view}"]`).waitFor({ state: "attached" });
  });
});
