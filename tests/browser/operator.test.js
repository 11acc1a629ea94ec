import assert from "node:assert/strict";
import { describe, it } from "node:test";
import { useBrowserFixture } from "../support/browser.js";
import { waitUntil } from "../support/wait-until.js";

async function submitToken(page, token) {
  await page.dialog.getByLabel("Token", { exact: true }).fill(token);
  await page.press("Continue");
}

describe("the operator page", () => {
  const fixture = useBrowserFixture();
  const getMetric = (page, label) =>
    page.tab.locator("#metrics > div", { hasText: label }).locator("dd").first().innerText();

  it("shows rooms, viewers, tick time and bandwidth, and deletes a room", async () => {
    const player = await fixture.gotoAndWait();
    await fixture.applyCommands({ type: "rain", on: true, rate: 600 });
    const page = await fixture.gotoPage({ path: `operator/#token=${fixture.server.operatorToken}` });
    await page.tab.getByRole("row", { name: new RegExp(`^${fixture.room} 1 .* 96×64 unlisted`) }).waitFor();
    assert.equal(page.tab.url(), `${fixture.server.url}operator/`);
    assert.equal(await getMetric(page, "Viewers"), "1");
    await waitUntil(async () => parseFloat(await getMetric(page, "Sending")) > 0);
    assert.match(await getMetric(page, "Mean tick"), /^\d+\.\d\d ms$/);

    await page.press(`Delete ${fixture.room}`);
    await page.press(page.dialog.getByRole("button", { name: "Delete" }));
    await player.waitForDialogText(/was deleted/);
  });

  it("prompts for the token until it is valid, on loopback too, and names the token file", async () => {
    const page = await fixture.gotoPage({ path: "operator/" });
    for (const token of ["a-wrong-guess", fixture.server.operatorToken]) {
      await page.expectHttpError(403);
      await page.waitForDialogText(/operator-token/);
      await submitToken(page, token);
    }
    await page.tab.getByText("Mean tick").waitFor();
  });
});
