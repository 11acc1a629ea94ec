import { readFileSync } from "node:fs";
import { resolve } from "node:path";
import { fileURLToPath } from "node:url";

const ROOT = fileURLToPath(new URL("../..", import.meta.url));

/** A path from the top of the checkout. */
export const projectPath = (...parts) => resolve(ROOT, ...parts);

export const POND_BINARY = projectPath(process.env.POND ?? "build/pond");

export const LOOKS = JSON.parse(readFileSync(projectPath("proto/looks.json"), "utf8"));

export const findLook = (name) => LOOKS.find((look) => look.name === name);
