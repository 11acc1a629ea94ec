// The operator page: shows the server's status, and deletes rooms.
/** @import { Room, ServerStatus } from "../../net/api.js" */
import { api, buildUrl } from "../../app-context.js";
import { RequestError } from "../../net/api.js";
import { formatError, runWithErrorDialog, showConfirmDialog, toSentenceCase } from "../../ui/dialogs.js";
import { createButton, createElement, getElement, setText } from "../../ui/dom.js";
import { statusBar } from "../../ui/status-bar.js";
import { TableBody } from "../../ui/table-body.js";
import { computeSummaryMetrics } from "./summary-metrics.js";
import { loadToken, promptForToken } from "./token.js";

const POLL_MS = 1000;

const roomTable = new TableBody(getElement("rooms", HTMLElement), createRow);
/** @type {ServerStatus | undefined} */
let previousStatus;

/**
 * Calls `request` with the operator token, and prompts for another token while the server rejects it.
 * @template T
 * @param {(token: string | undefined) => Promise<T>} request
 * @param {{isCancelable: boolean}} options
 */
async function requestWithToken(request, options) {
  for (;;) {
    try {
      return await request(loadToken());
    } catch (error) {
      if (!(error instanceof RequestError && error.code === "forbidden")) throw error;
      if (!(await promptForToken(formatError(error), options))) return undefined;
    }
  }
}

/** @param {ServerStatus} status */
function renderStatus(status) {
  const tiles = computeSummaryMetrics(status, previousStatus).map(({ label, value, note }) =>
    createElement(
      "div",
      { class: "box" },
      createElement("dt", {}, label),
      createElement("dd", {}, value),
      createElement("dd", { class: "note small" }, note),
    ),
  );
  getElement("metrics", HTMLElement).replaceChildren(...tiles);
  previousStatus = status;

  const errors = new Set([status.not_ready, status.store_trouble].flatMap((error) => error ?? []));
  setText(getElement("error", HTMLElement), [...errors].map(toSentenceCase).join(" "));
  roomTable.show(status.rooms);
  getElement("room-table", HTMLElement).hidden = status.rooms.length === 0;
  getElement("no-rooms", HTMLElement).hidden = status.rooms.length > 0;
  getElement("report", HTMLElement).hidden = false;
}

function createRow() {
  const link = createElement("a");
  const detailCells = Array.from({ length: 4 }, () => createElement("span"));
  const deleteButton = createButton({ class: "button danger" }, () => deleteRoom(link.text), "Delete");

  /** @param {Room & {tick_ms?: number}} room */
  function renderRoom({ name, connections, width, height, visibility, tick_ms: tickMs = 0 }) {
    setText(link, name);
    link.href = buildUrl(`rooms/${name}`);
    deleteButton.setAttribute("aria-label", `Delete ${name}`);
    const texts = [connections.toLocaleString("en"), `${tickMs.toFixed(2)} ms`, `${width}×${height}`, visibility];
    detailCells.forEach((cell, i) => setText(cell, texts[i]));
  }
  return { cells: [link, ...detailCells, deleteButton], show: renderRoom };
}

/** @param {string} name */
function deleteRoom(name) {
  const confirmation = {
    title: `Delete ${name}?`,
    text: "Its water, islands and history are gone for good, and everyone in it has to leave.",
    label: "Delete",
  };
  const action = () => requestWithToken((token) => api.deleteAnyRoom(name, token), { isCancelable: true });
  showConfirmDialog(confirmation, () => runWithErrorDialog("The room was not deleted", action));
}

for (;;) {
  try {
    const status = document.hidden
      ? undefined
      : await requestWithToken((token) => api.getStatus(token), { isCancelable: false });
    if (status) renderStatus(status);
    statusBar.setPersistentMessage("");
  } catch (error) {
    previousStatus = undefined; // a restarted server resets its counters
    statusBar.setPersistentMessage(`${formatError(error)} Trying again…`);
  }
  await new Promise((resolve) => setTimeout(resolve, POLL_MS));
}
