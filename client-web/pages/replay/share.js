import { api, buildUrl } from "../../app-context.js";
import { runWithErrorDialog } from "../../ui/dialogs.js";
import { addClickHandler } from "../../ui/dom.js";
import { showShareDialog } from "../../ui/share-dialog.js";
import { formatTickTime } from "./time.js";

/**
 * Sets up the Share button of a replay.
 * @param {() => {id: string, tick: number, urlKey?: string, replayKey?: string}} getState `urlKey` is the history key
 *   that this page was opened with, if it needs one, and `replayKey` is the one that the server returned with the
 *   replay
 * @param {string} [room] set for a room's history, whose URL stays valid after the replay ID has expired
 */
export function initShareButton(getState, room) {
  async function openShareDialog() {
    const { id, tick, urlKey, replayKey } = getState();
    const historyKey = room && (urlKey ?? (await selectHistoryKey(room, replayKey)));
    const scope = historyKey ? " It shows all of this history, but not the live pond or anything later." : "";
    const suffix = room ? `.${scope}` : ", for as long as the server keeps this replay.";
    const tickLink = {
      label: "This moment",
      url: room ? buildUrl(`history/${room}`, { tick, historyKey }) : buildUrl(`replays/${id}`, { tick }),
      note: `Opens paused at ${formatTickTime(tick)}${suffix}`,
    };
    const replayLink = {
      label: "Watch together",
      url: buildUrl(`replays/${id}`),
      note: "Everyone with this link sees the same moment, and any of them can steer.",
    };
    showShareDialog("Share this replay", [tickLink, replayLink]);
  }
  addClickHandler("share", () => runWithErrorDialog("This replay cannot be shared", openShareDialog));
}

/**
 * Returns `replayKey` if the room is private. Any other room's history needs no key.
 * @param {string} room
 * @param {string | undefined} replayKey
 */
async function selectHistoryKey(room, replayKey) {
  if ((await api.getRoom(room)).visibility !== "private") return undefined;
  if (!replayKey) throw new Error("the history is not open yet");
  return replayKey;
}
