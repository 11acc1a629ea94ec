/** An implementation of the client's `Clock` that moves only in `advance`. */
export class ManualClock {
  #now = 0;
  #timers = new Set();

  now() {
    return this.#now;
  }

  startTimer(delayMs, callback) {
    const timer = { dueMs: this.#now + delayMs, callback };
    this.#timers.add(timer);
    return () => this.#timers.delete(timer);
  }

  /** Advances by `ms`, and runs each timer that becomes due at its due time. */
  advance(ms) {
    const end = this.#now + ms;
    for (;;) {
      const [next] = [...this.#timers].sort((a, b) => a.dueMs - b.dueMs);
      if (!next || next.dueMs > end) break;
      this.#timers.delete(next);
      this.#now = next.dueMs;
      next.callback();
    }
    this.#now = end;
  }
}
