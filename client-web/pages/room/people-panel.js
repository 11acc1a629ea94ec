/** @import { Person } from "../../net/messages.js" */
/** @import { PondView } from "../../view/pond-view.js" */
/** @import { RoomPermissions } from "./permissions.js" */
import { api } from "../../app-context.js";
import { makeClosable, runWithErrorDialog, showConfirmDialog } from "../../ui/dialogs.js";
import { addClickHandler, createButton, createElement, getElement, getRadioGroup } from "../../ui/dom.js";
import { COLORS, applyColor, loadIdentity, saveIdentity } from "./identity.js";

const MAX_HEADER_AVATARS = 3;

/** The avatars in the header, and the dialog that lists the room's members and edits this user's name and color. */
export class PeoplePanel {
  #pondView;
  #permissions;
  #form = getElement("identity", HTMLFormElement);
  #name = getElement("own-name", HTMLInputElement);
  #identity = loadIdentity();
  #roster = { count: 1, listed: /** @type {Person[]} */ ([]) };
  /** Unchanged rows are reused, so that an update does not remove a focused or pressed button. */
  #rows = /** @type {Map<string, HTMLElement>} */ (new Map());

  /**
   * @param {PondView} pondView
   * @param {RoomPermissions} permissions
   */
  constructor(pondView, permissions) {
    this.#pondView = pondView;
    this.#permissions = permissions;
    const dialog = makeClosable(getElement("people-dialog", HTMLDialogElement));
    addClickHandler("people", () => dialog.showModal());

    for (const [label, value] of Object.entries(COLORS)) {
      const radio = createElement("input", { type: "radio", name: "colour", value, "aria-label": label });
      getElement("colors", HTMLElement).append(applyColor(createElement("label", { title: label }, radio), value));
    }
    this.#name.value = this.#identity.name;
    getRadioGroup(this.#form, "colour").value = this.#identity.colour;
    this.#form.addEventListener("change", () => this.#applyForm());
    this.#form.addEventListener("submit", (event) => {
      event.preventDefault();
      dialog.close();
    });

    pondView.on("hello", () => pondView.send({ type: "introduce", ...this.#identity }));
    pondView.on("people", (roster) => {
      this.#roster = roster;
      this.#render();
    });
    permissions.addEventListener("change", () => this.#render());
    this.#render();
  }

  #applyForm() {
    const name = this.#name.value
      .replace(/[\p{Cc}\s]+/gu, " ")
      .replace(/\p{Cs}/gu, "")
      .trim();
    this.#name.value = name || this.#identity.name;
    this.#identity = { name: this.#name.value, colour: getRadioGroup(this.#form, "colour").value };
    saveIdentity(this.#identity);
    this.#pondView.send({ type: "introduce", ...this.#identity });
    this.#render();
  }

  #render() {
    const others = this.#roster.listed.filter(({ person }) => person !== this.#permissions.you?.person);
    const count = Math.max(this.#roster.count, 1);
    getElement("avatars", HTMLElement).replaceChildren(
      ...[this.#identity, ...others].slice(0, MAX_HEADER_AVATARS).map(createAvatar),
    );
    getElement("person-count", HTMLElement).textContent = count.toLocaleString("en");
    getElement("people", HTMLElement).setAttribute("aria-label", `People: ${count} here`);

    const list = getElement("others", HTMLElement);
    const previousRows = this.#rows;
    this.#rows = new Map();
    for (const other of others) {
      const rowKey = JSON.stringify([other, this.#permissions.isOwner]);
      this.#rows.set(rowKey, previousRows.get(rowKey) ?? list.appendChild(this.#createRow(other)));
    }
    for (const [rowKey, row] of previousRows) if (!this.#rows.has(rowKey)) row.remove();

    const unlistedCount = count - 1 - others.length;
    const emptyText = count === 1 ? "Nobody else is here yet. Share the pond to bring them in." : "";
    const overflowText = `${unlistedCount.toLocaleString("en")} ${others.length > 0 ? "more" : "watching"}`;
    getElement("unlisted", HTMLElement).textContent = unlistedCount > 0 ? overflowText : emptyText;
  }

  /** @param {Person} other */
  #createRow(other) {
    const row = createElement("li", {}, createAvatar(other), createElement("bdi", {}, other.name));
    if (!this.#permissions.isOwner) return row;
    const confirmation = {
      title: "Remove this person?",
      text: `${other.name} leaves at once, and their browser stays out. To shut out others too, make the pond private.`,
      label: "Remove",
    };
    const removePerson = () =>
      runWithErrorDialog("They were not removed", () => api.removePerson(this.#permissions.room, other.person));
    const attributes = { class: "button small", "aria-label": `Remove ${other.name}` };
    row.append(createButton(attributes, () => showConfirmDialog(confirmation, removePerson), "Remove"));
    return row;
  }
}

/** @param {{name: string, colour: string}} person */
function createAvatar({ name, colour }) {
  const [initial = ""] = name.trim();
  return applyColor(
    createElement("span", { class: "avatar", "aria-hidden": "true", "data-initial": initial.toUpperCase() }),
    colour,
  );
}
