import assert from "node:assert/strict";
import { describe, it } from "node:test";
import axe from "axe-core";
import { DEVICES, useBrowserFixture } from "../support/browser.js";

const VIEWPORTS = {
  "a desktop": DEVICES.desktop,
  "a small phone": { ...DEVICES.phone, viewport: { width: 320, height: 560 } },
  "a phone in landscape": { ...DEVICES.phone, viewport: { width: 700, height: 320 } },
};

const SCREEN = { name: "a1", x: 0, y: 0, width: 16, height: 9 };

/** Runs in the page. Returns the controls that overflow the viewport horizontally, except in a scrollable table. */
function findOverflowingControls() {
  const isOutside = (control) => {
    const { left, right } = control.getBoundingClientRect();
    return !control.closest(".scrollable") && (left < 0 || right > document.documentElement.clientWidth);
  };
  return [...document.querySelectorAll("a, button, input, select")].filter(isOutside).map(({ outerHTML }) => outerHTML);
}

/** Keeps the controls opaque, because axe would skip faded ones or measure their reduced contrast. */
const preventIdle = (tab) =>
  tab.addInitScript(() => setInterval(() => document.dispatchEvent(new Event("pointermove")), 500));

async function assertUsable(page) {
  if (!(await page.tab.evaluate(() => "axe" in window))) await page.tab.evaluate(axe.source);
  const { violations } = await page.tab.evaluate(() => window.axe.run({ resultTypes: ["violations"], preload: false }));
  assert.deepEqual(
    violations.map(({ help, nodes }) => `${help}: ${nodes.map(({ target }) => target)}`),
    [],
  );
  assert.deepEqual(await page.tab.evaluate(findOverflowingControls), []);
}

/** Checks the page, and then the panel or dialog that each of `buttons` opens. */
async function assertUsableWithPanels(page, buttons) {
  await assertUsable(page);
  for (const button of buttons) {
    await page.press(button);
    await page.tab.locator("dialog[open], [aria-expanded=true]").waitFor();
    await assertUsable(page);
    await page.tab.keyboard.press("Escape");
  }
}

describe("labels, contrast and layout", () => {
  const fixture = useBrowserFixture();

  for (const [name, device] of Object.entries(VIEWPORTS)) {
    it(`pass the checks on every page, on ${name}`, async () => {
      const options = { ...device, reducedMotion: "reduce", prepare: preventIdle };
      const { own } = await fixture.createRoom({ visibility: "public" });
      const room = await fixture.gotoAndWait({ key: own, ...options });
      await assertUsableWithPanels(room, ["Settings", "More", "Share", "Manage", "People: 1 here"]);
      await assertUsableWithPanels(await fixture.gotoAndWait({ path: `history/${fixture.room}`, ...options }), [
        "More",
      ]);

      const lobby = await fixture.gotoPage({ path: "rooms/", ...options, sameContextAs: room });
      await lobby.tab.getByText("Your ponds").waitFor();
      await assertUsableWithPanels(lobby, ["New pond"]);

      await fixture.requestJson("PUT", `api/rooms/${fixture.room}/wall`, { key: own, body: { screens: [SCREEN] } });
      const expectedTexts = {
        "walls/": "Create wall",
        [`walls/${fixture.room}`]: "0 of 1 online",
        [`operator/#token=${fixture.server.operatorToken}`]: "Mean tick",
      };
      for (const [path, text] of Object.entries(expectedTexts)) {
        await lobby.tab.goto(fixture.server.url + path);
        await lobby.tab.getByText(text).waitFor();
        await assertUsable(lobby);
      }
    });
  }

  it("no UI element is animated with prefers-reduced-motion", async () => {
    const page = await fixture.gotoAndWait({ reducedMotion: "reduce" });
    await page.tab.evaluate(() => {
      window.animationCount = 0;
      Element.prototype.animate = () => window.animationCount++;
      document.addEventListener("transitionrun", () => window.animationCount++);
    });
    await page.drag([20, 20], [60, 30]);
    await page.press(page.getRadio("Erase"));
    await page.waitForPicture(({ isFlat }) => !isFlat);
    assert.equal(await page.tab.evaluate(() => window.animationCount), 0);
  });
});
