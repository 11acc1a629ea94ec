/** @import { AccessPolicy, Role, WallLayout } from "./messages.js" */

/**
 * @typedef {AccessPolicy & {name: string, width: number, height: number, connections: number, has_owner: boolean,
 *   role?: Role, keys?: Partial<Record<Role, string>>, water?: {look: string}}} Room
 */
/**
 * @typedef {{id: string, width: number, height: number, last_tick: number, warning?: string,
 *   history_key?: string}} Replay
 */
/**
 * @typedef {{name: string, state: "unseen" | "online" | "silent" | "offline", fps?: number, lag_ms?: number,
 *   silent_seconds?: number}} ScreenStatus
 */

/**
 * @typedef {{not_ready: string | null, store_trouble: string | null, rooms: (Room & {tick_ms?: number})[]}
 *   & Record<"time" | "connections" | "max_connections" | "viewers" | "rooms_loaded" | "rooms_stored", number>
 *   & Record<"ticks" | "late_ticks" | "tick_seconds" | "commands" | "sent_bytes", number>} ServerStatus
 */

const MAX_LOG_BYTES = 64e6;
/** The delays add up to about 10 s. */
const RETRY_POLICY = { attempts: 7, stepMs: 500 };
/** The delays add up to about 5 s. */
const UNCONFIRMED_RETRY_POLICY = { attempts: 5, stepMs: 500 };
/** Timeouts of idempotent requests. A fork replays its log before it responds. */
const TIMEOUT_MS = { change: 20_000, forkReplay: 120_000 };
/** Responses in a row without progress, after which a history is opened without polling. */
const MAX_STALLED_POLLS = 3;

/** An error response, or a request that got no response. */
export class RequestError extends Error {
  /**
   * @param {string} code an error code of the server, or "unreachable"
   * @param {string} message
   * @param {number} [status] the HTTP status, or 0 if there was no response
   */
  constructor(code, message, status = 0) {
    super(message);
    this.code = code;
    this.status = status;
  }
}

/**
 * Returns whether `error` means that the room does not exist or access to it is denied.
 * @param {unknown} error
 */
export const isAccessError = (error) =>
  error instanceof RequestError && ["not_found", "forbidden"].includes(error.code);

/**
 * Returns whether `error` is a rate or capacity limit, so that a later attempt may succeed.
 * @param {unknown} error
 */
export const isRetryable = (error) =>
  error instanceof RequestError && ["rate_limited", "server_full"].includes(error.code);

/**
 * Returns whether the failed request may still have taken effect.
 * @param {unknown} error
 */
export const isUnconfirmed = (error) =>
  error instanceof RequestError && ["unreachable", "unconfirmed", "moving"].includes(error.code);

/**
 * Returns whether the server rejected the request's content, as it would on every attempt.
 * @param {unknown} error
 */
export const isInvalidRequest = (error) => error instanceof RequestError && [400, 409, 413].includes(error.status);

/**
 * Returns whether `error` means that the room was deleted.
 * @param {{code?: string, message?: string}} error
 */
export const isRoomDeleted = ({ code, message = "" }) => code === "not_found" && message.endsWith("was deleted");

/**
 * Returns whether a key replacement revoked the play and view keys of `room`, and its response was lost.
 * @param {Room} room
 */
export const hasUnconfirmedKeys = ({ role, keys }) => role === "own" && !keys?.play;

/**
 * Retries with linear backoff. The jitter spreads out clients that sent their requests at the same time.
 * @template T
 * @param {() => Promise<T>} request
 * @param {(error: unknown) => boolean} shouldRetry
 * @param {{attempts: number, stepMs: number}} policy
 */
async function retryRequest(request, shouldRetry, policy) {
  for (let attempt = 1; ; attempt++) {
    try {
      return await request();
    } catch (error) {
      if (!shouldRetry(error) || attempt === policy.attempts) throw error;
      await new Promise((resolve) => setTimeout(resolve, attempt * policy.stepMs * (0.5 + Math.random())));
    }
  }
}

/**
 * Retries `request` while the server reports a rate or capacity limit.
 * @template T
 * @param {() => Promise<T>} request
 */
const retryWithBackoff = (request) => retryRequest(request, isRetryable, RETRY_POLICY);

