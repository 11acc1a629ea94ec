// An owner keeps a valid key whichever request or response is lost.
import assert from "node:assert/strict";
import { describe, it } from "node:test";
import { disableWebGl, dropResponses, useBrowserFixture } from "../support/browser.js";
import { waitUntil } from "../support/wait-until.js";

const KEYS_ROUTE = "**/keys";
const ROOMS_ROUTE = "**/api/rooms";
const SCREEN = { name: "a1", x: 0, y: 0, width: 96, height: 64 };

describe("replacing links", () => {
  const fixture = useBrowserFixture();
  const getRole = async (key) =>
    (await fixture.server.sendRequest("GET", `api/rooms/${fixture.room}`, { key })).body.role;

  async function openAsOwner() {
    const keys = await fixture.createRoom({ visibility: "private" });
    return { keys, owner: await fixture.gotoAndWait({ key: keys.own }) };
  }

  async function replaceLinks(page) {
    await page.press("Manage");
    await page.press("Replace links");
    await page.press("Replace");
  }

  /** Waits until `page` has revoked `oldKey`, and asserts that its stored key is the owner's. */
  async function assertReplaced(page, oldKey) {
    await waitUntil(async () => (await getRole(oldKey)) === undefined);
    await waitUntil(async () => (await page.getTraffic()).received.filter(({ type }) => type === "you").length > 1);
    await page.waitForRole("own");
    const key = await page.getStoredKey(fixture.room);
    const { role, keys } = await fixture.requestJson("GET", `api/rooms/${fixture.room}`, { key });
    assert.deepEqual([role, Object.keys(keys).sort()], ["own", ["own", "play", "view"]]);
  }

  it("retries after a lost response", async () => {
    const { keys, owner } = await openAsOwner();
    await dropResponses(owner.tab, KEYS_ROUTE, { times: 1 });
    await replaceLinks(owner);
    await assertReplaced(owner, keys.own);
    await owner.expectNetworkError();
  });

  it("works when the request arrives twice", async () => {
    const { keys, owner } = await openAsOwner();
    await owner.tab.route(KEYS_ROUTE, async (route) => {
      const response = await route.fetch();
      await route.fetch();
      await route.fulfill({ response });
    });
    await replaceLinks(owner);
    await assertReplaced(owner, keys.own);
  });

  it("stores the new key before its first use", async () => {
    const { keys, owner } = await openAsOwner();
    let storedKey, sentKey;
    await owner.tab.route(`**/api/rooms/${fixture.room}?water=false`, async (route) => {
      storedKey ??= await owner.getStoredKey(fixture.room);
      sentKey ??= route.request().headers()["pond-key"];
      await route.continue();
    });
    await replaceLinks(owner);
    await assertReplaced(owner, keys.own);
    assert.notEqual(storedKey, keys.own);
    assert.equal(sentKey, storedKey);
  });

  for (const delayed of ["request", "response"]) {
    it(`keeps a second tab's newer key when the first tab's ${delayed} is delayed`, async () => {
      const { keys, owner } = await openAsOwner();
      const secondTab = await fixture.gotoAndWait({ sameContextAs: owner });
      let resume;
      await owner.tab.route(KEYS_ROUTE, async (route) => {
        const response = delayed === "response" && (await route.fetch());
        await new Promise((resolve) => (resume = resolve));
        await (response ? route.fulfill({ response }) : route.continue());
      });
      await replaceLinks(owner);
      await waitUntil(() => resume);
      await replaceLinks(secondTab);
      await assertReplaced(secondTab, keys.own);
      const newKey = await secondTab.getStoredKey(fixture.room);

      await owner.waitForRole("own");
      const confirmation = owner.tab.waitForResponse(`**/api/rooms/${fixture.room}?water=false`);
      resume();
      await confirmation;
      assert.deepEqual([await owner.getStoredKey(fixture.room), await getRole(newKey)], [newKey, "own"]);
      if (delayed === "request") await owner.expectHttpError(403);
    });
  }

  it("reports that the links need replacing again when every response is lost", async () => {
    const { keys, owner } = await openAsOwner();
    await fixture.requestJson("PUT", `api/rooms/${fixture.room}/wall`, { key: keys.own, body: { screens: [SCREEN] } });
    await dropResponses(owner.tab, KEYS_ROUTE);
    await replaceLinks(owner);
    await owner.waitForDialogText("The new links did not arrive");
    await owner.expectNetworkError();
    await owner.tab.unroute(KEYS_ROUTE);
    await owner.tab.reload();
    await owner.waitForRole("own");

    const wall = await fixture.gotoPage({ path: `walls/${fixture.room}`, sameContextAs: owner });
    const alert = wall.tab.getByRole("alert").getByText(/need replacing again/);
    await alert.waitFor();
    const url = wall.tab.getByLabel("Address of a1", { exact: true });
    assert.equal(await url.inputValue(), "");
    assert.ok(await wall.getButton("Launcher of a1").isDisabled());

    await owner.press("Share");
    await owner.waitForDialogText("The links need replacing again");
    await owner.press(owner.dialog.getByRole("button", { name: "Replace links" }));
    await owner.press("Replace");
    await assertReplaced(owner, keys.own);
    await alert.waitFor({ state: "hidden" });
    await waitUntil(async () => (await url.inputValue()).includes("#key="));
    wall.errors = wall.errors.filter((error) => !error.includes("status of 403")); // a poll can overlap the replacement
  });
});

