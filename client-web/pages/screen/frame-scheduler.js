/** @import { Picture } from "../../codec/picture.js" */
/** @import { Cancel, Clock } from "../../net/clock.js" */
/** @import { ClientMessage, ServerMessage } from "../../net/messages.js" */
import { ServerClock } from "../../net/server-clock.js";
import { PlayoutBuffer } from "../../view/playout-buffer.js";

const REPORT_INTERVAL_MS = 1000;
/** A new socket sends this many pings back to back, so that the clock estimate converges quickly. */
const INITIAL_SAMPLE_COUNT = 8;

/** Schedules a screen's pictures on the server's clock, and reports its frame rate and lag. It does not use the DOM. */
export class FrameScheduler {
  /** The wall's delay plus this screen's trim. */
  delayMs = 0;

  #send;
  #clock;
  #serverClock = new ServerClock();
  #playout = new PlayoutBuffer();
  #isPaused = false;
  #isStill = true;
  /** Measurements since the last report. */
  #stats = { startMs: 0, frameCount: 0, lagsMs: /** @type {number[]} */ ([]) };
  #roundTripMs = 0;
  /** @type {Cancel | undefined} */
  #cancelReportTimer;

  /**
   * @param {(message: ClientMessage) => unknown} send
   * @param {Clock} clock
   */
  constructor(send, clock) {
    this.#send = send;
    this.#clock = clock;
  }

  /** @param {ServerMessage} message */
  handleMessage(message) {
    if (message.type === "hello") this.#reset();
    if (message.type === "hello" || message.type === "settings") this.#isPaused = message.paused;
    if (message.type === "clock") this.#serverClock.setSchedule(message);
    if (message.type === "pong" && typeof message.id === "number") {
      this.#roundTripMs = this.#clock.now() - message.id;
      this.#serverClock.addSample(message.id, message.time, this.#clock.now());
      if (this.#serverClock.sampleCount < INITIAL_SAMPLE_COUNT) this.#sendPing();
    }
  }

  /** @param {Picture} picture */
  addPicture(picture) {
    const dueMs = this.#serverClock.getDueTime(picture.tick);
    // A still or paused picture can have an old tick, so its lag does not measure the link.
    const isFresh = this.#serverClock.sampleCount > 0 && !picture.still && !this.#isPaused;
    if (isFresh) this.#stats.lagsMs.push(this.#serverClock.toServerTime(this.#clock.now()) - dueMs);
    this.#playout.push(picture, dueMs);
  }

  /**
   * Returns the server time, in milliseconds, whose picture is shown at `nowMs`.
   * @param {number} nowMs local time
   */
  getPlayoutTime(nowMs) {
    return this.#serverClock.toServerTime(nowMs) - this.delayMs;
  }

  /** @param {number} nowMs local start time of the animation frame */
  popPicture(nowMs) {
    const picture = this.#serverClock.sampleCount > 0 ? this.#playout.popDue(this.getPlayoutTime(nowMs)) : undefined;
    this.#isStill = picture?.still ?? this.#isStill;
    // A still or paused pond sends no pictures, so this is not a dropped frame.
    if (picture || this.#isStill || this.#isPaused) this.#stats.frameCount++;
    return picture;
  }

  /** Discards the clock estimate and the buffer, because a new socket may reach a different server. */
  #reset() {
    this.#serverClock = new ServerClock();
    this.#playout = new PlayoutBuffer();
    this.#scheduleReport();
  }

  /** The ID is the send time, which the pong echoes. */
  #sendPing() {
    this.#send({ type: "ping", id: this.#clock.now() });
  }

  #scheduleReport() {
    this.#sendPing();
    this.#stats = { startMs: this.#clock.now(), frameCount: 0, lagsMs: [] };
    this.#cancelReportTimer?.();
    this.#cancelReportTimer = this.#clock.startTimer(REPORT_INTERVAL_MS, () => {
      const { startMs, frameCount, lagsMs } = this.#stats;
      const fps = Math.min((1000 * frameCount) / (this.#clock.now() - startMs), 60);
      // Report the maximum lag, which the wall's delay must cover. Without pictures, use half the round-trip time.
      const lagMs = lagsMs.length > 0 ? Math.max(0, ...lagsMs) : this.#roundTripMs / 2;
      this.#send({ type: "report", fps: Number(fps.toFixed(1)), lag_ms: Math.round(lagMs) });
      this.#scheduleReport();
    });
  }
}
