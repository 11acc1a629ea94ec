// The replay page: a room's history, a replay by ID, or the log upload form. Playback runs on the server.
/** @import { PondView } from "../../view/pond-view.js" */
import {
  api,
  buildUrl,
  enterNewRoom,
  importKeyFromUrl,
  keyStore,
  openSocket,
  ownership,
  sessionStore,
} from "../../app-context.js";
import { buildReplaySocketUrl, getLastPathSegment } from "../../net/urls.js";
import { generateRoomName, getTitle } from "../../room-names.js";
import { createPondView } from "../../ui/create-pond-view.js";
import { runWithErrorDialog, toSentenceCase } from "../../ui/dialogs.js";
import { addClickHandler, getElement, reducedMotion } from "../../ui/dom.js";
import { showFatalError, showRequestError } from "../../ui/error-dialog.js";
import { trackUserActivity } from "../../ui/idle-tracker.js";
import { formatProgress } from "../../ui/loading.js";
import { initLogUpload } from "../../ui/log-upload.js";
import { initLogDownload, initMenu } from "../../ui/menu.js";
import { initShortcuts } from "../../ui/shortcuts.js";
import { statusBar } from "../../ui/status-bar.js";
import { requestWakeLock } from "../../ui/wake-lock.js";
import { PlaybackControls } from "./playback-controls.js";
import { initShareButton } from "./share.js";

const name = getLastPathSegment(location.href);
const room = location.pathname.endsWith(`/history/${name}`) ? name : undefined;

initLogUpload();
if (!room && name === "new") document.body.dataset.connection = "none";
else await initReplay();

async function initReplay() {
  const title = room ? getTitle(room) : (sessionStore.read(`title:${name}`) ?? "Replay");
  document.title = `${room ? `History of ${title}` : title} · pond`;
  getElement("name", HTMLElement).textContent = title;

  let id = name;
  /** The history key in the URL, unless this browser has a valid key to the room. @type {string | undefined} */
  let urlKey;
  /** The history key of the open replay. @type {string | undefined} */
  let replayKey;
  const pondView = await createPondView(() => openSocket(buildReplaySocketUrl(location.href, id)));
  const playbackControls = new PlaybackControls(pondView);

  /** @param {string} roomName */
  async function openHistory(roomName) {
    showProgress();
    try {
      const replay = await api.openHistory(roomName, playbackControls.initialPlayback.tick, urlKey, showProgress);
      id = replay.id;
      replayKey = replay.history_key;
      sessionStore.write("notice", replay.warning && toSentenceCase(replay.warning));
      pondView.connection.open();
    } catch (error) {
      showRequestError("This history cannot be opened", error);
    }
  }

  pondView.on("status", ({ state, code, reason = "" }) => {
    if (state !== "rejected") return;
    if (!room || code !== "not_found") return showFatalError("This replay cannot be opened", reason);
    // A server restart discards the replay, so open a new one from the room's log.
    playbackControls.initialPlayback = playbackControls.state ?? playbackControls.initialPlayback;
    openHistory(room);
  });
  pondView.on("playback", ({ locked }) => locked && enterKioskMode(pondView));

  initMenu(pondView, () => `${title.replace(/\.jsonl$/, "")} at tick ${playbackControls.tick}`);
  initShareButton(() => ({ id, tick: playbackControls.tick, urlKey, replayKey }), room);
  const forkReplay = async () =>
    enterNewRoom(await ownership.forkReplay(id, playbackControls.tick, generateRoomName("pond")));
  addClickHandler("fork", () => runWithErrorDialog("The pond was not made", forkReplay));
  initShortcuts();
  trackUserActivity(getElement("stage", HTMLElement));

  const tickMatch = /^\d{1,15}$/.exec(new URLSearchParams(location.search).get("tick") ?? "");
  if (tickMatch) playbackControls.initialPlayback = { tick: Number(tickMatch[0]), playing: false };
  if (!room) return pondView.connection.open();

  // Most of a room's log is idle time.
  if (!tickMatch) playbackControls.initialPlayback = { skip_idle: true, playing: !reducedMotion.matches };
  getElement("kind", HTMLElement).hidden = false;
  showProgress();
  await importKeyFromUrl(room);
  // A history key grants no role in the room, so it stays in the URL and is not stored.
  urlKey = /^#history=([\w-]+)/.exec(location.hash)?.[1];
  if (urlKey && keyStore.getKey(room) && (await canViewRoom(room))) urlKey = undefined;
  if (!urlKey) {
    Object.assign(getElement("back", HTMLAnchorElement), { href: buildUrl(`rooms/${room}`), hidden: false });
    initLogDownload(room);
  }
  await openHistory(room);
}

/** @param {number} [progress] from 0 to 1 */
function showProgress(progress) {
  statusBar.setPersistentMessage(formatProgress("Opening the history…", progress));
}

/** @param {string} roomName */
function canViewRoom(roomName) {
  return api.getRoom(roomName).then(
    () => true,
    () => false,
  );
}

/**
 * A locked replay runs on an unattended display: hides the controls, fills the window and requests a wake lock.
 * @param {PondView} pondView
 */
function enterKioskMode(pondView) {
  if (document.body.hasAttribute("data-kiosk")) return;
  document.body.toggleAttribute("data-kiosk");
  pondView.layout.setFitOptions({ fill: true, allowRotation: false });
  requestWakeLock();
}
