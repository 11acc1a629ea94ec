import { HAS_WASM_SIMD } from "../codec/kernels.js";

const DEFAULT_WIDTH = 480;
/** Default size and damping of a room that is created with the retro look. */
export const RETRO_PRESET = { width: 200, height: 200, damping: 0.98 };

/** Page query parameters that are forwarded to the socket. The server rejects unknown ones. */
const FRAME_PARAMETERS = ["frames", "fps"];
const SETUP_PARAMETERS = ["width", "height", "look", "damping"];
/** Requests `loading` messages while the room loads. */
const PROGRESS_QUERY = { progress: "true" };

/**
 * Returns the damping at which a wave stays visible for about one round trip across the pond.
 * @param {number} width cells
 */
export function computeDefaultDamping(width) {
  const damping = Number((0.982 ** (160 / width)).toFixed(4));
  return Math.min(Math.max(damping, 0.9), 0.999);
}

/**
 * Returns the socket URL of the room at `pageUrl`. Parameter values are left to the server to validate.
 * @param {string} pageUrl
 */
export function buildRoomSocketUrl(pageUrl) {
  const setup = pickParameters(pageUrl, [...SETUP_PARAMETERS, ...FRAME_PARAMETERS]);
  const width = Number(setup.width ?? DEFAULT_WIDTH);

  let defaults = {};
  if (setup.look === "retro" && !setup.width && !setup.height) defaults = RETRO_PRESET;
  else if (width > 0) defaults = { damping: computeDefaultDamping(width) };
  return buildSocketUrl(pageUrl, `../rooms/${getLastPathSegment(pageUrl)}/ws`, {
    ...defaults,
    ...setup,
    ...PROGRESS_QUERY,
  });
}

/**
 * Returns the socket URL of a replay.
 * @param {string} pageUrl
 * @param {string} id the replay ID
 */
export const buildReplaySocketUrl = (pageUrl, id) =>
  buildSocketUrl(pageUrl, `../replays/${id}/ws`, pickParameters(pageUrl, FRAME_PARAMETERS));

/**
 * Returns the socket URL of one screen of a wall.
 * @param {string} pageUrl
 * @param {string} room
 * @param {string} screen the screen's name in the wall layout
 * @param {string} tile "X,Y,W,H"
 */
export const buildScreenSocketUrl = (pageUrl, room, screen, tile) =>
  buildSocketUrl(pageUrl, `../rooms/${room}/ws`, {
    ...pickParameters(pageUrl, FRAME_PARAMETERS),
    ...PROGRESS_QUERY,
    screen,
    tile,
  });

/**
 * Returns the last path segment of `pageUrl`: a room name or a replay ID.
 * @param {string} pageUrl
 */
export function getLastPathSegment(pageUrl) {
  const path = new URL(pageUrl).pathname;
  return path.slice(path.lastIndexOf("/") + 1);
}

/**
 * @param {string} pageUrl
 * @param {string[]} names
 */
const pickParameters = (pageUrl, names) =>
  Object.fromEntries([...new URL(pageUrl).searchParams].filter(([name]) => names.includes(name)));

/**
 * Resolves `path` against `pageUrl`, with `ws:` for `http:` and `wss:` for `https:`.
 * @param {string} pageUrl
 * @param {string} path
 * @param {Record<string, string>} query
 */
function buildSocketUrl(pageUrl, path, query) {
  const parameters = new URLSearchParams(HAS_WASM_SIMD ? query : { ...query, frames: "whole" });
  return new URL(`${path}?${parameters}`, pageUrl.replace(/^http/, "ws"));
}
