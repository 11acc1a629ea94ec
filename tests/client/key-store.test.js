import assert from "node:assert/strict";
import { describe, it } from "node:test";
import { JsonStorage } from "../../client-web/storage/json-storage.js";
import { KeyStore } from "../../client-web/storage/key-store.js";

function createStorage() {
  const items = new Map();
  const storage = { getItem: (name) => items.get(name) ?? null, setItem: (name, text) => items.set(name, text) };
  return () => storage;
}

/** In these tests a valid key equals the name of its role. */
const getRole = async (key) => ["view", "play", "own"].find((role) => role === key);

describe("a key store", () => {
  for (const [storedKey, newKey, expectedKey] of [
    [undefined, "view", "view"],
    [undefined, "stale", "stale"], // so that the server can report a deleted room
    ["view", "own", "own"],
    ["own", "play", "own"],
    ["own", "stale", "own"],
    ["stale", "view", "view"],
  ]) {
    it(`that has ${storedKey} and receives ${newKey} stores ${expectedKey}`, async () => {
      const keyStore = new KeyStore(new JsonStorage("", createStorage()));
      if (storedKey) keyStore.setKey("a", storedKey);
      assert.equal(await keyStore.storeIfStronger("a", newKey, getRole), newKey !== "stale");
      assert.equal(keyStore.getKey("a"), expectedKey);
    });
  }

  it("keeps its key when the role request fails", async () => {
    const keyStore = new KeyStore(new JsonStorage("", createStorage()));
    keyStore.setKey("a", "own");
    await assert.rejects(keyStore.storeIfStronger("a", "view", () => Promise.reject(new Error("away"))));
    assert.equal(keyStore.getKey("a"), "own");
  });

  it("is shared by tabs, is separate for each server, and accepts any room name", () => {
    const storage = createStorage();
    const [tab, otherTab, otherServer] = ["a:", "a:", "b:"].map(
      (prefix) => new KeyStore(new JsonStorage(prefix, storage)),
    );
    tab.setKey("__proto__", "own");
    otherTab.setKey("constructor", "view");
    assert.deepEqual([tab.rooms, otherServer.rooms], [["constructor", "__proto__"], []]);
  });

  it("falls back to memory when web storage is denied", () => {
    const jsonStorage = new JsonStorage("", () => assert.fail("denied"));
    const keyStore = new KeyStore(jsonStorage);
    keyStore.setKey("a", "play");
    assert.deepEqual([keyStore.getKey("a"), jsonStorage.isPersistent], ["play", false]);
  });
});
