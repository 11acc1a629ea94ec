/** @import { PondView } from "../view/pond-view.js" */
import { createElement } from "./dom.js";

const INTERVAL_MS = 1000;
const PING_ID = "statistics";

/** An overlay of frame rate, bandwidth and round-trip time. It runs no timer while it is hidden. */
export class StatsOverlay {
  #pondView;
  #element = createElement("dl", { id: "statistics", class: "glass" });
  #frameRate = this.#addRow("Frame rate");
  #bandwidth = this.#addRow("Bandwidth");
  #roundTrip = this.#addRow("Round trip");
  #size = this.#addRow("Pond");
  #timer = 0;
  /** Send time of the pending ping, if there is one. @type {number | undefined} */
  #pingSentMs;

  /** @param {PondView} pondView */
  constructor(pondView) {
    this.#pondView = pondView;
    document.querySelector("main")?.after(createElement("aside", { "aria-label": "Statistics" }, this.#element));
    pondView.on("status", () => {
      this.#pingSentMs = undefined;
      this.#roundTrip.textContent = "–";
    });
    pondView.on("pong", ({ id }) => {
      if (id !== PING_ID || this.#pingSentMs === undefined) return;
      this.#roundTrip.textContent = `${Math.round(performance.now() - this.#pingSentMs)} ms`;
      this.#pingSentMs = undefined;
    });
  }

  /** @param {boolean} on */
  setVisible(on) {
    this.#element.hidden = !on;
    clearInterval(this.#timer);
    if (!on) return;

    let previous = this.#takeSample();
    this.#timer = setInterval(() => {
      const current = this.#takeSample();
      const seconds = (current.ms - previous.ms) / 1000;
      this.#frameRate.textContent = `${Math.round((current.drawn - previous.drawn) / seconds)} fps`;
      this.#bandwidth.textContent = `${((current.bytes - previous.bytes) / seconds / 1000).toFixed(1)} kB/s`;
      previous = current;
    }, INTERVAL_MS);
  }

  /** Reads the counters, and sends a ping unless one is pending. */
  #takeSample() {
    const { renderer, connection, layout, send } = this.#pondView;
    if (this.#pingSentMs === undefined && send({ type: "ping", id: PING_ID })) this.#pingSentMs = performance.now();
    this.#size.textContent = `${layout.pond.width} × ${layout.pond.height}`;
    return { ms: performance.now(), drawn: renderer.drawCount, bytes: connection.bytesReceived };
  }

  /** @param {string} label */
  #addRow(label) {
    const value = createElement("dd", {}, "–");
    this.#element.append(createElement("dt", {}, label), value);
    return value;
  }
}
