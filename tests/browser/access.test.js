import assert from "node:assert/strict";
import { it } from "node:test";
import { describeOnEachDevice } from "../support/browser.js";
import { waitUntil } from "../support/wait-until.js";

const waitForRole = (page, role) => page.waitForRole(role);
const pressDialogButton = (page, label) => page.press(page.dialog.getByRole("button", { name: label, exact: true }));

describeOnEachDevice("access", (fixture) => {
  it("removes the key from the URL, sends it in no request URL, and stores the strongest key", async () => {
    const keys = await fixture.createRoom({ visibility: "private" });
    const requests = [];
    const prepare = (tab) => {
      tab.on("request", (request) => requests.push(request.url(), request.headers().referer ?? ""));
      tab.on("websocket", (socket) => requests.push(socket.url()));
    };
    const page = await fixture.gotoAndWait({ query: "", key: keys.view, prepare });
    await waitForRole(page, "view");
    const url = page.tab.url();
    assert.ok(!url.includes("#"));

    // Simulates pasting a link into the same tab.
    await page.tab.evaluate((key) => (location.hash = `key=${key}`), keys.own);
    await waitForRole(page, "own");
    await waitForRole(await fixture.gotoAndWait({ key: keys.play, sameContextAs: page, prepare }), "own");
    assert.equal(page.tab.url(), url);
    assert.deepEqual(
      requests.filter((text) => Object.values(keys).some((key) => text.split("#")[0].includes(key))),
      [],
    );
  });

  it("applies the settings lock, the guest role and private visibility to connected members immediately", async () => {
    const keys = await fixture.createRoom();
    const [owner, guest] = [await fixture.gotoAndWait({ key: keys.own }), await fixture.gotoAndWait()];
    assert.ok(await guest.getButton("Manage").isHidden());
    await owner.press("Manage");

    await owner.press(owner.tab.getByRole("switch", { name: "Lock the settings" }));
    await waitUntil(() => guest.getButton("Rain").isDisabled());
    await guest.drag([30, 30]);
    await owner.waitForPicture(({ isFlat }) => !isFlat);
    assert.ok(await owner.tab.locator("#rain").isEnabled());

    await owner.press(owner.tab.getByRole("switch", { name: "Guests can play" }));
    await guest.tab.getByText("Watching", { exact: true }).waitFor();
    assert.ok(await guest.getRadio("Splash").isHidden());
    await guest.drag([40, 30]);

    await owner.press(owner.getRadio("Private"));
    await guest.waitForDialogText(/this room is private/i);
    assert.equal((await guest.getSentMessages("splash")).length, 1);
    await waitForRole(await fixture.gotoAndWait({ key: keys.play }), "play");
  });

  it("lets the owner ban a member, who cannot rejoin", async () => {
    const keys = await fixture.createRoom();
    const [owner, guest] = [await fixture.gotoAndWait({ key: keys.own }), await fixture.gotoAndWait()];
    await owner.press("People: 2 here");
    await owner.press(owner.dialog.getByRole("button", { name: "Remove" }));
    await pressDialogButton(owner, "Remove");
    await guest.waitForDialogText(/removed you/);
    await Promise.all([guest.tab.waitForEvent("load"), guest.press("Try again")]);
    await guest.waitForDialogText(/removed you/);
    await owner.waitForDialogText("Nobody else is here");
  });

  it("keeps the owner role in every tab after a key replacement", async () => {
    const keys = await fixture.createRoom({ visibility: "private" });
    const [owner, player] = [
      await fixture.gotoAndWait({ key: keys.own }),
      await fixture.gotoAndWait({ key: keys.play }),
    ];
    const otherTab = await fixture.gotoAndWait({ sameContextAs: owner });
    await owner.tab.bringToFront();
    await owner.press("Manage");
    assert.ok((await owner.copyField("owner link")).endsWith(`/rooms/${fixture.room}#key=${keys.own}`));

    await owner.press("Replace links");
    await pressDialogButton(owner, "Replace");
    await player.waitForDialogText(/replaced/);
    for (const page of [owner, otherTab]) {
      await waitUntil(async () => (await page.getTraffic()).sockets > 1);
      await waitForRole(page, "own");
    }
    assert.ok(await otherTab.dialog.isHidden());

    const { bytes } = await owner.download(() => owner.press("Save owner link"));
    const [, link] = /href="(.*?)"/.exec(bytes);
    assert.ok(!link.includes(keys.own));
    await waitForRole(await fixture.gotoAndWait({ path: link }), "own");
  });

  it("reports a revoked key in a link", async () => {
    const keys = await fixture.createRoom();
    await fixture.requestJson("POST", `api/rooms/${fixture.room}/keys`, { key: keys.own });
    const page = await fixture.gotoAndWait({ key: keys.play });
    await page.status.getByText(/no longer works/).waitFor();
    await waitForRole(page, "play");
  });

  it("deletes the room only after confirmation", async () => {
    const keys = await fixture.createRoom();
    const [owner, player] = [
      await fixture.gotoAndWait({ key: keys.own }),
      await fixture.gotoAndWait({ key: keys.play }),
    ];
    await owner.press("Manage");
    await owner.press("Delete pond");
    await pressDialogButton(owner, "Cancel");
    await fixture.applyCommands({ type: "island", x: 20, y: 20 });

    await owner.press("Delete pond");
    await pressDialogButton(owner, "Delete");
    await owner.status.getByText("The pond was deleted.").waitFor();
    assert.equal(owner.tab.url(), `${fixture.server.url}rooms/`);

    await player.waitForDialogText(/was deleted/);
  });
});
