import assert from "node:assert/strict";
import { it } from "node:test";
import { describeOnEachDevice } from "../support/browser.js";

describeOnEachDevice("undo", (fixture) => {
  it("reverts strokes, erasing and Clear All in reverse order, and keeps other players' islands", async () => {
    const page = await fixture.gotoAndWait();
    await fixture.applyCommands({ type: "island", from: [40, 10], x: 40, y: 40 });
    await page.waitForPicture(({ isIsland }) => isIsland(40, 30));
    assert.ok(await page.getButton("Undo").isDisabled());

    await page.press(page.getRadio("Draw Island"));
    await page.drag([20, 15], [45, 28], [70, 40]);
    await page.press(page.getRadio("Erase"));
    await page.drag([40, 12]);
    await fixture.applyCommands({ type: "island", x: 60, y: 16 });
    await page.waitForPicture(({ isIsland }) => isIsland(70, 40) && !isIsland(40, 12) && isIsland(60, 16));

    await page.press("Settings");
    await page.press("Clear All");
    await page.waitForPicture(({ hasIslands }) => !hasIslands);
    await page.press("Undo");
    await page.waitForPicture(({ isIsland }) => isIsland(70, 40) && !isIsland(40, 12) && isIsland(60, 16));
    await page.tab.keyboard.press("Control+z");
    await page.waitForPicture(({ isIsland }) => isIsland(40, 12));
    await page.press("Undo");
    await page.waitForPicture(({ isIsland }) => !isIsland(20, 15) && !isIsland(45, 28) && !isIsland(70, 40));

    const { isIsland } = await page.readPicture();
    assert.ok(isIsland(60, 16) && [10, 20, 25, 26, 40].every((y) => isIsland(40, y)));
    assert.ok(await page.getButton("Undo").isDisabled());
  });
});
