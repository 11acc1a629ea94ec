/** @import { ConnectionStatus } from "../net/connection.js" */
import { loadLooks } from "../looks.js";
import { PondView } from "../view/pond-view.js";
import { toSentenceCase } from "./dialogs.js";
import { getElement } from "./dom.js";
import { showFatalError } from "./error-dialog.js";
import { formatLoadingMessage } from "./loading.js";
import { statusBar } from "./status-bar.js";

/**
 * Creates a PondView in `#pond`, and reflects its state in the status bar and in the body's data attributes.
 * @param {() => WebSocket} openSocket
 */
export async function createPondView(openSocket) {
  try {
    const pondView = new PondView(getElement("pond", HTMLElement), await loadLooks(), openSocket);
    pondView.on("status", showStatus);
    pondView.on("error", ({ message }) => statusBar.showTransientMessage(toSentenceCase(message)));
    pondView.on("picture", ({ view: { look } }) => {
      if (document.body.dataset.look !== look.name) document.body.dataset.look = look.name;
    });
    return pondView;
  } catch (error) {
    showFatalError("This page did not load", "Part of it did not arrive.");
    throw error;
  }
}

/** @param {ConnectionStatus} status */
function showStatus({ state, reason, progress }) {
  const reconnecting = reason ? `${toSentenceCase(reason)} Reconnecting…` : "Reconnecting…";
  const loading = formatLoadingMessage(progress);
  const messages = { connecting: "Connecting…", loading, open: "", reconnecting, rejected: "" };
  statusBar.setPersistentMessage(messages[state]);
  document.body.dataset.connection = state;
  if (state === "open") statusBar.showFlashMessage();
  else document.querySelector("dialog.fatal-error")?.remove();
}
