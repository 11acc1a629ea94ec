/** @import { PondView } from "../view/pond-view.js" */
import { api, localStore } from "../app-context.js";
import { runWithErrorDialog } from "./dialogs.js";
import { addClickHandler, getElement } from "./dom.js";
import { initPanel } from "./panel.js";
import { saveFile } from "./save-file.js";
import { StatsOverlay } from "./stats-overlay.js";

/**
 * Sets up the menu items that the room and replay pages share.
 * @param {PondView} pondView
 * @param {() => string} getFileStem returns the name of a saved picture, without its extension
 */
export function initMenu(pondView, getFileStem) {
  initPanel("more", { autoClose: true });

  const fullScreen = getElement("full-screen", HTMLButtonElement);
  fullScreen.hidden = !document.fullscreenEnabled;
  fullScreen.addEventListener("click", () => {
    if (document.fullscreenElement) document.exitFullscreen();
    else if (document.fullscreenEnabled) document.documentElement.requestFullscreen();
  });
  document.addEventListener("fullscreenchange", () => {
    fullScreen.setAttribute("aria-pressed", String(document.fullscreenElement !== null));
  });

  addClickHandler("save-picture", () => {
    pondView.renderer.createSnapshot()?.toBlob((png) => png && saveFile(`${getFileStem()}.png`, png));
  });

  const statsOverlay = new StatsOverlay(pondView);
  initToggle("show-statistics", false, (on) => statsOverlay.setVisible(on));
}

/**
 * Sets up the menu item that switches between filling the window and letterboxing the pond.
 * @param {PondView} pondView
 */
export function initWholePondToggle({ layout }) {
  initToggle("whole-pond", localStore.read("whole-pond") ?? false, (on) => {
    localStore.write("whole-pond", on);
    layout.setFitOptions({ fill: !on, allowRotation: true });
  });
}

/**
 * Shows the menu item that downloads the log of `room`.
 * @param {string} room
 */
export function initLogDownload(room) {
  getElement("download-log", HTMLElement).hidden = false;
  const downloadLog = async () => saveFile(`${room}.jsonl`, await api.getLog(room));
  addClickHandler("download-log", () => runWithErrorDialog("The log was not downloaded", downloadLog));
}

/**
 * @param {string} id the button's ID
 * @param {boolean} on
 * @param {(on: boolean) => void} apply called immediately, and on each click
 */
function initToggle(id, on, apply) {
  function updateToggle() {
    getElement(id, HTMLButtonElement).setAttribute("aria-pressed", String(on));
    apply(on);
  }
  addClickHandler(id, () => {
    on = !on;
    updateToggle();
  });
  updateToggle();
}
