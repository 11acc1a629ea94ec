import assert from "node:assert/strict";
import { it } from "node:test";
import { PaletteMapper } from "../../client-web/render/palette-mapper.js";
import { LOOKS } from "../support/project.js";

it("maps every shade and island in every look, at any size and alignment", () => {
  const mapper = new PaletteMapper();
  for (const look of LOOKS) {
    for (const cellCount of [1, 1280, 1281, 1282, 1283]) {
      const shade = Uint8Array.from({ length: cellCount }, (_, i) => i);
      const mask = Uint8Array.from({ length: cellCount + 1 }, (_, i) => i % 5 === 0).subarray(1);
      const pixels = new Uint32Array(cellCount);
      mapper.mapPixels({ view: { look }, shade, mask }, pixels);
      const expected = Array.from(shade, (level, i) => `${(mask[i] ? look.island : look.palette[level]).slice(1)}ff`);
      assert.equal(Buffer.from(pixels.buffer).toString("hex"), expected.join(""));
    }
  }
});
