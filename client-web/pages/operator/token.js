import { sessionStore } from "../../app-context.js";
import { makeClosable, showDialog } from "../../ui/dialogs.js";
import { createElement } from "../../ui/dom.js";

/** Returns the operator token from session storage. A `#token=` in the URL is first moved there. */
export function loadToken() {
  const urlToken = /^#token=(.+)/.exec(location.hash)?.[1];
  if (urlToken) {
    sessionStore.write("token", urlToken);
    history.replaceState(null, "", location.pathname);
  }
  return /** @type {string | undefined} */ (sessionStore.read("token"));
}

/**
 * Shows a dialog that stores the entered token.
 * @param {string} reason the server's error message
 * @param {{isCancelable: boolean}} options
 * @returns {Promise<boolean>} whether a token was entered
 */
export function promptForToken(reason, { isCancelable }) {
  // An HTTP header value must be printable ASCII.
  const input = createElement("input", { type: "password", required: "", pattern: " *[!-~]+ *", autocomplete: "off" });
  const field = createElement("label", { class: "field" }, createElement("span", {}, "Token"), input);
  const form = createElement(
    "form",
    { class: "stack" },
    field,
    createElement("button", { class: "button primary" }, "Continue"),
  );
  const dialog = showDialog("The operator's token", createElement("p", { class: "note" }, reason), form);
  if (isCancelable) makeClosable(dialog);
  else dialog.addEventListener("cancel", (event) => event.preventDefault());

  form.addEventListener("submit", (event) => {
    event.preventDefault();
    sessionStore.write("token", input.value.trim());
    dialog.close("given");
  });
  return new Promise((resolve) => dialog.addEventListener("close", () => resolve(dialog.returnValue === "given")));
}
