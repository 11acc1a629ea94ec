/** @import { Room, ScreenStatus } from "../../net/api.js" */
/** @import { WallScreen } from "../../net/messages.js" */
/** @import { LayoutEditor } from "./editor.js" */
import { buildUrl } from "../../app-context.js";
import { createCopyField } from "../../ui/copy-field.js";
import { createButton, createElement, createIcon, getElement, setText, setValue } from "../../ui/dom.js";
import { saveFile } from "../../ui/save-file.js";
import { TableBody } from "../../ui/table-body.js";
import { ROTATION_LABELS, addEditHandler } from "./editor.js";
import { rotateScreen } from "./geometry.js";
import { createLauncher } from "./launcher.js";

/** @typedef {{screen: WallScreen, url: string, status?: ScreenStatus, state?: ScreenStatus["state"] | "late"}} Entry */

const STATE_NAMES = { unseen: "Waiting", online: "Online", late: "Late", silent: "Not answering", offline: "Offline" };

/**
 * Returns a screen's URL. It has the play key only if guests cannot play.
 * @param {Room} room
 * @param {string} screen
 * @returns {string} empty if the screen needs the play key and `keys` lacks it
 */
export function buildScreenUrl({ name, visibility, guests, keys }, screen) {
  if (visibility !== "private" && guests === "play") return buildUrl(`s/${name}.${screen}`);
  return keys?.play ? buildUrl(`s/${name}.${screen}`, { key: keys.play }) : "";
}

/**
 * Returns the table of each screen's state, rotation, trim, URL and launcher.
 * @param {LayoutEditor} editor
 * @returns {TableBody<Entry>}
 */
export const createScreenTable = (editor) =>
  new TableBody(getElement("screens", HTMLElement), (index) => createRow(editor, index));

/**
 * @param {LayoutEditor} editor
 * @param {number} index
 */
function createRow(editor, index) {
  const [name, state, fps, lag] = [
    createElement("strong"),
    createElement("span", { class: "state" }),
    createElement("span"),
    createElement("span"),
  ];

  const rotationSelect = createElement(
    "select",
    {},
    ...Object.entries(ROTATION_LABELS).map(([value, label]) => new Option(label, value)),
  );
  addEditHandler(rotationSelect, () =>
    editor.editScreen(index, (screen) => rotateScreen(screen, Number(rotationSelect.value))),
  );
  const trim = createElement("input", { type: "number", min: "-500", max: "500", step: "any", required: "" });
  addEditHandler(trim, () => editor.editScreen(index, (screen) => ({ ...screen, trim_ms: trim.valueAsNumber })));

  const link = createCopyField("Address");
  const saveLauncher = () => saveFile(`pond-${name.textContent}.html`, createLauncher(link.input.value));
  const launcher = createButton({ class: "button" }, saveLauncher, createIcon("download"), "Launcher");

  /** @param {Entry} entry */
  function show({ screen, url, status, state: stateName = "unseen" }) {
    const isOnline = status?.state === "online";
    setText(name, screen.name);
    state.dataset.state = stateName;
    setText(state, STATE_NAMES[stateName]);
    setText(fps, isOnline ? `${Math.round(status.fps ?? 0)} fps` : "–");
    setText(lag, isOnline ? `${Math.round(status.lag_ms ?? 0)} ms` : "–");
    setValue(rotationSelect, screen.rotation);
    setValue(trim, screen.trim_ms);
    if (link.input.value !== url) link.input.value = url;
    link.button.disabled = launcher.disabled = url === "";

    const labels = {
      Mounting: rotationSelect,
      Trim: trim,
      Address: link.input,
      "Copy address": link.button,
      Launcher: launcher,
    };
    for (const [label, control] of Object.entries(labels))
      control.setAttribute("aria-label", `${label} of ${screen.name}`);
  }
  return { cells: [name, state, fps, lag, rotationSelect, trim, link.element, launcher], show };
}
