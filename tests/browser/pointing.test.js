import assert from "node:assert/strict";
import { describe, it } from "node:test";
import { DEVICES, useBrowserFixture } from "../support/browser.js";
import { waitUntil } from "../support/wait-until.js";

const PHONE = DEVICES.phone;

/** Clicks three points on the canvas, and asserts that each splash is within one cell of its point. */
async function assertPointerMapping(page) {
  const { width, height } = page.tab.viewportSize();
  // After the page has handled a resize, the canvas is centered and spans the window along one axis.
  const box = await waitUntil(async () => {
    const now = await page.canvas.boundingBox();
    const isCentred = Math.hypot(2 * now.x + now.width - width, 2 * now.y + now.height - height) < 3;
    return isCentred && Math.min(Math.abs(now.width - width), Math.abs(now.height - height)) < 1 && now;
  });
  const cellSize = Math.max(box.width, box.height) / 96;
  for (const [fractionX, fractionY] of [
    [-0.46, -0.2],
    [0.01, 0.01],
    [0.4, 0.2],
  ]) {
    const x = width / 2 + fractionX * Math.min(box.width, width);
    const y = height / 2 + fractionY * Math.min(box.height, height);
    const before = (await page.getSentMessages("splash")).length;
    await page.tab.mouse.click(x, y);
    const splash = await waitUntil(async () => (await page.getSentMessages("splash"))[before]);
    const actual = await page.getCellCenter(splash.x, splash.y);
    assert.ok(Math.hypot(actual.x - x, actual.y - y) < cellSize, `${actual.x},${actual.y} is not ${x},${y}`);
  }
  return box;
}

describe("pointer input", () => {
  const fixture = useBrowserFixture();

  for (const deviceScaleFactor of [1, 1.5, 3]) {
    it(`is accurate to one cell at pixel ratio ${deviceScaleFactor}: letterboxed, scrolled, resized and rotated`, async () => {
      const page = await fixture.gotoAndWait({ deviceScaleFactor, viewport: { width: 801, height: 333 } });
      assert.ok((await assertPointerMapping(page)).x > 100, "it is not letterboxed");

      await page.tab.evaluate(() => {
        Object.assign(document.documentElement.style, { height: "300%", overflow: "auto" });
        window.scrollTo(0, 150);
      });
      assert.equal(await page.tab.evaluate(() => window.scrollY), 150);
      await assertPointerMapping(page);

      await page.tab.setViewportSize({ width: 601, height: 333 });
      assert.ok((await assertPointerMapping(page)).y < 0, "it is not cropped");

      await page.tab.setViewportSize({ width: 333, height: 601 });
      const rotatedBox = await assertPointerMapping(page);
      assert.ok(rotatedBox.height > rotatedBox.width, "it is not rotated");
    });
  }

  it("draws an island at the touch point on a rotated pond", async () => {
    const page = await fixture.gotoAndWait(PHONE);
    await page.press(page.getRadio("Draw Island"));
    await page.tab.touchscreen.tap(100, 200);
    await waitUntil(async () => String(await page.getColorAt({ x: 100, y: 200 })) === "74,70,64");
  });

  it("draws five strokes for five touches, without scrolling or zooming", async () => {
    const page = await fixture.gotoAndWait(PHONE);
    const touch = async (type, cells) =>
      page.touch(type, await Promise.all(cells.map((cell) => page.getCellCenter(...cell))));
    // The touch points diverge, which is also the pinch-zoom gesture.
    const getFingerCells = (step) => [-2, -1, 0, 1, 2].map((finger) => [46 + finger * (8 + 2 * step), 50 - 7 * step]);

    await page.getRadio("Draw Island").tap();
    await touch("touchStart", getFingerCells(0));
    for (let step = 1; step <= 5; step++) await touch("touchMove", getFingerCells(step));
    await touch("touchEnd", []);

    const trails = [0, 1, 2, 3, 4, 5].flatMap(getFingerCells);
    const { isIsland } = await waitUntil(async () => {
      const picture = await page.readPicture();
      return trails.every((cell) => picture.isIsland(...cell)) && picture;
    });
    assert.ok(
      [25, 39, 53, 67].every((x) => !isIsland(x, 29)),
      "the trails are joined",
    );
    const view = await page.tab.evaluate(() => [visualViewport.scale, visualViewport.pageLeft, visualViewport.pageTop]);
    assert.deepEqual(view, [1, 0, 0]);
  });

  it("ends only the stroke of a cancelled touch", async () => {
    const page = await fixture.gotoAndWait(PHONE);
    const touch = async (type, x) =>
      page.touch(type, [await page.getCellCenter(x, 20), await page.getCellCenter(x, 40)]);
    await page.getRadio("Draw Island").tap();

    // DevTools can only cancel every touch at once.
    await page.tab.evaluate(() => {
      const cancelFirst = ({ target, pointerId }) => {
        window.cancelTouch = () =>
          target.dispatchEvent(new PointerEvent("pointercancel", { pointerId, bubbles: true }));
      };
      document.addEventListener("pointerdown", cancelFirst, { once: true });
    });
    await touch("touchStart", 10);
    await touch("touchMove", 30);
    await page.waitForPicture(({ isIsland }) => isIsland(30, 20) && isIsland(30, 40));
    await page.tab.evaluate(() => window.cancelTouch());
    await touch("touchMove", 70);
    await page.waitForPicture(({ isIsland }) => isIsland(70, 40));
    assert.ok(!(await page.readPicture()).isIsland(50, 20));
  });
});
