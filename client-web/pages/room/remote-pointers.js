/** @import { Person } from "../../net/messages.js" */
/** @import { Point } from "../../render/fit.js" */
/** @import { PondView } from "../../view/pond-view.js" */
/** @import { RoomPermissions } from "./permissions.js" */
import { createElement, createIcon, getElement, setText } from "../../ui/dom.js";
import { applyColor } from "./identity.js";

/** A pointer is removed after this long without movement. */
const IDLE_TIMEOUT_MS = 5000;

/**
 * Shows the other members' pointers, with their names and colors.
 * @param {PondView} pondView
 * @param {RoomPermissions} permissions
 */
export function initRemotePointers(pondView, permissions) {
  /** @type {Map<number, Person>} */
  let people = new Map();
  /** @type {Map<number, {element: HTMLElement, cell: Point, timer: number}>} */
  const pointers = new Map();

  function renderPointers() {
    for (const [id, { element, cell }] of pointers) {
      // A pointer can arrive before the `people` message that lists its member.
      const person = people.get(id);
      element.hidden = !person;
      if (!person) continue;
      const { x, y } = pondView.layout.cellToPoint(cell);
      applyColor(element, person.colour).style.translate = `${x}px ${y}px`;
      setText(element.children[1], person.name);
    }
  }

  /** @param {number} id */
  function removePointer(id) {
    clearTimeout(pointers.get(id)?.timer);
    pointers.get(id)?.element.remove();
    pointers.delete(id);
  }

  /**
   * @param {number} id
   * @param {Point} cell
   */
  function movePointer(id, cell) {
    const existing = pointers.get(id);
    clearTimeout(existing?.timer);
    const element =
      existing?.element ?? createElement("div", { class: "pointer" }, createIcon("pointer"), createElement("bdi"));
    if (!existing) getElement("pointers", HTMLElement).append(element);
    pointers.set(id, { element, cell, timer: setTimeout(() => removePointer(id), IDLE_TIMEOUT_MS) });
  }

  pondView.on("pointers", ({ moved }) => {
    for (const [id, x, y] of moved) {
      if (x === undefined || y === undefined || id === permissions.you?.person) removePointer(id);
      else movePointer(id, { x, y });
    }
    renderPointers();
  });
  pondView.on("people", ({ listed }) => {
    people = new Map(listed.map((person) => [person.person, person]));
    renderPointers();
  });
  pondView.layout.addEventListener("layout", renderPointers);
}
