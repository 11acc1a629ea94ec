/** @import { AccessPolicy } from "../../net/messages.js" */
/** @import { PondView } from "../../view/pond-view.js" */
/** @import { RoomPermissions } from "./permissions.js" */
import { api, buildUrl, keyStore, localStore, ownership, sessionStore } from "../../app-context.js";
import { isUnconfirmed } from "../../net/api.js";
import { createCopyField } from "../../ui/copy-field.js";
import { formatError, makeClosable, runWithErrorDialog, showConfirmDialog, showMessage } from "../../ui/dialogs.js";
import { addClickHandler, createElement, getElement, getRadioGroup } from "../../ui/dom.js";
import { saveFile } from "../../ui/save-file.js";

const VISIBILITY_NOTES = {
  public: "Listed in the lobby, for anyone to enter.",
  unlisted: "Open to anyone who has its address.",
  private: "Open only to a player, viewer or owner link.",
};

const REPLACE_CONFIRMATION = {
  title: "Replace all links?",
  text: "Every player, viewer and owner link stops working at once. You get new ones, and stay the owner.",
  label: "Replace",
};

const DELETE_CONFIRMATION = {
  title: "Delete this pond?",
  text: "Its water, islands and history are gone for good, and everyone in it has to leave.",
  label: "Delete",
};

/**
 * Sets up the Manage dialog.
 * @param {PondView} pondView
 * @param {RoomPermissions} permissions
 * @returns {{confirmReplacement: () => void}} the handler of the Replace links button
 */
export function initOwnerDialog(pondView, permissions) {
  const { room } = permissions;
  const dialog = makeClosable(getElement("manage-dialog", HTMLDialogElement));
  const ownerLink = createCopyField("Owner link");
  getElement("owner-link", HTMLElement).prepend(ownerLink.element);
  initPolicyForm(permissions);

  const showOwnerLink = () => (ownerLink.input.value = buildUrl(`rooms/${room}`, { key: keyStore.getKey(room) }));
  permissions.addEventListener("change", showOwnerLink);
  addClickHandler("manage", () => {
    showOwnerLink();
    dialog.showModal();
  });
  addClickHandler("save-owner-link", () =>
    saveFile(`${room} owner link.html`, createShortcutFile(ownerLink.input.value)),
  );

  /**
   * Closes the socket before `change`, which would make the server disconnect it. Reconnects if `change` fails.
   * @param {() => Promise<void>} change
   */
  async function runDisconnected(change) {
    pondView.connection.close();
    await change().catch((error) => {
      pondView.connection.open();
      throw error;
    });
  }

  function showStoredKey() {
    showOwnerLink();
    if (!localStore.isPersistent) history.replaceState(null, "", ownerLink.input.value);
  }

  async function replaceLinks() {
    try {
      await runDisconnected(() => ownership.replaceKeys(room, showStoredKey));
    } catch (error) {
      if (!isUnconfirmed(error)) throw error;
      const advice = "You are still the owner, but the other links may have stopped working. Replace them again.";
      showMessage("The new links did not arrive", `${formatError(error)} ${advice}`, [{ label: "Close" }]);
      return;
    }
    pondView.connection.open();
  }

  async function deleteRoom() {
    await api.deleteRoom(room);
    keyStore.removeKey(room);
    sessionStore.write("notice", "The pond was deleted.");
    location.replace(buildUrl("rooms/"));
  }

  const confirmReplacement = () =>
    showConfirmDialog(REPLACE_CONFIRMATION, () => runWithErrorDialog("The links were not replaced", replaceLinks));
  addClickHandler("replace-links", confirmReplacement);
  addClickHandler("delete", () =>
    showConfirmDialog(DELETE_CONFIRMATION, () =>
      runWithErrorDialog("The pond was not deleted", () => runDisconnected(deleteRoom)),
    ),
  );
  return { confirmReplacement };
}

/** @param {RoomPermissions} permissions */
function initPolicyForm(permissions) {
  const form = getElement("rules", HTMLFormElement);
  const visibility = getRadioGroup(form, "visibility");
  const guestsPlay = getElement("guests-play", HTMLInputElement);
  const locked = getElement("locked", HTMLInputElement);
  /** Serializes requests, because the server accepts one change at a time. */
  let requestQueue = Promise.resolve();
  let pendingRequestCount = 0;

  /** @param {AccessPolicy | undefined} policy */
  function showPolicy(policy) {
    if (!policy || pendingRequestCount > 0) return;
    visibility.value = policy.visibility;
    guestsPlay.checked = policy.guests === "play";
    guestsPlay.disabled = policy.visibility === "private";
    locked.checked = policy.locked;
    getElement("visibility-note", HTMLElement).textContent = VISIBILITY_NOTES[policy.visibility];
  }

  permissions.addEventListener("change", () => showPolicy(permissions.you));
  form.addEventListener("change", () => {
    const guests = guestsPlay.checked ? "play" : "view";
    const requestedPolicy = /** @type {AccessPolicy} */ ({
      visibility: visibility.value,
      guests,
      locked: locked.checked,
    });
    pendingRequestCount++;
    requestQueue = requestQueue.then(async () => {
      /** @type {AccessPolicy | undefined} */
      let policy = permissions.you;
      await runWithErrorDialog(
        "The change was not saved",
        async () => (policy = await api.setAccessPolicy(permissions.room, requestedPolicy)),
      );
      pendingRequestCount--;
      showPolicy(policy);
    });
  });
}

/**
 * Returns an HTML file that links to `url`.
 * @param {string} url
 */
function createShortcutFile(url) {
  const link = createElement("a", { href: url }, "Open the pond as its owner");
  return new Blob([`<!doctype html>\n<meta charset="utf-8">\n<title>pond</title>\n${link.outerHTML}\n`], {
    type: "text/html",
  });
}
