import { getElement } from "../../ui/dom.js";

/** How long server updates are ignored after an input. It exceeds a round trip, so echoes do not move the slider. */
const HOLD_MS = 700;

/**
 * @typedef {object} SliderOptions
 * @property {(value: number) => string} formatValue formats the visible and the ARIA value
 * @property {(value: number) => unknown} onInput
 * @property {number[]} [stops] the values of a slider whose positions are 0, 1, 2 and so on
 */

/** A range input and its `<output>`, for a value that other members can also change. */
export class Slider {
  #input;
  #output;
  #options;
  #value;
  /** The room's value, which is shown again HOLD_MS after the last input. @type {number | undefined} */
  #roomValue;
  /** @type {number | undefined} */
  #holdTimer;

  /**
   * @param {string} id the ID of the input; that of its output is `${id}-value`
   * @param {SliderOptions} options
   */
  constructor(id, options) {
    this.#input = getElement(id, HTMLInputElement);
    this.#output = getElement(`${id}-value`, HTMLOutputElement);
    this.#options = options;
    this.#value = this.#readValue();
    this.#showValue(this.#value);
    this.#input.addEventListener("input", () => this.#onInput());
  }

  get value() {
    return this.#value;
  }

  /** @param {number | undefined} roomValue undefined while the value is local to this user */
  setRoomValue(roomValue) {
    this.#roomValue = roomValue;
    if (roomValue !== undefined && this.#holdTimer === undefined) this.#showValue(roomValue);
  }

  #onInput() {
    this.#showValue(this.#readValue());
    clearTimeout(this.#holdTimer);
    this.#holdTimer = setTimeout(() => {
      this.#holdTimer = undefined;
      this.setRoomValue(this.#roomValue);
    }, HOLD_MS);
    this.#options.onInput(this.#value);
  }

  #readValue() {
    return this.#options.stops?.[this.#input.valueAsNumber] ?? this.#input.valueAsNumber;
  }

  /** @param {number} value */
  #showValue(value) {
    const input = this.#input;
    const { stops, formatValue } = this.#options;
    this.#value = value;
    input.valueAsNumber = stops ? stops.filter((stop) => stop < value).length : value;
    this.#output.value = formatValue(value);
    input.setAttribute("aria-valuetext", formatValue(value));
    const [min, max] = [Number(input.min), Number(input.max)];
    input.style.setProperty("--filled", String((input.valueAsNumber - min) / (max - min)));
  }
}
