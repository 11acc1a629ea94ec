import { createElement } from "./dom.js";

/** Some browsers read the blob only after the user has chosen a destination. */
const URL_LIFETIME_MS = 60_000;

/**
 * Downloads `content` as a file called `name`.
 * @param {string} name
 * @param {Blob} content
 */
export function saveFile(name, content) {
  const href = URL.createObjectURL(content);
  createElement("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), URL_LIFETIME_MS);
}
