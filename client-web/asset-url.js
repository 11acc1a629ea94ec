/**
 * Returns the URL of an embedded file. It is resolved against the page's bundle, so it has the same version digest.
 * @param {string} path relative to /assets/
 */
export const buildAssetUrl = (path) => new URL(path, import.meta.url).href;
