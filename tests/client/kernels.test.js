import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";
import { it } from "node:test";
import { projectPath } from "../support/project.js";

it("has WebAssembly that was built from the current sources", () => {
  const generated = readFileSync(projectPath("client-web/codec/kernels-wasm.js"), "utf8");
  const [, sources, digest] = generated.match(/ from (.+)\n.* is (\w+)\n/);
  const hash = createHash("sha256");
  for (const source of sources.split(" ")) hash.update(readFileSync(projectPath(source)));
  assert.equal(hash.digest("hex"), digest, "run ./run kernels");
});
