// The room page: renders the room's frames, and sends input as commands.
import { buildUrl, importKeyFromUrl, openSocket, sessionStore } from "../../app-context.js";
import { buildRoomSocketUrl, getLastPathSegment } from "../../net/urls.js";
import { findScene, getTitle } from "../../room-names.js";
import { createPondView } from "../../ui/create-pond-view.js";
import { getElement } from "../../ui/dom.js";
import { trackUserActivity } from "../../ui/idle-tracker.js";
import { initLogUpload } from "../../ui/log-upload.js";
import { initLogDownload, initMenu, initWholePondToggle } from "../../ui/menu.js";
import { initShortcuts } from "../../ui/shortcuts.js";
import { initEmbed } from "./embed.js";
import { bindInput } from "./input-bindings.js";
import { initLocalPointer } from "./local-pointer.js";
import { initOwnerDialog } from "./owner-dialog.js";
import { PeoplePanel } from "./people-panel.js";
import { INVALID_KEY_NOTICE, RoomPermissions } from "./permissions.js";
import { initRemotePointers } from "./remote-pointers.js";
import { initScene } from "./scene.js";
import { initShareButton } from "./share.js";

const room = getLastPathSegment(location.href);
const query = new URLSearchParams(location.search);
const scene = findScene(room);
/** Any value other than "play" means "view". */
const embedRole = query.has("embed") ? (query.get("embed") === "play" ? "play" : "view") : undefined;

if (embedRole) document.body.dataset.embed = embedRole;
document.title = `${getTitle(room)} · pond`;
getElement("name", HTMLElement).textContent = getTitle(room);

const [pondView, isKeyValid] = await Promise.all([createPondView(openRoomSocket), importKeyFromUrl(room)]);
if (!isKeyValid) sessionStore.write("notice", INVALID_KEY_NOTICE);

const permissions = new RoomPermissions(pondView, room, embedRole === "view");
initRemotePointers(pondView, permissions);
trackUserActivity(getElement("stage", HTMLElement));

if (embedRole !== "view") {
  bindInput(pondView, permissions);
  initLocalPointer(pondView, permissions);
  new PeoplePanel(pondView, permissions);
  initShortcuts();
}

if (embedRole) {
  initEmbed(pondView, room, embedRole);
} else {
  initMenu(pondView, () => getTitle(room));
  initWholePondToggle(pondView);
  initLogDownload(room);
  const { confirmReplacement } = initOwnerDialog(pondView, permissions);
  initShareButton(room, confirmReplacement);
  initLogUpload();
  getElement("history", HTMLAnchorElement).href = buildUrl(`history/${room}`);
  getElement("wall", HTMLAnchorElement).href = buildUrl(`walls/${room}`);
  if (scene?.hasWave) initScene(pondView, permissions, scene);
}

pondView.connection.open();

/** @returns {WebSocket} */
function openRoomSocket() {
  return openSocket(buildRoomSocketUrl(location.href), permissions.selectKey());
}
