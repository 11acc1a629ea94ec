// State that every page shares: the server's root URL, browser storage and the API client.
import { ApiClient } from "./net/api.js";
import { Ownership } from "./net/ownership.js";
import { JsonStorage } from "./storage/json-storage.js";
import { KeyStore } from "./storage/key-store.js";

/** Every page is one path segment below this URL, including any proxy prefix. */
const ROOT_URL = new URL("..", location.href);

/** `localStorage`. The prefix includes the root path, so two servers on one origin do not share keys. */
export const localStore = new JsonStorage(`pond:${ROOT_URL.pathname}:`, () => localStorage);
/** `sessionStorage`, which passes values to the next page in the same tab. */
export const sessionStore = new JsonStorage(`pond:${ROOT_URL.pathname}:`, () => sessionStorage);

/** This browser's room keys. */
export const keyStore = new KeyStore(localStore);

/** A random identifier of this browser, which an owner's ban applies to. */
const visitorId = String(localStore.read("visitor") ?? generateToken());
localStore.write("visitor", visitorId);

/** The HTTP client. It authenticates with the keys in `keyStore`. */
export const api = new ApiClient(ROOT_URL, visitorId, (room) => keyStore.getKey(room));
/** Creates rooms and replaces their keys. */
export const ownership = new Ownership(api, keyStore, () => generateToken() + generateToken().slice(0, 8));

/** Identifies this page load, so that the server can close its stale socket after a reconnection. */
const PAGE_ID = generateToken();

/**
 * Opens a WebSocket, and sends the visitor ID and `key` as subprotocols. Adds the `page` parameter to `url`.
 * @param {URL} url
 * @param {string} [key]
 */
export function openSocket(url, key) {
  url.searchParams.set("page", PAGE_ID);
  return new WebSocket(url, ["pond", `visitor.${visitorId}`, ...(key ? [`key.${key}`] : [])]);
}

/** Returns 128 random bits in hex. `crypto.randomUUID` is unavailable on an insecure origin. */
export function generateToken() {
  return Array.from(crypto.getRandomValues(new Uint8Array(16)), (byte) => byte.toString(16).padStart(2, "0")).join("");
}

/**
 * Returns an absolute URL on this server. A key goes in the fragment, which browsers never send.
 * @param {string} path
 * @param {Record<string, string | number | undefined>} [parameters] the query, and `key` or `historyKey`
 */
export function buildUrl(path, { key, historyKey, ...query } = {}) {
  const url = new URL(path, ROOT_URL);
  for (const [name, value] of Object.entries(query)) {
    if (value !== undefined) url.searchParams.set(name, String(value));
  }
  if (key) url.hash = `key=${key}`;
  else if (historyKey) url.hash = `history=${historyKey}`;
  return url.href;
}

/**
 * Moves `#key=` from the URL to the key store, so that a copied URL does not leak it. Also recovers an owner key whose
 * response was lost.
 * @param {string} room
 * @returns {Promise<boolean>} false if the URL had an invalid key
 */
export async function importKeyFromUrl(room) {
  // Pasting a link into this tab changes only the fragment, which does not reload the page.
  addEventListener("hashchange", () => location.reload());
  await ownership.recoverKeys(room);

  const urlKey = /^#key=([\w-]+)/.exec(location.hash)?.[1];
  if (!urlKey) return true;
  try {
    const isValid = await keyStore.storeIfStronger(room, urlKey, (key) => api.getKeyRole(room, key));
    if (localStore.isPersistent) history.replaceState(null, "", location.pathname + location.search);
    return isValid;
  } catch {
    return true; // The server is unreachable. The key stays in the URL and is checked at the next load.
  }
}

/**
 * Navigates to a newly created room as its owner.
 * @param {import("./net/api.js").Room} room
 */
export function enterNewRoom({ name, keys }) {
  sessionStore.write("notice", "This pond is yours. Save its owner link, under Manage.");
  location.assign(buildUrl(`rooms/${name}`, { key: localStore.isPersistent ? undefined : keys?.own }));
}
