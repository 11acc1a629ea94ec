/** @import { Room } from "../net/api.js" */
import { api } from "../app-context.js";
import { isRetryable } from "../net/api.js";
import { reducedMotion } from "./dom.js";

/** The maximum side of a thumbnail. */
const MAX_SIDE_PX = 400;
/**
 * Bounds of the interval between requests. It quadruples when the server is overloaded, and shrinks by 3% per success.
 */
const REQUEST_INTERVAL_MS = { min: 60, max: 4000 };
/** Refresh interval for a room without connections, which only HTTP commands can change. */
const IDLE_REFRESH_MS = 15_000;

/**
 * Polls the thumbnails that are in view, one request at a time. It does not use sockets, because each would count as a
 * member and run the room's simulation.
 */
export class ThumbnailLoader {
  /** @type {Map<Element, {room: Room, isInView: boolean, drawnAt: number}>} */
  #entries = new Map();
  #observer = new IntersectionObserver((changes) => this.#onIntersection(changes), { rootMargin: "50%" });

  #refreshMs;
  #requestIntervalMs = REQUEST_INTERVAL_MS.min;

  /** @param {{refreshMs: number}} options `refreshMs` applies to rooms with connections */
  constructor({ refreshMs }) {
    this.#refreshMs = refreshMs;
    this.#refreshNext();
  }

  /**
   * @param {HTMLCanvasElement} canvas
   * @param {Room} room
   */
  add(canvas, room) {
    const entry = this.#entries.get(canvas) ?? { isInView: false, drawnAt: -Infinity };
    this.#entries.set(canvas, Object.assign(entry, { room }));
    this.#observer.observe(canvas);
  }

  /** @param {HTMLCanvasElement} canvas */
  remove(canvas) {
    this.#entries.delete(canvas);
    this.#observer.unobserve(canvas);
  }

  /** @param {IntersectionObserverEntry[]} changes */
  #onIntersection(changes) {
    for (const { target, isIntersecting } of changes) {
      const entry = this.#entries.get(target);
      if (entry) entry.isInView = isIntersecting;
    }
  }

  async #refreshNext() {
    const now = performance.now();
    const due = [...this.#entries].filter(([, { room, isInView, drawnAt }]) => {
      const isActive = room.connections > 0 && !reducedMotion.matches;
      return isInView && now - drawnAt >= (isActive ? this.#refreshMs : IDLE_REFRESH_MS);
    });
    const [oldest] = due.sort(([, a], [, b]) => a.drawnAt - b.drawnAt || 0);
    if (oldest && !document.hidden) {
      const [canvas, entry] = oldest;
      try {
        await loadThumbnail(/** @type {HTMLCanvasElement} */ (canvas), entry.room);
        entry.drawnAt = now;
        this.#requestIntervalMs = Math.max(0.97 * this.#requestIntervalMs, REQUEST_INTERVAL_MS.min);
      } catch (error) {
        // Keep the previous picture. The next list refresh removes a deleted room.
        if (isRetryable(error)) {
          this.#requestIntervalMs = Math.min(4 * this.#requestIntervalMs, REQUEST_INTERVAL_MS.max);
          entry.drawnAt = now - IDLE_REFRESH_MS; // due again, but after the rooms that have no picture yet
        } else entry.drawnAt = now + IDLE_REFRESH_MS;
      }
    }
    setTimeout(() => this.#refreshNext(), this.#requestIntervalMs);
  }
}

/**
 * @param {HTMLCanvasElement} canvas
 * @param {Room} room
 */
async function loadThumbnail(canvas, { name, width, height }) {
  const scale = Math.min(1, MAX_SIDE_PX / Math.max(width, height));
  const picture = await createImageBitmap(await api.getThumbnail(name, Math.max(16, Math.round(width * scale))));
  Object.assign(canvas, { width: picture.width, height: picture.height });
  canvas.getContext("2d")?.drawImage(picture, 0, 0);
  picture.close();
}
