/** At one sample per second, the two clocks drift by only 1 to 2 ms within this window. */
const MAX_SAMPLES = 30;

const TICK_MS = 1000 / 60;

/** Estimates the server's time and each tick's due time. It uses only monotonic clocks, so the date is irrelevant. */
export class ServerClock {
  /** @type {{roundTripMs: number, offsetMs: number}[]} */
  #samples = [];
  #offsetMs = 0;
  #schedule = { tick: 0, time: 0 };

  get sampleCount() {
    return this.#samples.length;
  }

  /**
   * Adds a ping measurement. The offset comes from the sample with the minimum round-trip time, which has the least
   * queueing delay and so the least asymmetry.
   * @param {number} sentMs local time of the ping
   * @param {number} serverMs server time in the pong
   * @param {number} receivedMs local time of the pong
   */
  addSample(sentMs, serverMs, receivedMs) {
    const sample = { roundTripMs: receivedMs - sentMs, offsetMs: serverMs - (sentMs + receivedMs) / 2 };
    this.#samples = [...this.#samples, sample].slice(-MAX_SAMPLES);
    this.#offsetMs = this.#samples.reduce((best, item) =>
      item.roundTripMs <= best.roundTripMs ? item : best,
    ).offsetMs;
  }

  /** @param {{tick: number, time: number}} schedule */
  setSchedule(schedule) {
    this.#schedule = schedule;
  }

  /** @param {number} localMs */
  toServerTime(localMs) {
    return localMs + this.#offsetMs;
  }

  /** @param {number} tick */
  getDueTime(tick) {
    return this.#schedule.time + (tick - this.#schedule.tick) * TICK_MS;
  }
}
