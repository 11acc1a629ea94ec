import assert from "node:assert/strict";
import { describe, it } from "node:test";
import { disableWebGl, useBrowserFixture } from "../support/browser.js";
import { findLook } from "../support/project.js";
import { waitUntil } from "../support/wait-until.js";

const SCENE = [
  { type: "pause", on: true },
  { type: "island", x: 20, y: 12, radius: 6 },
  { type: "splash", x: 60, y: 20 },
];
const LAGOON = { query: "width=96&height=64&look=lagoon", viewport: { width: 384, height: 256 } };

/** Waits for `SCENE` at one pixel per cell, and asserts that it has only the colors of the look `name`. */
async function assertPalettePicture(page, name, width = 96) {
  const { palette, island, rest } = findLook(name);
  const colors = await waitUntil(async () => {
    const all = await page.readColors();
    return all[12 * width + 20] === island && all[20 * width + 61] !== palette[rest] && all;
  });
  assert.equal(colors[0], palette[rest]);
  assert.deepEqual(
    colors.filter((color) => color !== island && !palette.includes(color)),
    [],
  );
}

const getCellColor = async (page, x, y) => page.getColorAt(await page.getCellCenter(x, y));

async function assertShadedLagoon(page) {
  await waitUntil(() => page.canvas.evaluate((canvas) => canvas.width === 384));
  const isSand = ([red, , blue]) => red > blue + 20;
  await waitUntil(async () => isSand(await getCellColor(page, 24, 12)));
  const [[waterRed, , waterBlue], [splashRed]] = [await getCellColor(page, 40, 25), await getCellColor(page, 60, 20)];
  assert.ok(waterBlue > waterRed + 50, "the water is not blue");
  assert.ok(splashRed > waterRed + 80, "the splash is not bright");
}

const getImageRendering = (page) => page.canvas.evaluate((canvas) => getComputedStyle(canvas).imageRendering);

describe("the looks", () => {
  const fixture = useBrowserFixture();

  it("paper uses its palette, with smooth upscaling", async () => {
    const page = await fixture.gotoAndWait();
    await fixture.applyCommands(...SCENE);
    await assertPalettePicture(page, "paper");
    assert.equal(await getImageRendering(page), "auto");
  });

  it("retro uses its palette, with integer scaling", async () => {
    const page = await fixture.gotoAndWait({ query: "look=retro", viewport: { width: 900, height: 720 } });
    await fixture.applyCommands(...SCENE);
    await assertPalettePicture(page, "retro", 200);
    assert.deepEqual(await page.canvas.boundingBox(), { x: 150, y: 60, width: 600, height: 600 });
    assert.equal(await getImageRendering(page), "pixelated");
  });

  it("lagoon uses WebGL, and falls back to its palette while the context is lost", async () => {
    const page = await fixture.gotoAndWait(LAGOON);
    await page.tab.locator("header").evaluate((header) => (header.hidden = true));
    await fixture.applyCommands(...SCENE);
    await assertShadedLagoon(page);

    const loseContextExtension = await page.canvas.evaluateHandle((c) =>
      c.getContext("webgl2").getExtension("WEBGL_lose_context"),
    );
    await loseContextExtension.evaluate((extension) => extension.loseContext());
    await assertPalettePicture(page, "lagoon");
    await loseContextExtension.evaluate((extension) => extension.restoreContext());
    await assertShadedLagoon(page);
    page.errors = page.errors.filter((error) => !error.includes("CONTEXT_LOST_WEBGL"));
  });

  it("lagoon uses its palette without WebGL", async () => {
    const page = await fixture.gotoAndWait({ ...LAGOON, prepare: disableWebGl });
    await fixture.applyCommands(...SCENE);
    await assertPalettePicture(page, "lagoon");
  });

  it("a browser without WebAssembly gets whole pictures", async () => {
    const prepare = (tab) => tab.addInitScript(() => delete globalThis.WebAssembly);
    const page = await fixture.gotoAndWait({ prepare });
    await fixture.applyCommands(...SCENE);
    await assertPalettePicture(page, "paper");
  });

  it("a still pond is not redrawn", async () => {
    const page = await fixture.gotoAndWait();
    const drawCount = await page.tab.evaluate(async () => {
      let count = 0;
      const nextFrame = () => new Promise(requestAnimationFrame);
      await nextFrame();
      CanvasRenderingContext2D.prototype.putImageData = () => count++;
      for (let frame = 0; frame < 20; frame++) await nextFrame();
      return count;
    });
    assert.equal(drawCount, 0);
  });
});
