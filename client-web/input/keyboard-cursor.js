/** @import { PondLayout } from "../render/pond-layout.js" */
/** @import { StrokeSampler } from "./stroke-sampler.js" */
import { clampCell } from "./stroke-sampler.js";

const POINTER_ID = "keyboard";
const PRESS_KEYS = [" ", "Enter"];
/** @type {Record<string, [number, number]>} */
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

/** Distance per arrow key press, as a fraction of the pond's longer side. With Shift it is one cell. */
const STEP_FRACTION = 1 / 80;

/** A keyboard-controlled pointer: the arrow keys move it, and Space or Enter presses it. */
export class KeyboardCursor {
  #element;
  #layout;
  #sampler;
  /** In fractions of the pond's width and height, so that it is valid before the pond's size is known. */
  #position = { x: 0.5, y: 0.5 };
  /** Only the last key auto-repeats, so diagonal movement needs the set of pressed keys. @type {Set<string>} */
  #heldArrows = new Set();

  /**
   * @param {HTMLElement} element the pond; receives the cursor position as `--cursor-x` and `--cursor-y`
   * @param {PondLayout} layout
   * @param {StrokeSampler} sampler
   */
  constructor(element, layout, sampler) {
    this.#element = element;
    this.#layout = layout;
    this.#sampler = sampler;
    element.addEventListener("keydown", (event) => this.#onKeyDown(event));
    element.addEventListener("keyup", ({ key }) => {
      this.#heldArrows.delete(key);
      if (PRESS_KEYS.includes(key)) sampler.release(POINTER_ID);
    });
    element.addEventListener("blur", () => {
      this.#heldArrows.clear();
      sampler.release(POINTER_ID);
    });
  }

  get #cell() {
    const { width, height } = this.#layout.pond;
    return { x: Math.floor(this.#position.x * width), y: Math.floor(this.#position.y * height) };
  }

  /** @param {KeyboardEvent} event */
  #onKeyDown(event) {
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    if (event.key in ARROWS) {
      this.#heldArrows.add(event.key);
      this.#moveCursor(event.shiftKey);
    } else if (PRESS_KEYS.includes(event.key)) {
      if (!event.repeat) this.#sampler.press(POINTER_ID, this.#cell);
    } else {
      return;
    }
    event.preventDefault();
  }

  /** @param {boolean} isFineStep */
  #moveCursor(isFineStep) {
    const { pond, box } = this.#layout;
    const stride = isFineStep ? 1 : Math.ceil(STEP_FRACTION * Math.max(pond.width, pond.height));
    let { x, y } = this.#cell;
    for (const key of this.#heldArrows) {
      const [right, down] = ARROWS[key];
      x += stride * (box.isRotated ? down : right);
      y += stride * (box.isRotated ? -right : down);
    }

    const cell = clampCell(pond, { x, y });
    if (!this.#layout.isCellVisible(cell)) return;
    this.#position = { x: (cell.x + 0.5) / pond.width, y: (cell.y + 0.5) / pond.height };
    this.#element.style.setProperty("--cursor-x", `${100 * this.#position.x}%`);
    this.#element.style.setProperty("--cursor-y", `${100 * this.#position.y}%`);
    this.#sampler.move(POINTER_ID, cell);
  }
}
