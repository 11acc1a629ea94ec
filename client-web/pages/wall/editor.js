/** @import { WallGrid, WallLayout, WallScreen } from "../../net/messages.js" */
import {
  addClickHandler,
  createButton,
  createElement,
  createIcon,
  getElement,
  getRadioGroup,
  setValue,
} from "../../ui/dom.js";
import { TableBody } from "../../ui/table-body.js";
import { rotateScreen } from "./geometry.js";
import { DEFAULT_GRID, MAX_SCREENS, createGridScreens, createNextScreen } from "./layouts.js";

/** The label of each `rotation`, in degrees clockwise. */
export const ROTATION_LABELS = { 0: "Upright", 90: "90° clockwise", 180: "Upside down", 270: "90° anticlockwise" };

const POSITION_FIELDS = /** @type {const} */ (["x", "y", "width", "height"]);
const GRID_FIELDS = /** @type {(keyof WallGrid)[]} */ (Object.keys(DEFAULT_GRID));

/** The wall layout form. It calls `onChange` with a new layout after each edit. */
export class LayoutEditor {
  #form = getElement("editor", HTMLFormElement);
  #rotationSelect = getElement("mounting", HTMLSelectElement);
  #qrScreen = getElement("qr-screen", HTMLSelectElement);
  #positionTable = new TableBody(getElement("positions", HTMLElement), (index) => this.#createPositionRow(index));
  #layout;
  #onChange;

