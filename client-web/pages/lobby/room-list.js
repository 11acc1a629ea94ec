/** @import { Room } from "../../net/api.js" */
/** @import { ThumbnailLoader } from "../../ui/thumbnail-loader.js" */
import { buildUrl } from "../../app-context.js";
import { getTitle } from "../../room-names.js";
import { createElement, setText } from "../../ui/dom.js";

/** @typedef {{canvas: HTMLCanvasElement} & Record<"item" | "connectionCount" | "details", HTMLElement>} Card */

const ROLE_NAMES = { own: "Owner", play: "Player", view: "Viewer" };

/** A list of room cards. Updates keep the order of existing cards, so that none moves under the pointer. */
export class RoomList {
  #list;
  #thumbnailLoader;
  /** @type {Map<string, Card>} */
  #cards = new Map();

  /**
   * @param {HTMLElement} list
   * @param {ThumbnailLoader} thumbnailLoader
   */
  constructor(list, thumbnailLoader) {
    this.#list = list;
    this.#thumbnailLoader = thumbnailLoader;
  }

  /** @param {Room[]} rooms */
  setRooms(rooms) {
    const names = new Set(rooms.map(({ name }) => name));
    for (const [name, { item, canvas }] of this.#cards) {
      if (names.has(name)) continue;
      item.remove();
      this.#thumbnailLoader.remove(canvas);
      this.#cards.delete(name);
    }
    for (const room of rooms) {
      const { canvas, connectionCount, details } = this.#cards.get(room.name) ?? this.#addCard(room.name);
      setText(connectionCount, room.connections > 0 ? `${room.connections.toLocaleString("en")} here` : "");
      setText(details, describeRoom(room));
      this.#thumbnailLoader.add(canvas, room);
    }
  }

  /** @param {string} name */
  #addCard(name) {
    const [canvas, connectionCount, details] = [
      createElement("canvas"),
      createElement("span", { class: "connection-count" }),
      createElement("p", { class: "note" }),
    ];
    const parts = [
      createElement("h3", {}, getTitle(name)),
      createElement("div", { class: "picture" }, canvas, connectionCount),
      details,
    ];
    const link = createElement("a", { class: "card", href: buildUrl(`rooms/${name}`) }, ...parts);
    const card = { item: this.#list.appendChild(createElement("li", {}, link)), canvas, connectionCount, details };
    this.#cards.set(name, card);
    return card;
  }
}

/** @param {Room} room */
function describeRoom({ width, height, role, keys, visibility, guests }) {
  const accessLabels =
    role && keys ? [ROLE_NAMES[role], visibility] : [guests === "play" ? "Anyone can play" : "Watch only"];
  return [...accessLabels, `${width}×${height}`].join(" · ");
}
