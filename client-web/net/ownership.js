// Room creation and key replacement.
/** @import { KeyStore } from "../storage/key-store.js" */
/** @import { ApiClient, Room } from "./api.js" */
import { isAccessError, isInvalidRequest, retryUnconfirmed } from "./api.js";

/** Sends the requests that produce an owner key. Each leaves a valid key in the key store if a message is lost. */
export class Ownership {
  #api;
  #keyStore;
  #generateKey;

  /**
   * @param {ApiClient} api
   * @param {KeyStore} keyStore
   * @param {() => string} generateKey returns a random `owner_key`
   */
  constructor(api, keyStore, generateKey) {
    this.#api = api;
    this.#keyStore = keyStore;
    this.#generateKey = generateKey;
  }

  /**
   * @param {{name?: string} & Record<string, unknown>} setup the body of `POST /api/rooms`
   * @param {{defaultName?: string, ownerKey?: string}} [options] `defaultName` applies if `setup` has no `name`.
   *   `ownerKey` repeats a call that returned that key
   */
  createRoom(setup, { defaultName = "", ownerKey } = {}) {
    const send = (/** @type {object} */ identity) => this.#api.createRoom({ ...setup, ...identity });
    return this.#sendCreation(JSON.stringify(setup), setup.name ?? defaultName, send, ownerKey);
  }

  /**
   * Sends no access policy, so the new room inherits that of the replay's source.
   * @param {string} replayId
   * @param {number} tick
   * @param {string} name
   */
  forkReplay(replayId, tick, name) {
    const send = (/** @type {object} */ identity) => this.#api.forkReplay(replayId, { tick, ...identity });
    return this.#sendCreation(JSON.stringify({ replayId, tick }), name, send);
  }

  /**
   * Replaces the keys of `room`. The old owner key is valid until the new one is first used, so that is stored first.
   * @param {string} room
   * @param {() => void} onStored called between storing the new key and using it
   */
  async replaceKeys(room, onStored) {
    const oldKey = this.#keyStore.getKey(room);
    const isSuperseded = () => ![oldKey, undefined].includes(this.#keyStore.getKey(room));
    try {
      const { keys } = await retryUnconfirmed(() => this.#api.replaceKeys(room, oldKey));
      // Using this key would revoke the one that another tab has stored meanwhile, so it is discarded.
      if (keys?.own && !isSuperseded()) {
        this.#keyStore.addCandidate({ room, key: keys.own });
        this.#keyStore.setKey(room, keys.own);
        if (oldKey) this.#keyStore.removeCandidate(oldKey);
      }
    } catch (error) {
      if (!isAccessError(error) || !isSuperseded()) throw error;
    }
    onStored();

    // If this request fails, the next request or socket that carries the key confirms it.
    await this.#api.getKeyRole(room, this.#keyStore.getKey(room) ?? "").catch(() => {});
    await this.recoverKeys(room);
  }

  /**
   * Stores each valid candidate key as its room's key. A key that cannot be checked now stays a candidate.
   * @param {string} [room] by default, every room
   */
  recoverKeys(room) {
    return this.#keyStore.recoverCandidates(room, (name, key) => this.#api.getKeyRole(name, key));
  }

  /**
   * @param {string} request identifies the request; an unconfirmed one with the same value supplies the name and the
   *   key
   * @param {string} name
   * @param {(identity: {name: string, owner_key: string}) => Promise<Room>} send
   * @param {string} [ownerKey]
   */
  async #sendCreation(request, name, send, ownerKey = this.#generateKey()) {
    const unconfirmed = this.#keyStore.candidates.find((candidate) => candidate.request === request);
    const { room, key } = unconfirmed ?? { room: name, key: ownerKey };
    const previousKey = this.#keyStore.getKey(room);
    this.#keyStore.addCandidate({ room, key, request });
    try {
      const created = await retryUnconfirmed(() => send({ name: room, owner_key: key }));
      this.#keyStore.addCandidate({ room, key });
      if (this.#keyStore.getKey(room) === previousKey) this.#keyStore.setKey(room, key);
      return created;
    } catch (error) {
      // After any other error, this attempt or an earlier one may have created the room.
      if (isInvalidRequest(error)) this.#keyStore.removeCandidate(key);
      throw error;
    }
  }
}
