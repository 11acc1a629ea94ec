/** @import { ConnectionStatus } from "../../net/connection.js" */
/** @import { YouMessage } from "../../net/messages.js" */
/** @import { PondView } from "../../view/pond-view.js" */
import { api, keyStore } from "../../app-context.js";
import { isRoomDeleted } from "../../net/api.js";
import { KeyMonitor } from "../../net/key-monitor.js";
import { showFatalError, showRoomDeleted } from "../../ui/error-dialog.js";
import { statusBar } from "../../ui/status-bar.js";

/** Shown when the key in the URL or in storage is invalid. */
export const INVALID_KEY_NOTICE = "The key in this link no longer works. Ask the pond's owner for a new link.";

/** The only room that a visit creates again after it has been deleted. */
const DEFAULT_ROOM = "main";

/** This page's permissions in its room, from the latest `you` message. The server enforces them. Fires "change". */
export class RoomPermissions extends EventTarget {
  /** @type {YouMessage | undefined} */
  you;
  #isViewOnly;
  #connection;
  #keyMonitor;
  /** The stored key at the time the current socket was opened. @type {string | undefined} */
  #socketKey;
  /**
   * A key to a deleted `DEFAULT_ROOM`. It is not sent, because the server would not create the room again.
   * @type {string | undefined}
   */
  #ignoredKey;
  /** Counts joins, so that the result of a key check applies only to its own socket. */
  #joinCount = 0;
  /** Whether a viewer has reconnected, and its key has not been checked since. */
  #isPlaySuspended = false;

  /**
   * @param {PondView} pondView
   * @param {string} room
   * @param {boolean} isViewOnly disables input regardless of the role
   */
  constructor(pondView, room, isViewOnly) {
    super();
    this.room = room;
    this.#isViewOnly = isViewOnly;
    this.#connection = pondView.connection;
    this.#keyMonitor = new KeyMonitor(api, room);

    let isKeyChecked = false;
    pondView.on("hello", () => (isKeyChecked = false));
    pondView.on("you", (you) => {
      if (!isKeyChecked) this.#checkKey(you);
      isKeyChecked = true;
      this.you = you;
      this.#publishChange();
    });
    pondView.on("status", (status) => status.state === "rejected" && this.#handleRejection(status));

    // Another tab may store a stronger key, or replace the keys.
    addEventListener("storage", () => this.#hasNewKey && this.#connection.open());
  }

  /** Returns the key for a new socket. */
  selectKey() {
    this.#socketKey = keyStore.getKey(this.room);
    return this.#sentKey;
  }

  get canPlay() {
    return !this.#isViewOnly && ((this.you?.role === "play" && !this.#isPlaySuspended) || this.isOwner);
  }

  get canChangeSettings() {
    return this.canPlay && (this.isOwner || !this.you?.locked);
  }

  get isOwner() {
    return this.you?.role === "own";
  }

  get #sentKey() {
    return this.#socketKey === this.#ignoredKey ? undefined : this.#socketKey;
  }

  get #hasNewKey() {
    return ![this.#socketKey, undefined].includes(keyStore.getKey(this.room));
  }

  #publishChange() {
    document.body.dataset.role = this.canPlay ? this.you?.role : "view";
    this.dispatchEvent(new Event("change"));
  }

  /** @param {YouMessage} you the first `you` message of a socket */
  async #checkKey(you) {
    const joinIndex = ++this.#joinCount;
    this.#isPlaySuspended ||= this.you?.role === "view";
    const state = await this.#keyMonitor.checkKey(this.#sentKey, you).catch(() => undefined);
    if (joinIndex !== this.#joinCount) return;
    if (state === undefined) {
      if (this.#isPlaySuspended && document.body.dataset.connection === "open") this.#connection.reconnect();
    } else if (state === "revoked") {
      this.#connection.close();
      this.#handleRejection({ state: "rejected", code: "forbidden", reason: "this pond's links were replaced" });
    } else {
      if (state === "invalid" && !this.#hasNewKey) {
        keyStore.removeKey(this.room);
        statusBar.showTransientMessage(INVALID_KEY_NOTICE);
      }
      this.#isPlaySuspended = false;
      this.#publishChange();
    }
  }

  /** @param {ConnectionStatus} status */
  #handleRejection({ code, reason = "" }) {
    // Another tab's key may be readable before its storage event arrives.
    if (this.#hasNewKey) return this.#connection.open();
    if (code === "not_found") return this.#handleMissingRoom(reason);
    if (code !== "forbidden") return showFatalError("This pond cannot be opened", reason);

    const admitsGuests = this.you !== undefined && this.you.visibility !== "private";
    if (!admitsGuests || !/replaced/.test(reason) || /private/.test(reason)) {
      return showFatalError("This pond is closed to you", reason);
    }
    const continueAsGuest = { label: "Continue as a guest", action: () => this.#reloadAsGuest() };
    showFatalError("Your link no longer works", reason, continueAsGuest);
  }

  /** @param {string} reason */
  #handleMissingRoom(reason) {
    if (this.room === DEFAULT_ROOM && !this.you && this.#sentKey) {
      this.#ignoredKey = this.#socketKey;
      return this.#connection.open();
    }
    if (this.room !== DEFAULT_ROOM && isRoomDeleted({ code: "not_found", message: reason })) {
      return showRoomDeleted(reason);
    }
    const isEmbedded = document.body.hasAttribute("data-embed");
    const startAgain = { label: "Start a new one here", action: () => this.#reloadAsGuest() };
    showFatalError("This pond is gone", reason, isEmbedded ? undefined : startAgain);
  }

  #reloadAsGuest() {
    if (!this.#hasNewKey) keyStore.removeKey(this.room);
    location.replace(location.pathname + location.search);
  }
}