  /**
   * @param {WallLayout} layout
   * @param {(layout: WallLayout) => void} onChange
   */
  constructor(layout, onChange) {
    this.#layout = layout;
    this.#onChange = onChange;
    this.#rotationSelect.append(...Object.entries(ROTATION_LABELS).map(([value, label]) => new Option(label, value)));
    this.#form.addEventListener("submit", (event) => event.preventDefault());

    addEditHandler(getElement("arrangement", HTMLElement), () => {
      if (getRadioGroup(this.#form, "arrangement").value === "grid") this.#rebuildGrid(this.#layout.screens);
      else this.#applyChanges({ grid: undefined });
    });
    for (const field of GRID_FIELDS)
      addEditHandler(this.#getInput(field), () => this.#rebuildGrid(this.#layout.screens));
    addEditHandler(this.#rotationSelect, () => this.#rotateAllScreens(Number(this.#rotationSelect.value)));
    addClickHandler("add-screen", () =>
      this.#setScreens([...this.#layout.screens, createNextScreen(this.#layout.screens)]),
    );

    for (const field of ["delay_ms", "idle_rain_seconds"]) {
      addEditHandler(this.#getInput(field), () => this.#applyChanges({ [field]: this.#getInput(field).valueAsNumber }));
    }
    addEditHandler(this.#qrScreen, () => this.#applyChanges({ qr_screen: this.#qrScreen.value || undefined }));
  }

  /** @param {WallLayout} layout */
  show(layout) {
    const { grid, screens } = (this.#layout = layout);
    getRadioGroup(this.#form, "arrangement").value = grid ? "grid" : "free";
    getElement("grid", HTMLElement).hidden = !grid;
    getElement("free", HTMLElement).hidden = Boolean(grid);
    for (const field of GRID_FIELDS) if (grid) setValue(this.#getInput(field), grid[field]);
    this.#rotationSelect.value = String(screens[0].rotation);
    this.#positionTable.show(grid ? [] : screens);

    setValue(this.#getInput("delay_ms"), layout.delay_ms);
    setValue(this.#getInput("idle_rain_seconds"), layout.idle_rain_seconds);
    const names = screens.map(({ name }) => name);
    if (String(names) !== String([...this.#qrScreen.options].slice(1).map(({ value }) => value))) {
      this.#qrScreen.replaceChildren(new Option("Nowhere", ""), ...names.map((name) => new Option(`On ${name}`, name)));
    }
    this.#qrScreen.value = layout.qr_screen ?? "";
  }

  /**
   * @param {number} index
   * @param {(screen: WallScreen) => WallScreen} edit changing the position or size removes the layout's `grid`
   */
  editScreen(index, edit) {
    const [previous, edited] = [this.#layout.screens[index], edit(this.#layout.screens[index])];
    const screens = this.#layout.screens.map((screen) => (screen === previous ? edited : screen));
    const hasSamePosition = POSITION_FIELDS.every((field) => previous[field] === edited[field]);
    const qrScreen = this.#layout.qr_screen === previous.name ? edited.name : this.#layout.qr_screen;
    this.#applyChanges({ screens, grid: hasSamePosition ? this.#layout.grid : undefined, qr_screen: qrScreen });
  }

  /** @param {string} name */
  #getInput(name) {
    return /** @type {HTMLInputElement} */ (this.#form.elements.namedItem(name));
  }

  /** @param {Partial<WallLayout>} changes */
  #applyChanges(changes) {
    const layout = { ...this.#layout, ...changes };
    if (!layout.screens.some(({ name }) => name === layout.qr_screen)) layout.qr_screen = undefined;
    this.#onChange(layout);
  }

  /** @param {WallScreen[]} screens */
  #setScreens(screens) {
    if (screens.length > 0 && screens.length <= MAX_SCREENS) this.#applyChanges({ screens });
  }

  /** @param {WallScreen[]} previous */
  #rebuildGrid(previous) {
    const grid = { ...DEFAULT_GRID };
    for (const field of GRID_FIELDS) {
      if (this.#getInput(field).validity.valid) grid[field] = this.#getInput(field).valueAsNumber;
    }
    const error = grid.columns * grid.rows > MAX_SCREENS ? `A wall has at most ${MAX_SCREENS} screens.` : "";
    getElement("layout-error", HTMLElement).textContent = error;
    if (!error) this.#applyChanges({ grid, screens: createGridScreens(grid, previous) });
  }

  /** @param {number} rotation degrees clockwise */
  #rotateAllScreens(rotation) {
    const screens = this.#layout.screens.map((screen) => rotateScreen(screen, rotation));
    this.#getInput("screen_width").valueAsNumber = screens[0].width;
    this.#getInput("screen_height").valueAsNumber = screens[0].height;
    this.#rebuildGrid(screens);
  }

  /** @param {number} index */
  #createPositionRow(index) {
    const name = createElement("input", { type: "text", required: "", maxlength: "32", pattern: "[A-Za-z0-9_\\-]+" });
    name.title = "Letters from A to Z, digits, - and _";
    addEditHandler(name, () => this.editScreen(index, (screen) => ({ ...screen, name: name.value })));
    const numbers = POSITION_FIELDS.map((field) => {
      const input = createElement("input", { type: "number", required: "", step: "any" });
      if (field === "width" || field === "height") input.min = "0.001";
      addEditHandler(input, () => this.editScreen(index, (screen) => ({ ...screen, [field]: input.valueAsNumber })));
      return input;
    });
    const removeScreen = () => this.#setScreens(this.#layout.screens.filter((_, otherIndex) => otherIndex !== index));
    const removeButton = createButton({ class: "plain" }, removeScreen, createIcon("close"));

    /** @param {WallScreen} screen */
    function show(screen) {
      setValue(name, screen.name);
      name.setAttribute("aria-label", `Name of screen ${index + 1}`);
      POSITION_FIELDS.forEach((field, i) => {
        setValue(numbers[i], screen[field]);
        numbers[i].setAttribute("aria-label", `${field} of ${screen.name}`);
      });
      removeButton.setAttribute("aria-label", `Remove ${screen.name}`);
    }
    return { cells: [name, ...numbers, removeButton], show };
  }
}

/**
 * Calls `action` on each "change" event of `element`, unless its value fails the browser's validation.
 * @param {HTMLElement} element
 * @param {() => void} action
 */
export function addEditHandler(element, action) {
  element.addEventListener("change", () => {
    if (!(element instanceof HTMLInputElement) || element.reportValidity()) action();
  });
}
