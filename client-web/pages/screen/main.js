// The screen page, at /s/ROOM.SCREEN. It runs unattended, so it has no controls and retries indefinitely.
/** @import { ConnectionStatus } from "../../net/connection.js" */
/** @import { ServerMessage, WallLayout, YouMessage } from "../../net/messages.js" */
/** @import { Size } from "../../render/fit.js" */
import { api, importKeyFromUrl, keyStore, openSocket } from "../../app-context.js";
import { createCommand } from "../../input/brush.js";
import { bindPointerEvents } from "../../input/pointers.js";
import { StrokeSampler } from "../../input/stroke-sampler.js";
import { loadLooks } from "../../looks.js";
import { RequestError } from "../../net/api.js";
import { systemClock } from "../../net/clock.js";
import { createDecodingConnection } from "../../net/decoding-connection.js";
import { KeyMonitor } from "../../net/key-monitor.js";
import { buildScreenSocketUrl, getLastPathSegment } from "../../net/urls.js";
import { formatError } from "../../ui/dialogs.js";
import { getElement } from "../../ui/dom.js";
import { formatLoadingMessage } from "../../ui/loading.js";
import { requestWakeLock } from "../../ui/wake-lock.js";
import { computeCrop, computeTile } from "../wall/geometry.js";
import { Display } from "./display.js";
import { FrameScheduler } from "./frame-scheduler.js";
import { updateJoinQrCode } from "./join-qr-code.js";

const RETRY_DELAY_MS = { min: 2000, max: 4000 };
const TOUCH_POWER = 0.3;
const REVOKED_KEY_MESSAGE = "this pond's links were replaced, so this screen needs its new address";

const [room, name = ""] = getLastPathSegment(location.href).split(".");
document.title = `${name} · ${room} · pond`;
getElement("name", HTMLElement).textContent = name;

/** @type {Size} */
let pond;
/** The socket's `tile` parameter, as "X,Y,W,H", or "" while there is no socket. */
let tile = "";
let look = "";
let canPlay = false;
/** The current socket's key. @type {string | undefined} */
let socketKey;
/** The check of that key, which starts at the socket's first `you`. @type {Promise<boolean> | undefined} */
let keyCheck;
/** The `build` of the first `wall` message. The page reloads when it changes. @type {string | undefined} */
let build;

const scheduler = new FrameScheduler((message) => connection.send(message), systemClock);
const display = new Display(scheduler);
const keyMonitor = new KeyMonitor(api, room);
const [looks] = await Promise.all([retryForever(loadLooks), importKeyFromUrl(room)]);

const connection = createDecodingConnection(
  () => openSocket(buildScreenSocketUrl(location.href, room, name, tile), (socketKey = keyStore.getKey(room))),
  looks,
  { status: onStatus, message: onMessage, picture: (picture) => scheduler.addPicture(picture) },
);

const sampler = new StrokeSampler(display, (segment) => {
  if (canPlay) connection.send(createCommand(segment, { tool: "splash", power: TOUCH_POWER, look }));
});
bindPointerEvents(document.body, display, sampler);

// Outside kiosk mode, a full screen request needs a user gesture.
for (const type of ["pointerup", "keyup"]) {
  addEventListener(type, () => document.documentElement.requestFullscreen?.().catch(() => {}));
}
document.addEventListener("visibilitychange", () => connection.setStreaming(!document.hidden));
requestWakeLock();
await retryForever(joinWall);

/** Fetches the room and layout before connecting: the socket needs its tile, and would create a missing room. */
async function joinWall() {
  const description = await api.getRoom(room).catch((error) => {
    if (error instanceof RequestError && error.code === "not_found") keyMonitor.resetState();
    throw error;
  });
  if (keyMonitor.updateState(description.keys !== undefined) === "revoked") throw new Error(REVOKED_KEY_MESSAGE);
  pond = description;
  applyLayout(await api.getWall(room));
}

/** @param {WallLayout | null} layout */
function applyLayout(layout) {
  const screen = layout?.screens.find((item) => item.name === name);
  if (!layout || !screen) throw new Error(`the wall of ${room} has no screen named ${name}`);
  const crop = computeCrop(pond, layout.screens, screen);
  display.setPlacement({ pond, screen, crop, show: layout.show });
  scheduler.delayMs = layout.delay_ms + screen.trim_ms;
  updateJoinQrCode(room, layout.qr_screen === name);

  const { x, y, width, height } = computeTile(pond, crop);
  const requestedTile = String([x, y, width, height]);
  if (requestedTile === tile) return;
  tile = requestedTile;
  connection.open();
}

/** @param {ServerMessage} message */
function onMessage(message) {
  scheduler.handleMessage(message);
  if (message.type === "hello") pond = { width: message.width, height: message.height };
  if (message.type === "hello" || message.type === "settings") look = message.look;
  if (message.type === "you") applyRole(message);
  if (message.type !== "wall") return;
  if (message.build !== (build ??= message.build)) return location.reload();
  try {
    applyLayout(message.layout);
  } catch (error) {
    restartAfterError(error, joinWall);
  }
}

/**
 * Enables input once the socket's role is known not to be the guest role that a revoked key falls back to.
 * @param {YouMessage} you
 */
async function applyRole(you) {
  const check = (keyCheck ??= keyMonitor.checkKey(socketKey, you).then(
    (state) => state !== "revoked",
    () => false,
  ));
  const isAccepted = await check;
  if (check !== keyCheck) return;
  canPlay = isAccepted && you.role !== "view";
  if (isAccepted) return;
  // `joinWall` repeats the check, and shows its error.
  keyCheck = undefined;
  connection.close();
  tile = "";
  await retryForever(joinWall);
}

/** @param {ConnectionStatus} status */
function onStatus({ state, reason, code, progress }) {
  document.body.dataset.connection = state;
  if (state === "loading") display.showError(formatLoadingMessage(progress));
  if (state !== "open") [canPlay, keyCheck] = [false, undefined];
  if (state !== "rejected") return;
  // A rejection without an error code is a protocol mismatch, so reload the page.
  restartAfterError(reason, code ? joinWall : () => api.getRoom(room).then(() => location.reload()));
}

/**
 * @param {unknown} cause
 * @param {() => Promise<void>} recover
 */
async function restartAfterError(cause, recover) {
  connection.close();
  keyCheck = undefined;
  tile = "";
  await showErrorAndWait(cause);
  await retryForever(recover);
}

/**
 * @template T
 * @param {() => Promise<T>} action
 */
async function retryForever(action) {
  for (;;) {
    try {
      return await action();
    } catch (error) {
      await showErrorAndWait(error);
    }
  }
}

/** @param {unknown} cause */
function showErrorAndWait(cause) {
  display.showError(formatError(cause));
  return new Promise((resolve) =>
    setTimeout(resolve, RETRY_DELAY_MS.min + Math.random() * (RETRY_DELAY_MS.max - RETRY_DELAY_MS.min)),
  );
}
