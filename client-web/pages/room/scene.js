/** @import { Command } from "../../net/messages.js" */
/** @import { Scene } from "../../scenes.js" */
/** @import { PondView } from "../../view/pond-view.js" */
/** @import { RoomPermissions } from "./permissions.js" */
import { buildAssetUrl } from "../../asset-url.js";
import { runWithErrorDialog } from "../../ui/dialogs.js";
import { addClickHandler, getElement } from "../../ui/dom.js";

const TICK_MS = 1000 / 60;

/**
 * Shows a scene's caption, and sets up Wave again, which resends the splashes of the scene's log.
 * @param {PondView} pondView
 * @param {RoomPermissions} permissions
 * @param {Scene} scene
 */
export function initScene(pondView, permissions, { name, caption }) {
  getElement("scene", HTMLElement).hidden = false;
  getElement("scene-caption", HTMLElement).textContent = caption;

  /** @type {number[]} */
  let timers = [];
  const stopWave = () => timers.forEach(clearTimeout);
  async function sendWave() {
    const splashes = await fetchSceneSplashes(name);
    stopWave();
    if (permissions.canChangeSettings) {
      pondView.send({ type: "reset" });
      pondView.send({ type: "pause", on: false });
    }
    timers = splashes.map(({ tick, ...splash }) =>
      setTimeout(pondView.send, (tick - splashes[0].tick) * TICK_MS, splash),
    );
  }
  addClickHandler("wave-again", () => permissions.canPlay && runWithErrorDialog("The wave was not sent", sendWave));

  // A hidden tab's timers are throttled, which would distort the timing of the splashes.
  document.addEventListener("visibilitychange", stopWave);
  addClickHandler("reset", stopWave);
  addClickHandler("clear", stopWave);
  pondView.on("settings", ({ paused }) => paused && stopWave());
}

/**
 * @param {string} scene
 * @returns {Promise<(Command & {tick: number})[]>}
 */
async function fetchSceneSplashes(scene) {
  const log = await (await fetch(buildAssetUrl(`scenes/${scene}.jsonl`))).text();
  const lines = log
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));
  return lines.filter(({ type }) => type === "splash");
}