/**
 * Retries `request` while its result is unconfirmed.
 * @template T
 * @param {() => Promise<T>} request must be idempotent
 */
export const retryUnconfirmed = (request) => retryRequest(request, isUnconfirmed, UNCONFIRMED_RETRY_POLICY);

/** A client for the routes of proto/openapi.yaml. Every method rejects with a `RequestError`. */
export class ApiClient {
  #root;
  #visitor;
  #getRoomKey;

  /**
   * @param {URL} root
   * @param {string} visitor
   * @param {(room: string) => string | undefined} getRoomKey
   */
  constructor(root, visitor, getRoomKey) {
    this.#root = root;
    this.#visitor = visitor;
    this.#getRoomKey = getRoomKey;
  }

  /**
   * @param {number} limit
   * @returns {Promise<{total: number, rooms: Room[]}>}
   */
  listPublicRooms(limit) {
    return this.#sendRequest("GET", `api/rooms?limit=${limit}`);
  }

  /**
   * @param {object} setup
   * @returns {Promise<Room>}
   */
  createRoom(setup) {
    return this.#sendRequest("POST", "api/rooms", { body: setup, timeoutMs: TIMEOUT_MS.change });
  }

  /**
   * @param {string} room
   * @param {{water?: boolean}} [options] `water` includes the simulation's state, which loads the room
   * @returns {Promise<Room>}
   */
  getRoom(room, { water = false } = {}) {
    return this.#sendRequest("GET", `api/rooms/${room}?water=${water}`, { room });
  }

  /**
   * @param {string} room
   * @param {string} key
   * @returns {Promise<Role | undefined>} undefined if `key` is invalid
   */
  async getKeyRole(room, key) {
    try {
      const { role, keys } = await this.#sendRequest("GET", `api/rooms/${room}?water=false`, { key });
      return keys && role;
    } catch (error) {
      if (isAccessError(error)) return undefined;
      throw error;
    }
  }

  /**
   * @param {string} room
   * @param {Partial<AccessPolicy>} policy
   * @returns {Promise<Room>}
   */
  setAccessPolicy(room, policy) {
    return this.#sendRequest("PATCH", `api/rooms/${room}`, { room, body: policy });
  }

  /**
   * @param {string} room
   * @param {string | undefined} key the owner key
   * @returns {Promise<Room>}
   */
  replaceKeys(room, key) {
    return this.#sendRequest("POST", `api/rooms/${room}/keys`, { key, timeoutMs: TIMEOUT_MS.change });
  }

  /**
   * @param {string} room
   * @param {number} person
   */
  removePerson(room, person) {
    return this.#sendRequest("DELETE", `api/rooms/${room}/people/${person}`, { room });
  }

  /** @param {string} room */
  deleteRoom(room) {
    return this.#sendRequest("DELETE", `api/rooms/${room}`, { room });
  }

  /**
   * @param {string} room
   * @returns {Promise<Blob>}
   */
  getLog(room) {
    return this.#sendRequest("GET", `rooms/${room}/log`, { room });
  }

  /**
   * @param {string} room
   * @param {number} width pixels
   * @returns {Promise<Blob>}
   */
  getThumbnail(room, width) {
    return this.#sendRequest("GET", `rooms/${room}/frame.png?width=${width}&thumbnail=true`, { room });
  }

  /**
   * @param {string} room
   * @param {number} [tick]
   * @param {string} [historyKey] sent instead of the room's key
   * @param {(progress: number) => void} [onProgress] called about once a second, with the fraction of the current stage
   * @returns {Promise<Replay>}
   */
  async openHistory(room, tick, historyKey, onProgress) {
    /** @type {Record<string, number>} */
    const progressByStage = {};
    // A server that cannot cache its progress starts again with each request, so the last one waits for the result.
    for (let stalledCount = 0; ; ) {
      const query = `progress=${stalledCount < MAX_STALLED_POLLS}&tick=${tick ?? ""}`;
      const send = () => this.#sendRequest("POST", `api/rooms/${room}/replays?${query}`, { room, key: historyKey });
      const response = await retryRequest(send, (error) => isRetryable(error) || isUnconfirmed(error), RETRY_POLICY);
      if (response.id) return response;
      const { stage, progress } = response;
      if (progress <= (progressByStage[stage] ?? 0)) stalledCount++;
      else [progressByStage[stage], stalledCount] = [progress, 0];
      onProgress?.(progress);
    }
  }

