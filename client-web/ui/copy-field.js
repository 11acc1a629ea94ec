import { createButton, createElement } from "./dom.js";

const CONFIRMATION_MS = 2000;

/**
 * Creates a read-only text field with a Copy button.
 * @param {string} label
 * @param {string} [value]
 */
export function createCopyField(label, value = "") {
  const input = createElement("input", { type: "text", readonly: "", "aria-label": label, value });
  input.addEventListener("focus", () => input.select());
  const buttonLabel = createElement("span", { "aria-live": "polite" }, "Copy");
  const button = createButton({ class: "button", "aria-label": `Copy ${label.toLowerCase()}` }, copyText, buttonLabel);

  function copyText() {
    input.focus();
    input.select();
    // Unlike navigator.clipboard, this works on insecure origins and in iframes. On failure the text stays selected.
    if (!document.execCommand("copy")) return;
    button.focus();
    buttonLabel.textContent = "Copied";
    setTimeout(() => (buttonLabel.textContent = "Copy"), CONFIRMATION_MS);
  }
  return { element: createElement("div", { class: "copy-field" }, input, button), input, button };
}
