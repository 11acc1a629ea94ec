/** @import { Cancel, Clock } from "./clock.js" */

// With the first retry delay of at most 1 s, these timeouts replace a dead socket within 5 s.
const IDLE_TIMEOUT_MS = 2000;
const PONG_TIMEOUT_MS = 2000;

/** The minimum bandwidth assumed for an announced message: 64 kbit/s. */
const MIN_BYTES_PER_MS = 8;

/** Detects a dead socket: pings after IDLE_TIMEOUT_MS without a message, and times out after PONG_TIMEOUT_MS more. */
export class Heartbeat {
  #clock;
  #listener;
  /** Start of the idle period. It is in the future while an announced message is in transit. */
  #idleSinceMs = 0;
  #hasResponded = true;
  /** @type {Cancel | undefined} */
  #cancelTimer;

  /**
   * @param {Clock} clock
   * @param {{sendPing(): void, onTimeout(): void}} listener
   */
  constructor(clock, listener) {
    this.#clock = clock;
    this.#listener = listener;
  }

  /** Starts the idle timer from the current time. */
  start() {
    this.recordActivity();
    this.#scheduleCheck(IDLE_TIMEOUT_MS);
  }

  stop() {
    this.#cancelTimer?.();
  }

  /**
   * Records a received message. It is called for every frame, so it does not touch the timer.
   * @param {number} [announcedBytes] the size of the next message, from `incoming`
   */
  recordActivity(announcedBytes = 0) {
    this.#idleSinceMs = this.#clock.now() + announcedBytes / MIN_BYTES_PER_MS;
    this.#hasResponded = true;
  }

  #checkIdleTime() {
    if (!this.#hasResponded) return this.#listener.onTimeout();

    const idleMs = this.#clock.now() - this.#idleSinceMs;
    // Wait at most IDLE_TIMEOUT_MS, because an announced message may arrive early.
    if (idleMs < IDLE_TIMEOUT_MS) return this.#scheduleCheck(Math.min(IDLE_TIMEOUT_MS - idleMs, IDLE_TIMEOUT_MS));

    this.#hasResponded = false;
    this.#scheduleCheck(PONG_TIMEOUT_MS);
    this.#listener.sendPing();
  }

  /** @param {number} delayMs */
  #scheduleCheck(delayMs) {
    this.#cancelTimer?.();
    this.#cancelTimer = this.#clock.startTimer(delayMs, () => this.#checkIdleTime());
  }
}
