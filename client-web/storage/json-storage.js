/** JSON values in web storage. If the browser denies access, as it may in an iframe, they are kept in memory. */
export class JsonStorage {
  #prefix;
  #getStorage;
  /** @type {Map<string, unknown>} */
  #fallbackItems = new Map();

  /**
   * @param {string} prefix
   * @param {() => Pick<Storage, "getItem" | "setItem" | "removeItem" | "key" | "length">} getStorage a function,
   *   because reading `localStorage` can throw
   */
  constructor(prefix, getStorage) {
    this.#prefix = prefix;
    this.#getStorage = getStorage;
  }

  /** Whether every value written so far is in web storage. */
  get isPersistent() {
    return this.#fallbackItems.size === 0;
  }

  /**
   * @param {string} name
   * @returns {any} undefined if there is none
   */
  read(name) {
    if (this.#fallbackItems.has(name)) return this.#fallbackItems.get(name);
    try {
      return JSON.parse(this.#getStorage().getItem(this.#prefix + name) ?? "null") ?? undefined;
    } catch {
      return undefined;
    }
  }

  /**
   * @param {string} name
   * @param {unknown} value
   */
  write(name, value) {
    try {
      this.#getStorage().setItem(this.#prefix + name, JSON.stringify(value ?? null));
      this.#fallbackItems.delete(name);
    } catch {
      this.#fallbackItems.set(name, value);
    }
  }

  /** @param {string} name */
  removeItem(name) {
    this.#fallbackItems.delete(name);
    try {
      this.#getStorage().removeItem(this.#prefix + name);
    } catch {
      // Storage is denied, so the item was only in #fallbackItems.
    }
  }

  /**
   * @param {string} namePrefix
   * @returns {any[]} the values whose names start with `namePrefix`
   */
  listValues(namePrefix) {
    const names = new Set(this.#fallbackItems.keys());
    try {
      const storage = this.#getStorage();
      for (let index = 0; index < storage.length; index++) {
        const item = storage.key(index);
        if (item?.startsWith(this.#prefix)) names.add(item.slice(this.#prefix.length));
      }
    } catch {
      // Storage is denied, so #fallbackItems has every item.
    }
    return [...names].filter((name) => name.startsWith(namePrefix)).flatMap((name) => this.read(name) ?? []);
  }

  /**
   * Returns a value and clears it.
   * @param {string} name
   */
  readAndRemove(name) {
    const value = this.read(name);
    if (value !== undefined) this.write(name, undefined);
    return value;
  }
}