describe("creating a room", () => {
  const fixture = useBrowserFixture();
  const countRooms = async () => (await fixture.server.getStatus()).rooms_stored;
  const visitLobby = () => fixture.gotoPage({ path: "rooms/", prepare: disableWebGl });

  async function submitNewPond(page, name) {
    await page.press("New pond");
    await page.tab.getByLabel("Name").fill(name);
    await page.press("Create pond");
  }

  const FLOWS = {
    "the lobby": { route: ROOMS_ROUTE, openPage: visitLobby, submit: (page) => submitNewPond(page, "") },
    "a scene": {
      route: ROOMS_ROUTE,
      openPage: visitLobby,
      submit: (page) => page.press(page.tab.getByRole("button", { name: "Harbour" })),
    },
    "the wall page": {
      route: ROOMS_ROUTE,
      openPage: () => fixture.gotoPage({ path: "walls/" }),
      submit: (page) => page.press("Create wall"),
    },
    "a fork": {
      route: "**/fork",
      async openPage() {
        await fixture.createRoom();
        return fixture.gotoAndWait({ path: `history/${fixture.room}` });
      },
      submit: (page) => page.press("Continue from here"),
    },
  };

  for (const [flow, { route, openPage, submit }] of Object.entries(FLOWS)) {
    it(`from ${flow} retries after a lost response, and creates one room`, async () => {
      const page = await openPage();
      const roomCount = await countRooms();
      const dropped = await dropResponses(page.tab, route, { times: 1 });
      await submit(page);
      const { name, keys } = await waitUntil(() => dropped[0]);
      await page.tab.waitForURL(`**/${name}`);
      assert.deepEqual([await page.getStoredKey(name), await countRooms()], [keys.own, roomCount + 1]);
      await page.expectNetworkError();
    });

    it(`from ${flow} survives leaving the page before the response`, async () => {
      const page = await openPage();
      let created;
      await page.tab.route(route, async (request) => (created = await (await request.fetch()).json()));
      await submit(page);
      await waitUntil(() => created);
      await page.tab.goto(`${fixture.server.url}rooms/`);
      await page.tab.getByRole("region", { name: "Your ponds" }).getByText("Owner").waitFor();
      assert.equal(await page.getStoredKey(created.name), created.keys.own);
    });
  }

  it("resumes an unconfirmed creation only with the same settings", async () => {
    const page = await fixture.gotoPage({ path: "walls/" });
    let created;
    await page.tab.route(ROOMS_ROUTE, async (route) => (created = await (await route.fetch()).json()), { times: 1 });
    async function submitWall(resolution) {
      await page.tab.getByLabel("Name, for the screens").fill(fixture.room);
      await page.tab.getByLabel("Resolution").selectOption(resolution);
      await page.press("Create wall");
    }
    await submitWall("720p");
    await waitUntil(() => created);
    await page.tab.reload();

    await submitWall("1080p");
    await page.tab.getByText(/is taken/).waitFor();
    await page.expectHttpError(409);
    await submitWall("720p");
    await page.tab.getByText(/0 of \d+ online/).waitFor();
    assert.equal(await page.getStoredKey(fixture.room), created.keys.own);
  });

  it("keeps the stored key of an existing room with that name", async () => {
    const keys = await fixture.createRoom();
    const page = await fixture.gotoAndWait({ key: keys.own });
    await page.selectMenuItem("All ponds");
    await submitNewPond(page, fixture.room);
    await page.waitForDialogText(/is taken/);
    await page.expectHttpError(409);
    assert.equal(await page.getStoredKey(fixture.room), keys.own);
  });

  it("keeps a new wall whose layout was stored but not confirmed, and resumes", async () => {
    const page = await fixture.gotoPage({ path: "walls/" });
    await page.tab.getByLabel("Name, for the screens").fill(fixture.room);
    await dropResponses(page.tab, "**/wall");
    await page.press("Create wall");
    await page.tab.getByText(/cannot be reached/).waitFor();
    await page.expectNetworkError();
    const key = await page.getStoredKey(fixture.room);
    assert.equal((await fixture.requestJson("GET", `api/rooms/${fixture.room}`, { key })).role, "own");

    await page.tab.unroute("**/wall");
    await page.press("Create wall");
    await page.tab.getByText(/0 of \d+ online/).waitFor();
  });

  for (const lost of ["request", "response"]) {
    it(`resumes a rejected wall whose cleanup's ${lost} was lost`, async () => {
      const page = await fixture.gotoPage({ path: "walls/" });
      await page.tab.getByLabel("Name, for the screens").fill(fixture.room);
      const rejection = { status: 400, json: { type: "error", code: "bad_request", message: "the layout is invalid" } };
      await page.tab.route("**/wall", (route) => route.fulfill(rejection), { times: 1 });
      const deletion = `**/api/rooms/${fixture.room}`;
      if (lost === "request") await page.tab.route(deletion, (route) => route.abort(), { times: 1 });
      else await dropResponses(page.tab, deletion, { times: 1 });
      await page.press("Create wall");
      await page.tab.getByText("The layout is invalid").waitFor();
      await page.expectHttpError(400);
      await page.expectNetworkError();

      await page.press("Create wall");
      await page.tab.getByText(/0 of \d+ online/).waitFor();
    });
  }
});
