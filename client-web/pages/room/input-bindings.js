/** @import { PondView } from "../../view/pond-view.js" */
/** @import { RoomPermissions } from "./permissions.js" */
import { createCommand } from "../../input/brush.js";
import { IslandUndoStack } from "../../input/island-undo.js";
import { KeyboardCursor } from "../../input/keyboard-cursor.js";
import { bindPointerEvents } from "../../input/pointers.js";
import { StrokeSampler } from "../../input/stroke-sampler.js";
import { systemClock } from "../../net/clock.js";
import { addClickHandler, getElement } from "../../ui/dom.js";
import { initPanel } from "../../ui/panel.js";
import { Controls } from "./controls.js";
import { showTouchFeedback } from "./touch-feedback.js";

/**
 * Converts pointer, keyboard and dock input into commands.
 * @param {PondView} pondView
 * @param {RoomPermissions} permissions
 */
export function bindInput(pondView, permissions) {
  const { layout, send } = pondView;
  const controls = new Controls(send);
  pondView.on("hello", (settings) => controls.showSettings(settings));
  pondView.on("settings", (settings) => controls.showSettings(settings));
  permissions.addEventListener("change", () => controls.setSettingsEnabled(permissions.canChangeSettings));
  initPanel("settings", { autoClose: false });

  const undoStack = initIslandUndo(pondView);
  addClickHandler("clear", () => undoStack.clear());
  addClickHandler("undo", () => permissions.canPlay && undoStack.undo());

  const sampler = new StrokeSampler(layout, (segment, gestureId) => {
    if (!permissions.canPlay) return;
    const command = createCommand(segment, controls.brush);
    if (command.type === "island") undoStack.draw(command, gestureId);
    else send(command);
    showTouchFeedback(layout, command, controls.brush.tool);
  });
  bindPointerEvents(getElement("stage", HTMLElement), layout, sampler);
  new KeyboardCursor(pondView.element, layout, sampler);
}

/** @param {PondView} pondView */
function initIslandUndo(pondView) {
  const undoStack = new IslandUndoStack(pondView.send, systemClock);
  pondView.on("picture", (picture) => undoStack.onPicture(picture));
  pondView.on("ack", ({ id, tick }) => undoStack.onResponse(id, tick));
  pondView.on("error", ({ id }) => undoStack.onResponse(id));
  pondView.on("hello", () => undoStack.clearPendingChanges());

  // Not `disabled`, which would remove the focus from the button after the last undo.
  const undo = getElement("undo", HTMLButtonElement);
  const updateUndoButton = () => undo.setAttribute("aria-disabled", String(!undoStack.canUndo));
  undoStack.addEventListener("change", updateUndoButton);
  return undoStack;
}