  /**
   * @param {File} file
   * @returns {Promise<Replay>}
   */
  async uploadLog(file) {
    // The server closes the connection when it rejects an upload in progress, and browsers then hide the response.
    if (file.size > MAX_LOG_BYTES) {
      throw new RequestError(
        "too_large",
        `the log has ${file.size} bytes, and the upload limit is ${MAX_LOG_BYTES}; pond replay plays any size`,
      );
    }
    return retryWithBackoff(() =>
      this.#sendRequest("POST", `api/replays?filename=${encodeURIComponent(file.name)}`, { body: file }),
    );
  }

  /**
   * @param {string} replay the replay ID
   * @param {{tick: number}} body
   * @returns {Promise<Room>}
   */
  forkReplay(replay, body) {
    return this.#sendRequest("POST", `api/replays/${replay}/fork`, { body, timeoutMs: TIMEOUT_MS.forkReplay });
  }

  /**
   * @param {string} room
   * @returns {Promise<WallLayout>}
   */
  getWall(room) {
    return this.#sendRequest("GET", `api/rooms/${room}/wall`, { room });
  }

  /**
   * @param {string} room
   * @param {WallLayout | File} layout
   * @returns {Promise<WallLayout>} the stored layout
   */
  setWall(room, layout) {
    return this.#sendRequest("PUT", `api/rooms/${room}/wall`, { room, body: layout });
  }

  /** @param {string} room */
  removeWall(room) {
    return this.#sendRequest("DELETE", `api/rooms/${room}/wall`, { room });
  }

  /**
   * @param {string} room
   * @returns {Promise<{screens: ScreenStatus[]}>}
   */
  getScreens(room) {
    return this.#sendRequest("GET", `api/rooms/${room}/screens`, { room });
  }

  /**
   * @param {string} [token] the operator token
   * @returns {Promise<ServerStatus>}
   */
  getStatus(token) {
    return this.#sendRequest("GET", "api/status", { key: token });
  }

  /**
   * @param {string} room
   * @param {string} [token] the operator token
   */
  deleteAnyRoom(room, token) {
    return this.#sendRequest("DELETE", `api/status/rooms/${room}`, { key: token });
  }

  /**
   * @param {string} text
   * @returns {Promise<Blob>}
   */
  createQrCode(text) {
    return this.#sendRequest("POST", "api/qr", { body: { text } });
  }

  /**
   * @param {string} method
   * @param {string} path
   * @param {{room?: string, key?: string, body?: object, timeoutMs?: number}} [options] `key` defaults to the stored
   *   key of `room`
   * @returns {Promise<any>} parsed if it is JSON, and otherwise a blob
   */
  async #sendRequest(method, path, options = {}) {
    const { room, body, timeoutMs } = options;
    const getKey = () => options.key ?? (room && this.#getRoomKey(room));
    const key = getKey();
    const signal = timeoutMs ? AbortSignal.timeout?.(timeoutMs) : undefined;
    const headers = { "Pond-Visitor": this.#visitor, ...(key && { "Pond-Key": key }) };
    const payload = body instanceof Blob ? body : JSON.stringify(body);
    let response, result;
    try {
      response = await fetch(new URL(path, this.#root), { method, headers, body: payload, cache: "no-store", signal });
      const isJson = /^application\/json($|;)/.test(response.headers.get("Content-Type") ?? "");
      result = await (isJson && response.status !== 204 ? response.json() : response.blob());
    } catch {
      throw new RequestError("unreachable", "the server cannot be reached");
    }
    if (response.ok) return result;
    // Another tab replaced the key during the request.
    if (result.code === "forbidden" && getKey() !== key) return this.#sendRequest(method, path, options);
    // An error response from a proxy has no `code` or `message`.
    const { status } = response;
    throw new RequestError(
      result.code ?? "unreachable",
      result.message ?? `the server responded with HTTP status ${status}`,
      status,
    );
  }
}
