/** @import { Picture } from "../codec/picture.js" */
/** @import { Look } from "../looks.js" */
/** @import { ConnectionStatus } from "../net/connection.js" */
/** @import { ClientMessage, ServerMessage } from "../net/messages.js" */
import { createDecodingConnection } from "../net/decoding-connection.js";
import { PondLayout } from "../render/pond-layout.js";
import { Renderer } from "../render/renderer.js";

/** @typedef {{[M in ServerMessage as M["type"]]: M} & {status: ConnectionStatus, picture: Picture}} Events */

/**
 * Shows a room or replay in an element: owns the connection, decoder, layout and renderer, and emits the server's
 * messages as events. It does not depend on any page. Call `connection.open()` to start it.
 */
export class PondView {
  #events = new EventTarget();
  #isInView = true;
  #isFrozen = false;

  /**
   * @param {HTMLElement} element receives the canvas; it is absolutely positioned and fitted to its parent
   * @param {Look[]} looks
   * @param {() => WebSocket} openSocket
   */
  constructor(element, looks, openSocket) {
    this.element = element;
    this.layout = new PondLayout(element);
    this.renderer = new Renderer(element);
    this.connection = createDecodingConnection(openSocket, looks, {
      status: (status) => this.#emit("status", status),
      message: (message) => this.#emit(message.type, message),
      picture: (picture) => this.#emit("picture", picture),
    });
    this.on("picture", (picture) => this.#showPicture(picture));
    this.layout.addEventListener("layout", () => this.renderer.resize(this.layout.devicePixels));

    document.addEventListener("visibilitychange", () => this.#updateStreaming());
    // An iframe can be scrolled out of its host's viewport.
    new IntersectionObserver((entries) => {
      this.#isInView = entries[entries.length - 1].isIntersecting;
      this.#updateStreaming();
    }).observe(element.parentElement ?? element);
    this.#updateStreaming();
  }

  /**
   * @template {keyof Events} Type
   * @param {Type} type
   * @param {(event: Events[Type]) => unknown} handler
   */
  on(type, handler) {
    this.#events.addEventListener(type, (event) => handler(/** @type {CustomEvent} */ (event).detail));
  }

  /** @param {ClientMessage} message */
  send = (message) => this.connection.send(message);

  /** @param {boolean} isFrozen whether to stop this view's frames and keep its last picture */
  setFrozen(isFrozen) {
    this.#isFrozen = isFrozen;
    this.#updateStreaming();
  }

  /**
   * @param {string} type
   * @param {unknown} detail
   */
  #emit(type, detail) {
    this.#events.dispatchEvent(new CustomEvent(type, { detail }));
  }

  /** @param {Picture} picture */
  #showPicture(picture) {
    this.layout.setPondSize(picture.view, picture.view.look.upscale === "nearest");
    this.renderer.setPicture(picture);
  }

  #updateStreaming() {
    this.connection.setStreaming(!document.hidden && this.#isInView && !this.#isFrozen);
  }
}
