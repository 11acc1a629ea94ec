/** @import { ApiClient } from "./api.js" */
/** @import { YouMessage } from "./messages.js" */
import { retryUnconfirmed } from "./api.js";

/**
 * "revoked": this page had a valid key and no longer has one. "invalid": its key has not been valid since it loaded.
 * @typedef {"valid" | "absent" | "invalid" | "revoked"} KeyState
 */

/** Detects a revoked key. A room that admits guests accepts such a key on a new socket, with the guest role. */
export class KeyMonitor {
  #api;
  #room;
  #hadValidKey = false;

  /**
   * @param {ApiClient} api
   * @param {string} room
   */
  constructor(api, room) {
    this.#api = api;
    this.#room = room;
  }

  /** Clears the record of a valid key. Call it after the room was deleted. */
  resetState() {
    this.#hadValidKey = false;
  }

  /**
   * Returns the state of `key`. Sends an HTTP request only if the socket's role equals the guest role.
   * @param {string | undefined} key the key that the socket joined with
   * @param {YouMessage} you the first `you` message of that socket
   * @returns {Promise<KeyState>}
   */
  async checkKey(key, { role, guests, visibility }) {
    if (!key) return this.#hadValidKey ? "revoked" : "absent";
    if (visibility === "private" || role !== guests) return this.updateState(true);
    const room = await retryUnconfirmed(() => this.#api.getRoom(this.#room));
    const state = this.updateState(room.keys !== undefined);
    return state === "invalid" && !room.has_owner ? "absent" : state;
  }

  /**
   * @param {boolean} isKeyValid
   * @returns {KeyState}
   */
  updateState(isKeyValid) {
    this.#hadValidKey ||= isKeyValid;
    if (isKeyValid) return "valid";
    return this.#hadValidKey ? "revoked" : "invalid";
  }
}
