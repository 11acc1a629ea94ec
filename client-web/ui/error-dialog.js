import { buildUrl } from "../app-context.js";
import { RequestError, isRoomDeleted } from "../net/api.js";
import { formatError, showMessage, toSentenceCase } from "./dialogs.js";
import { statusBar } from "./status-bar.js";

/**
 * Replaces the page's content with an error dialog that cannot be closed.
 * @param {string} title
 * @param {string} reason
 * @param {{label: string, action: () => unknown} | null} [primaryAction] null if there is none
 */
export function showFatalError(title, reason, primaryAction = { label: "Try again", action: () => location.reload() }) {
  document.body.dataset.connection = "rejected";
  statusBar.setPersistentMessage("");
  for (const dialog of document.querySelectorAll("dialog")) dialog.close();
  const lobbyAction = { label: "All ponds", action: () => location.assign(buildUrl("rooms/")) };
  const isEmbedded = document.body.hasAttribute("data-embed");
  const dialog = showMessage(title, toSentenceCase(reason), [
    ...(primaryAction ? [{ ...primaryAction, style: "primary" }] : []),
    ...(isEmbedded ? [] : [lobbyAction]),
  ]);
  dialog.classList.add("fatal-error");
  dialog.addEventListener("cancel", (event) => event.preventDefault());
}

/**
 * Shows the fatal error of a deleted room, without a retry button.
 * @param {string} reason the server's error message
 */
export const showRoomDeleted = (reason) => showFatalError("This pond is gone", reason, null);

/**
 * Shows a failed request as a fatal error.
 * @param {string} title not used if `error` means that the room was deleted
 * @param {unknown} error
 */
export function showRequestError(title, error) {
  if (error instanceof RequestError && isRoomDeleted(error)) showRoomDeleted(error.message);
  else showFatalError(title, formatError(error));
}
