import { api, buildUrl, sessionStore } from "../app-context.js";
import { runWithErrorDialog, toSentenceCase } from "./dialogs.js";
import { createElement } from "./dom.js";
import { statusBar } from "./status-bar.js";

/** Uploads and opens a log that is dropped on the page, or selected after a click on a `data-opens-log` element. */
export function initLogUpload() {
  const picker = createElement("input", { type: "file", hidden: "" });
  const dropOverlay = createElement(
    "div",
    { id: "drop-here", hidden: "" },
    createElement("p", {}, "Drop a log to replay it"),
  );
  document.body.append(picker, dropOverlay);

  for (const button of document.querySelectorAll("[data-opens-log]")) {
    button.addEventListener("click", () => picker.click());
  }
  picker.addEventListener("change", () => {
    uploadLog(picker.files?.[0]);
    picker.value = ""; // so that selecting the same file again fires "change"
  });

  document.addEventListener("dragover", (event) => {
    if (!event.dataTransfer?.types.includes("Files")) return;
    event.preventDefault();
    dropOverlay.hidden = false;
  });
  document.addEventListener("dragleave", ({ relatedTarget }) => (dropOverlay.hidden ||= relatedTarget === null));
  document.addEventListener("drop", (event) => {
    dropOverlay.hidden = true;
    if (!event.dataTransfer?.files.length) return;
    event.preventDefault();
    uploadLog(event.dataTransfer.files[0]);
  });
}

/** @param {File | undefined} file */
async function uploadLog(file) {
  if (!file) return;
  statusBar.setPersistentMessage(`Opening ${file.name}…`);
  await runWithErrorDialog("This log cannot be played", async () => {
    const { id, warning } = await api.uploadLog(file);
    sessionStore.write("notice", warning && toSentenceCase(warning));
    sessionStore.write(`title:${id}`, file.name);
    location.assign(buildUrl(`replays/${id}`));
  });
  statusBar.setPersistentMessage("");
}
