/** @import { Tool } from "../../input/brush.js" */
/** @import { Command, PondSettings } from "../../net/messages.js" */
import { addClickHandler, getElement, getRadioGroup } from "../../ui/dom.js";
import { Slider } from "./slider.js";

/** In drops per second. */
const RAIN_RATES = [0.5, 1, 2, 4, 8, 15, 30, 60, 120, 300, 600];

/** The dock and the settings panel. They send commands, and show the settings that the server broadcasts. */
export class Controls {
  #form = getElement("controls", HTMLFormElement);
  #tool = getRadioGroup(this.#form, "tool");
  #look = getRadioGroup(this.#form, "look");
  #rain = getElement("rain", HTMLButtonElement);
  #pause = getElement("pause", HTMLButtonElement);
  #power;
  #rainRate;
  #damping;
  /** @type {PondSettings | undefined} */
  #settings;
  #canChangeSettings = false;

  /** @param {(command: Command) => unknown} send */
  constructor(send) {
    this.#power = new Slider("power", {
      formatValue: (power) => `${Math.round(100 * power)}%`,
      onInput: (power) => this.#controlsRainPower && send({ type: "rain", power }),
    });
    this.#rainRate = new Slider("rain-rate", {
      stops: RAIN_RATES,
      formatValue: (rate) => `${Number(rate.toFixed(1))} a second`,
      onInput: (rate) => send({ type: "rain", rate }),
    });
    this.#damping = new Slider("damping", {
      formatValue: (damping) => `${(100 * damping).toFixed(1)}%`,
      onInput: (value) => send({ type: "damping", value }),
    });

    this.#rain.addEventListener("click", () => {
      send(
        this.#settings?.rain.on ? { type: "rain", on: false } : { type: "rain", on: true, power: this.#power.value },
      );
    });
    this.#pause.addEventListener("click", () => send({ type: "pause", on: !this.#settings?.paused }));
    addClickHandler("reset", () => send({ type: "reset" }));
    getElement("looks", HTMLElement).addEventListener("change", () => send({ type: "look", name: this.#look.value }));
    this.#form.addEventListener("submit", (event) => event.preventDefault());
  }

  /** The current tool, splash power and look. */
  get brush() {
    const tool = /** @type {Tool} */ (this.#tool.value);
    return { tool, power: this.#power.value, look: this.#settings?.look ?? "" };
  }

  /** @param {boolean} isEnabled whether the controls that affect the whole room are enabled */
  setSettingsEnabled(isEnabled) {
    this.#canChangeSettings = isEnabled;
    for (const control of this.#form.querySelectorAll("[data-shared]")) control.toggleAttribute("disabled", !isEnabled);
    getElement("locked-note", HTMLElement).hidden = isEnabled;
    if (this.#settings) this.showSettings(this.#settings);
  }

  /** @param {PondSettings} settings */
  showSettings(settings) {
    const { look, damping, paused, rain } = (this.#settings = settings);
    this.#look.value = look;
    this.#damping.setRoomValue(damping);
    this.#rainRate.setRoomValue(rain.rate);
    this.#power.setRoomValue(this.#controlsRainPower ? rain.power : undefined);
    this.#rain.setAttribute("aria-pressed", String(rain.on));
    getElement("pause-label", HTMLElement).textContent = paused ? "Play" : "Pause";
    document.body.toggleAttribute("data-paused", paused);
  }

  get #controlsRainPower() {
    return this.#canChangeSettings && Boolean(this.#settings?.rain.on);
  }
}
