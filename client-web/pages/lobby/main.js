// The lobby page: lists public rooms and those that this browser has keys to, and creates rooms.
import { api, keyStore, ownership } from "../../app-context.js";
import { isAccessError } from "../../net/api.js";
import { formatError } from "../../ui/dialogs.js";
import { addClickHandler, getElement } from "../../ui/dom.js";
import { initLogUpload } from "../../ui/log-upload.js";
import { statusBar } from "../../ui/status-bar.js";
import { ThumbnailLoader } from "../../ui/thumbnail-loader.js";
import { initRoomCreation } from "./create-room-dialog.js";
import { RoomList } from "./room-list.js";

const REFRESH_MS = 5000;
/** Rooms added to a list by each "Show more", and the server's maximum `limit`. */
const [PAGE_SIZE, MAX_LIST_LIMIT] = [24, 1000];

const thumbnailLoader = new ThumbnailLoader({ refreshMs: 100 });
const ownRooms = new RoomList(getElement("your-ponds", HTMLElement), thumbnailLoader);
const publicRooms = new RoomList(getElement("public-ponds", HTMLElement), thumbnailLoader);
const limits = { ownRooms: PAGE_SIZE, publicRooms: PAGE_SIZE };
/**
 * The rejected key of each room. The room is not requested again until its key changes.
 * @type {Map<string, string | undefined>}
 */
const rejectedKeys = new Map();

async function refreshPublicRooms() {
  const { total, rooms } = await api.listPublicRooms(limits.publicRooms);
  publicRooms.setRooms(rooms);
  getElement("no-public-ponds", HTMLElement).hidden = total > 0;
  getElement("more-public", HTMLElement).hidden = rooms.length >= Math.min(total, MAX_LIST_LIMIT);
}

async function refreshOwnRooms() {
  await ownership.recoverKeys();
  const names = keyStore.rooms.filter((name) => rejectedKeys.get(name) !== keyStore.getKey(name));
  /** @param {string} name */
  const fetchRoom = (name) =>
    api.getRoom(name).catch((error) => {
      if (!isAccessError(error)) throw error;
      rejectedKeys.set(name, keyStore.getKey(name));
      return [];
    });
  const rooms = (await Promise.all(names.slice(0, limits.ownRooms).map(fetchRoom))).flat();
  ownRooms.setRooms(rooms);
  getElement("yours", HTMLElement).hidden = rooms.length === 0;
  getElement("more-yours", HTMLElement).hidden = names.length <= limits.ownRooms;
}

async function refreshLists() {
  try {
    await Promise.all([refreshPublicRooms(), refreshOwnRooms()]);
    statusBar.setPersistentMessage("");
  } catch (error) {
    statusBar.setPersistentMessage(`${formatError(error)} Trying again…`);
  }
  // Shown only after the first refresh, to avoid a layout shift of the scene cards.
  getElement("room-lists", HTMLElement).hidden = false;
}

/** @param {keyof typeof limits} listName */
function showMore(listName) {
  limits[listName] = Math.min(limits[listName] + PAGE_SIZE, MAX_LIST_LIMIT);
  refreshLists();
}

initRoomCreation();
initLogUpload();
statusBar.showFlashMessage();
addClickHandler("more-public", () => showMore("publicRooms"));
addClickHandler("more-yours", () => showMore("ownRooms"));
document.addEventListener("visibilitychange", () => document.hidden || refreshLists());

(async function refreshPeriodically() {
  if (!document.hidden) await refreshLists();
  setTimeout(refreshPeriodically, REFRESH_MS);
})();
