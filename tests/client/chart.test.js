import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { it } from "node:test";
import { drawChart } from "../bench/chart.js";
import { projectPath } from "../support/project.js";

it("the chart matches the measurements in docs/performance.md", () => {
  const [markdown, chart] = ["md", "svg"].map((kind) => readFileSync(projectPath(`docs/performance.${kind}`), "utf8"));
  assert.ok(drawChart(markdown) === chart, "docs/performance.svg is stale; run node tests/bench/chart.js");
});
