/** @import { Role } from "../net/messages.js" */
/** @import { JsonStorage } from "./json-storage.js" */

/** Weakest first. An invalid key has the role `undefined`. */
const ROLES = [undefined, "view", "play", "own"];

const CANDIDATE_PREFIX = "candidate-key:";
/** Longer than a request can be in flight. */
const CANDIDATE_LIFETIME_MS = 10 * 60_000;

/**
 * An owner key that may be valid. Each has its own storage item, so that other tabs cannot overwrite it. `request`
 * identifies an unconfirmed room creation.
 * @typedef {{room: string, key: string, request?: string}} Candidate
 */

/** Stores the strongest known key of each room. All tabs share the store. */
export class KeyStore {
  #storage;

  /** @param {JsonStorage} storage */
  constructor(storage) {
    this.#storage = storage;
  }

  /** The names of the rooms with a key, most recently stored first. */
  get rooms() {
    return this.#entries.map(([room]) => room);
  }

  /** @param {string} room */
  getKey(room) {
    return new Map(this.#entries).get(room);
  }

  /**
   * @param {string} room
   * @param {string} key
   */
  setKey(room, key) {
    this.#storage.write("keys", [[room, key], ...this.#entries.filter(([name]) => name !== room)]);
  }

  /** @param {string} room */
  removeKey(room) {
    this.removeCandidate(this.getKey(room) ?? "");
    this.#storage.write(
      "keys",
      this.#entries.filter(([name]) => name !== room),
    );
  }

  /**
   * Stores `newKey` unless the stored key is at least as strong, so an owner who opens a viewer link stays the owner.
   * @param {string} room
   * @param {string} newKey
   * @param {(key: string) => Promise<Role | undefined>} getRole
   * @returns {Promise<boolean>} whether `newKey` is valid
   */
  async storeIfStronger(room, newKey, getRole) {
    if (!this.getKey(room)) this.setKey(room, newKey);
    return this.#replaceIfStronger(room, newKey, getRole);
  }

  /** @returns {(Candidate & {expiresAt: number})[]} */
  get candidates() {
    return this.#storage.listValues(CANDIDATE_PREFIX);
  }

  /** @param {Candidate} candidate */
  addCandidate(candidate) {
    const expiresAt = Date.now() + CANDIDATE_LIFETIME_MS;
    this.#storage.write(CANDIDATE_PREFIX + candidate.key, { ...candidate, expiresAt });
  }

  /** @param {string} key */
  removeCandidate(key) {
    this.#storage.removeItem(CANDIDATE_PREFIX + key);
  }

  /**
   * Stores each valid candidate. An expired one is removed only after it is stored or the server has rejected it.
   * @param {string | undefined} onlyRoom undefined for every room
   * @param {(room: string, key: string) => Promise<Role | undefined>} getRole
   */
  async recoverCandidates(onlyRoom, getRole) {
    for (const { room, key, expiresAt } of this.candidates) {
      if (onlyRoom !== undefined && room !== onlyRoom) continue;
      try {
        const isRecovered =
          key !== this.getKey(room) && (await this.#replaceIfStronger(room, key, (item) => getRole(room, item)));
        if (isRecovered) this.addCandidate({ room, key });
        else if (Date.now() > expiresAt) this.removeCandidate(key);
      } catch {
        // The request failed, so the candidate stays for the next call.
      }
    }
  }

  /**
   * @param {string} room
   * @param {string} newKey
   * @param {(key: string) => Promise<Role | undefined>} getRole
   * @returns {Promise<boolean>} whether `newKey` is valid
   */
  async #replaceIfStronger(room, newKey, getRole) {
    // The stored key is checked last, because the first use of a replacement key revokes its predecessor.
    const newRole = await getRole(newKey);
    if (newRole === undefined) return false;
    for (;;) {
      const storedKey = this.getKey(room);
      if (storedKey === newKey) return true;
      const storedRole = storedKey ? await getRole(storedKey) : undefined;
      if (this.getKey(room) !== storedKey) continue; // another tab stored a key during the request
      if (ROLES.indexOf(newRole) > ROLES.indexOf(storedRole)) this.setKey(room, newKey);
      return true;
    }
  }

  /** @returns {[room: string, key: string][]} */
  get #entries() {
    return this.#storage.read("keys") ?? [];
  }
}
