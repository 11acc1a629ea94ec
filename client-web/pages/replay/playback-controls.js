/** @import { PlaybackState } from "../../net/messages.js" */
/** @import { PondView } from "../../view/pond-view.js" */
import { addClickHandler, getElement, setText } from "../../ui/dom.js";
import { ActivityChart } from "./activity-chart.js";
import { TICKS_PER_SECOND, formatTickTime } from "./time.js";

/** How long the slider shows an unconfirmed seek target before it shows the server's position again. */
const SEEK_TIMEOUT_MS = 3000;

/** Seek distance per arrow key press, in ticks. @type {Record<string, number>} */
const ARROW_KEY_TICKS = {
  ArrowLeft: -TICKS_PER_SECOND,
  ArrowDown: -TICKS_PER_SECOND,
  ArrowRight: TICKS_PER_SECOND,
  ArrowUp: TICKS_PER_SECOND,
};

/** The replay controls. All viewers share one playback state, so the controls show the state that the server sends. */
export class PlaybackControls {
  /** The playback state to request after joining. @type {Partial<PlaybackState>} */
  initialPlayback = {};

  #pondView;
  #slider = getElement("position", HTMLInputElement);
  #speed = getElement("speed", HTMLSelectElement);
  /** @type {(PlaybackState & {locked: boolean}) | undefined} */
  #playback;
  #lastTick = 0;
  #shownTick = 0;
  /** The target of the seek in progress. @type {number | undefined} */
  #seekTargetTick;
  #seekTimer = 0;
  /**
   * Whether the replay was playing when the slider drag began; undefined outside a drag.
   * @type {boolean | undefined}
   */
  #resumeAfterScrub;

  /** @param {PondView} pondView */
  constructor(pondView) {
    this.#pondView = pondView;
    const chart = new ActivityChart(getElement("activity", SVGSVGElement));
    pondView.on("timeline", (timeline) => {
      this.#slider.max = String((this.#lastTick = timeline.last_tick));
      getElement("duration", HTMLElement).textContent = formatTickTime(this.#lastTick);
      chart.setTimeline(timeline);
    });
    pondView.on("playback", (playback) => this.#applyPlayback(playback));
    pondView.on("picture", ({ tick }) => this.#playback?.playing && this.#setShownTick(tick));

    addClickHandler("play", () => this.#sendPlayback({ playing: !this.#playback?.playing }));
    addClickHandler("step-back", () => this.#seek(this.tick - 1, { playing: false }));
    addClickHandler("step-forward", () => this.#seek(this.tick + 1, { playing: false }));
    addClickHandler("loop", () => this.#sendPlayback({ loop: !this.#playback?.loop }));
    addClickHandler("skip-idle", () => this.#sendPlayback({ skip_idle: !this.#playback?.skip_idle }));
    this.#speed.addEventListener("change", () => this.#sendPlayback({ speed: Number(this.#speed.value) }));
    this.#initSeekSlider();
  }

  get tick() {
    return this.#seekTargetTick ?? this.#shownTick;
  }

  /** @returns {PlaybackState | undefined} the state needed to resume playback in another replay */
  get state() {
    if (!this.#playback) return undefined;
    const { playing, speed, loop, skip_idle } = this.#playback;
    return { tick: this.tick, playing, speed, loop, skip_idle };
  }

  #initSeekSlider() {
    const slider = this.#slider;
    slider.addEventListener("pointerdown", () => (this.#resumeAfterScrub = this.#playback?.playing ?? false));
    slider.addEventListener("input", () => {
      this.#seek(slider.valueAsNumber, this.#resumeAfterScrub === undefined ? {} : { playing: false });
    });
    const release = () => {
      if (this.#resumeAfterScrub && this.tick < this.#lastTick) this.#sendPlayback({ playing: true });
      this.#resumeAfterScrub = undefined;
    };
    addEventListener("pointerup", release);
    addEventListener("pointercancel", release);
    slider.addEventListener("keydown", (event) => {
      if (!(event.key in ARROW_KEY_TICKS) || event.altKey) return;
      event.preventDefault();
      this.#seek(this.tick + ARROW_KEY_TICKS[event.key]);
    });
  }

  /** @param {Partial<PlaybackState>} changes */
  #sendPlayback(changes) {
    return !this.#playback?.locked && this.#pondView.send({ type: "playback", ...changes });
  }

  /**
   * @param {number} tick
   * @param {Partial<PlaybackState>} [changes]
   */
  #seek(tick, changes = {}) {
    const targetTick = Math.min(Math.max(tick, 0), this.#lastTick);
    if (this.#sendPlayback({ ...changes, tick: targetTick })) this.#seekTargetTick = targetTick;
    clearTimeout(this.#seekTimer);
    this.#seekTimer = setTimeout(() => {
      this.#seekTargetTick = undefined;
      this.#showTick();
    }, SEEK_TIMEOUT_MS);
    this.#showTick();
  }

  /** @param {PlaybackState & {locked: boolean}} playback */
  #applyPlayback(playback) {
    this.#playback = playback;
    document.body.toggleAttribute("data-paused", !playback.playing);
    document.body.toggleAttribute("data-controllable", !playback.locked);
    getElement("play", HTMLElement).setAttribute("aria-label", playback.playing ? "Pause" : "Play");
    getElement("loop", HTMLElement).setAttribute("aria-pressed", String(playback.loop));
    getElement("skip-idle", HTMLElement).setAttribute("aria-pressed", String(playback.skip_idle));
    if (this.#speed.value !== String(playback.speed)) this.#speed.value = String(playback.speed);
    if (playback.tick === this.#seekTargetTick) this.#seekTargetTick = undefined;
    this.#setShownTick(playback.tick);

    const { initialPlayback } = this;
    this.initialPlayback = {};
    if (initialPlayback.tick !== undefined) this.#seek(initialPlayback.tick, initialPlayback);
    else if (Object.keys(initialPlayback).length > 0) this.#sendPlayback(initialPlayback);
  }

  /** @param {number} tick */
  #setShownTick(tick) {
    this.#shownTick = tick;
    this.#showTick();
  }

  #showTick() {
    const { tick } = this;
    if (this.#resumeAfterScrub === undefined) this.#slider.valueAsNumber = tick;
    this.#slider.setAttribute("aria-valuetext", `${formatTickTime(tick)} of ${formatTickTime(this.#lastTick)}`);
    getElement("timeline", HTMLElement).style.setProperty("--played", String(tick / Math.max(this.#lastTick, 1)));
    setText(getElement("time", HTMLElement), formatTickTime(tick));
    setText(getElement("tick", HTMLElement), `tick ${tick}`);
  }
}
