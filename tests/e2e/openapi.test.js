import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { describe, it } from "node:test";
import { projectPath } from "../support/project.js";

const SPECIFICATION = readFileSync(projectPath("proto/openapi.yaml"), "utf8");

/** The YAML text of the value at the path `keys`, each of which must begin a line. */
function findValue(keys) {
  return keys.reduce((text, key, depth) => {
    const indent = " ".repeat(2 * depth);
    const start = text.indexOf(`\n${indent}${key}:`);
    assert.notEqual(start, -1, `proto/openapi.yaml has no ${keys.slice(0, depth + 1).join(" > ")}`);
    return text.slice(start + 1).split(new RegExp(`\\n {0,${indent.length}}(?=\\S)`))[0];
  }, SPECIFICATION);
}

/** Appends to `text` everything that it refers to, recursively. */
const expandReferences = (text) =>
  [text, ...[...text.matchAll(/\$ref: "#\/([^"]+)"/g)].map(([, pointer]) => expandReferences(findValue(pointer.split("/"))))].join("\n");

describe("the OpenAPI description", () => {
  it("gives PATCH no defaults, which a generated client would send in place of the room's access policy", () => {
    const schema = expandReferences(findValue(["paths", "/api/rooms/{name}", "patch", "requestBody"]));
    for (const field of ["visibility", "guests", "locked"]) assert.match(schema, new RegExp(`\\b${field}:`));
    assert.doesNotMatch(schema, /\bdefault:/);
  });
});
