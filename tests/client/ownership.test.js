import assert from "node:assert/strict";
import { describe, it } from "node:test";
import { RequestError } from "../../client-web/net/api.js";
import { Ownership } from "../../client-web/net/ownership.js";
import { JsonStorage } from "../../client-web/storage/json-storage.js";
import { KeyStore } from "../../client-web/storage/key-store.js";
import { seededRandom } from "../support/random.js";

/** Models a room's owner keys on the server: the first use of a pending key revokes all the others. */
class FakeRoom {
  currentKey = "key-0";
  pendingKeys = new Set();
  #keyCount = 1;

  getRole(key) {
    if (this.pendingKeys.has(key)) [this.currentKey, this.pendingKeys] = [key, new Set()];
    return key === this.currentKey ? "own" : undefined;
  }

  replaceKeys(key) {
    if (!this.getRole(key)) throw new RequestError("forbidden", "the key is not the owner's", 403);
    const own = `key-${this.#keyCount++}`;
    this.pendingKeys.add(own);
    return { keys: { own } };
  }
}

/** Web storage shared by tabs. As between browser processes, a tab sees another's writes only after `synchronize`. */
class SharedStorage {
  #items = new Map();

  openTab() {
    let cache = new Map(this.#items);
    return {
      synchronize: () => (cache = new Map(this.#items)),
      getItem: (name) => cache.get(name) ?? null,
      setItem: (name, text) => [cache, this.#items].forEach((items) => items.set(name, text)),
      removeItem: (name) => [cache, this.#items].forEach((items) => items.delete(name)),
      key: (index) => [...cache.keys()][index],
      get length() {
        return cache.size;
      },
    };
  }
}

function openTab(sharedStorage, room, transmit = async () => {}) {
  const storage = sharedStorage.openTab();
  const keyStore = new KeyStore(new JsonStorage("", () => storage));
  async function callServer(handle) {
    await transmit(storage);
    const result = handle();
    await transmit(storage);
    return result;
  }
  const api = {
    getKeyRole: (name, key) => callServer(() => room.getRole(key)),
    replaceKeys: (name, key) => callServer(() => room.replaceKeys(key)),
  };
  return { keyStore, api, ownership: new Ownership(api, keyStore, () => "generated") };
}

describe("key replacement", () => {
  it("leaves a valid key after three tabs race with stale storage and lost messages", async () => {
    for (let seed = 1; seed <= 500; seed++) {
      const [random, storage, room] = [seededRandom(seed), new SharedStorage(), new FakeRoom()];
      openTab(storage, room).keyStore.setKey("a", room.currentKey);
      async function transmit(tabStorage) {
        while (random() < 0.8) await Promise.resolve();
        if (random() < 0.5) tabStorage.synchronize();
        if (random() < 0.15) throw new Error("the message was lost");
      }
      const tabs = Array.from({ length: 3 }, () => openTab(storage, room, transmit));
      await Promise.allSettled(tabs.map(({ ownership }) => ownership.replaceKeys("a", () => {})));

      const { keyStore, ownership } = openTab(storage, room);
      await ownership.recoverKeys("a");
      assert.equal(room.getRole(keyStore.getKey("a")), "own", `seed ${seed}`);
    }
  });

  for (const [storedKey, newKey] of [
    ["key-0", "key-1"],
    ["key-1", "key-0"],
  ]) {
    it(`keeps the pending key when ${storedKey} is stored and a link has ${newKey}`, async () => {
      const room = new FakeRoom();
      room.replaceKeys("key-0");
      const { keyStore, api } = openTab(new SharedStorage(), room);
      keyStore.setKey("a", storedKey);
      await keyStore.storeIfStronger("a", newKey, (key) => api.getKeyRole("a", key));
      assert.deepEqual([keyStore.getKey("a"), room.currentKey], ["key-1", "key-1"]);
    });
  }
});

describe("a candidate key", () => {
  it("expires only after the server has rejected it", async (t) => {
    const { keyStore, api, ownership } = openTab(new SharedStorage(), new FakeRoom());
    keyStore.addCandidate({ room: "a", key: "unused" });
    await ownership.recoverKeys();
    assert.deepEqual([keyStore.candidates.length, keyStore.rooms], [1, []]);

    const tomorrow = Date.now() + 86_400_000;
    t.mock.method(Date, "now", () => tomorrow);
    const outage = t.mock.method(api, "getKeyRole", () =>
      Promise.reject(new RequestError("unreachable", "no response")),
    );
    await ownership.recoverKeys();
    assert.equal(keyStore.candidates.length, 1);
    outage.mock.restore();
    await ownership.recoverKeys();
    assert.deepEqual(keyStore.candidates, []);
  });
});
