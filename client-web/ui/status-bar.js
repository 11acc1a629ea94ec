import { sessionStore } from "../app-context.js";
import { getElement, setText } from "./dom.js";

/** The duration of a transient message grows with its length. */
const TRANSIENT_DURATION_MS = { base: 3000, perCharacter: 50 };

/** A one-line overlay with a persistent message, which a transient message temporarily replaces. */
class StatusBar {
  #element = getElement("status", HTMLElement);
  #persistentMessage = "";
  /** @type {number | undefined} */
  #transientTimer;

  /** @param {string} text shown until it is replaced; "" does not interrupt a transient message */
  setPersistentMessage(text) {
    this.#persistentMessage = text;
    if (text || this.#transientTimer === undefined) this.#showPersistentMessage();
  }

  /** @param {string} text */
  showTransientMessage(text) {
    clearTimeout(this.#transientTimer);
    setText(this.#element, text);
    this.#transientTimer = setTimeout(
      () => this.#showPersistentMessage(),
      TRANSIENT_DURATION_MS.base + TRANSIENT_DURATION_MS.perCharacter * text.length,
    );
  }

  /** Shows the message that the previous page left in session storage, if there is one. */
  showFlashMessage() {
    const text = sessionStore.readAndRemove("notice");
    if (text) this.showTransientMessage(text);
  }

  #showPersistentMessage() {
    clearTimeout(this.#transientTimer);
    this.#transientTimer = undefined;
    setText(this.#element, this.#persistentMessage);
  }
}

/** The page's status bar, in `#status`. */
export const statusBar = new StatusBar();
