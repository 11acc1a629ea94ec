import assert from "node:assert/strict";
import { once } from "node:events";
import { createServer } from "node:http";
import { it } from "node:test";
import { describeOnEachDevice } from "../support/browser.js";
import { PondPage } from "../support/pond-page.js";
import { waitUntil } from "../support/wait-until.js";

const RAIN = { type: "rain", on: true, rate: 60 };

function denyStorage() {
  for (const name of ["localStorage", "sessionStorage"]) {
    Object.defineProperty(window, name, {
      get() {
        throw new DOMException("denied", "SecurityError");
      },
    });
  }
}

const countFrames = async (page) => (await page.getTraffic()).frames.length;

function defineSharingTests(fixture) {
  /** Opens a scrollable host page that contains `tag`, with web storage denied. */
  async function openEmbedded(t, tag, options) {
    const html = `<!doctype html><meta name="viewport" content="width=660">${tag}<div style="height: 900vh"></div>`;
    const host = createServer((request, response) => response.setHeader("Content-Type", "text/html").end(html));
    await once(host.listen(0, "127.0.0.1"), "listening");
    t.after(() => host.close());

    const path = `http://localhost:${host.address().port}/`;
    const { tab, hasTouch } = await fixture.gotoPage({
      path,
      prepare: (item) => item.addInitScript(denyStorage),
      ...options,
    });
    return fixture.trackPage(new PondPage(tab, { hasTouch, frame: tab.frames()[1] })).waitUntilReady();
  }

  async function copyEmbedTag(key, kind) {
    const owner = await fixture.gotoAndWait({ key });
    await owner.press("Share");
    await owner.press(owner.tab.getByText("Embed or stream"));
    return { owner, tag: await owner.copyField(kind) };
  }

  it("offers a link and its QR code for each role but the owner's", async () => {
    const keys = await fixture.createRoom();
    const page = await fixture.gotoAndWait({ key: keys.own });
    await page.press("Share");
    for (const [kind, fragment] of [
      ["Viewer", `#key=${keys.view}`],
      ["Player", `#key=${keys.play}`],
      ["Guest", ""],
    ]) {
      const link = `${fixture.server.url}rooms/${fixture.room}${fragment}`;
      await page.getRadio(kind).waitFor();
      const qrRequest = page.tab.waitForRequest((request) => request.postDataJSON()?.text === link);
      await page.press(page.getRadio(kind));
      await qrRequest;
      await waitUntil(() => page.tab.getByAltText("QR code").evaluate((image) => image.src && image.naturalWidth > 0));
      assert.equal(await page.copyField("link"), link);
    }
    assert.ok(!(await page.dialog.innerHTML()).includes(keys.own));
  });

  it("notes that a Viewer link restricts nobody only while guests can play", async () => {
    const { own } = await fixture.createRoom();
    const page = await fixture.gotoAndWait({ key: own });
    for (const [guests, note] of [
      ["play", /without any key, so this link restricts nobody/],
      ["view", /This link is for watching/],
    ]) {
      await fixture.requestJson("PATCH", `api/rooms/${fixture.room}`, { key: own, body: { guests } });
      await page.press("Share");
      await page.press(page.getRadio("Viewer"));
      await page.waitForDialogText(note);
      await page.press("Close");
    }
  });

  it("embeds a private room with input enabled", async (t) => {
    const { owner, tag } = await copyEmbedTag(
      (await fixture.createRoom({ visibility: "private" })).own,
      "interactive tag",
    );
    const embedded = await openEmbedded(t, tag);
    assert.ok(await embedded.getButton("Share").isHidden());
    await embedded.press(embedded.getRadio("Draw Island"));
    await embedded.press(embedded.frame.locator("#stage"));
    await owner.waitForPicture(({ isIsland }) => isIsland(48, 32));
  });

  it("embeds a room as view-only, and stops its frames when it is scrolled out of view", async (t) => {
    const { tag } = await copyEmbedTag((await fixture.createRoom()).own, "view-only tag");
    const embedded = await openEmbedded(t, tag);
    await embedded.press(embedded.frame.locator("#stage"));
    await fixture.applyCommands(RAIN);
    await embedded.waitForPicture(({ isFlat }) => !isFlat);
    assert.deepEqual([await embedded.getSentMessages("splash"), await embedded.getSentMessages("introduce")], [[], []]);
    assert.ok(await embedded.getRadio("Splash").isHidden());

    await embedded.tab.evaluate(() => window.scrollTo(0, 2000));
    await waitUntil(async () => (await embedded.getSentMessages("watch")).at(-1)?.on === false);
  });

  it("freezes an embedded pond with prefers-reduced-motion, until a click", async (t) => {
    await fixture.createRoom();
    await fixture.applyCommands(RAIN);
    const tag = `<iframe src="${fixture.server.url}rooms/${fixture.room}?embed=view"></iframe>`;
    const embedded = await openEmbedded(t, tag, { reducedMotion: "reduce" });
    assert.deepEqual(await embedded.getSentMessages("watch"), [{ type: "watch", on: false }]);
    const frozenFrameCount = await countFrames(embedded);
    await embedded.press("Let it move");
    await waitUntil(async () => (await countFrames(embedded)) > frozenFrameCount + 50);
  });
}

describeOnEachDevice("sharing", defineSharingTests, { flags: ["--embed-origin", "*"] });
