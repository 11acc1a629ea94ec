import assert from "node:assert/strict";
import { it } from "node:test";
import { describeOnEachDevice } from "../support/browser.js";
import { TestClient } from "../support/client.js";
import { waitUntil } from "../support/wait-until.js";

const MARKUP = "<img src=x> & é";

describeOnEachDevice("presence", (fixture) => {
  it("labels a remote pointer with its color and its name as plain text", async () => {
    const [firstPage, secondPage] = [await fixture.gotoAndWait(), await fixture.gotoAndWait()];
    await firstPage.press("People: 2 here");
    await firstPage.press(firstPage.getRadio("Violet"));
    await firstPage.tab.getByLabel("Your name").fill(MARKUP);
    await firstPage.tab.keyboard.press("Enter");
    assert.equal((await firstPage.getSettings()).rain.on, false, "a character of the name triggered a shortcut");

    const [pointer, target] = [secondPage.tab.locator(".pointer"), await secondPage.getCellCenter(30, 25)];
    let offsetY = 0;
    const actual = await waitUntil(async () => {
      await firstPage.drag([30, 24 + (offsetY ^= 1)]);
      const [shown] = await pointer.evaluateAll((all) =>
        all.map((item) => {
          const { x, y } = item.getBoundingClientRect();
          return { x, y, name: item.textContent, colour: getComputedStyle(item.lastChild).backgroundColor };
        }),
      );
      return shown?.name === MARKUP && Math.hypot(shown.x - target.x, shown.y - target.y) < 15 && shown;
    });
    assert.equal(actual.colour, "rgb(199, 173, 255)");
    assert.equal(await firstPage.tab.locator(".pointer").count(), 0);

    await firstPage.tab.reload();
    await secondPage.press("People: 2 here");
    await secondPage.waitForDialogText(MARKUP);
    await firstPage.tab.close();
    await secondPage.waitForDialogText("Nobody else is here");
  });

  it("counts 41 members, and lists 31 others", async (t) => {
    const page = await fixture.gotoAndWait();
    const clients = await Promise.all(Array.from({ length: 40 }, () => TestClient.join(fixture.server, fixture.room)));
    t.after(() => Promise.all(clients.map((client) => client.close())));
    clients.forEach((client, i) => client.send({ type: "introduce", name: `Minnow ${i}`, colour: "#000000" }));
    await page.press("People: 41 here");
    await page.waitForDialogText("9 more");
    assert.equal(await page.dialog.getByRole("listitem").count(), 31);
  });
});
