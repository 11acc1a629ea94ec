import { createButton, createElement, createIcon } from "./dom.js";

/**
 * Adds a close button to `dialog`, and closes it on a backdrop click. Returns `dialog`.
 * @param {HTMLDialogElement} dialog
 */
export function makeClosable(dialog) {
  const close = () => dialog.close();
  dialog
    .querySelector("h2")
    ?.after(createButton({ class: "close", "aria-label": "Close" }, close, createIcon("close")));
  // Use the pointerdown position, because a text selection may end outside the dialog.
  let pressedOutside = false;
  dialog.addEventListener("pointerdown", ({ target, clientX: x, clientY: y }) => {
    const { left, right, top, bottom } = dialog.getBoundingClientRect();
    pressedOutside = target === dialog && (x < left || x > right || y < top || y > bottom);
  });
  dialog.addEventListener("click", ({ target }) => pressedOutside && target === dialog && close());
  return dialog;
}

/**
 * Opens a modal dialog that is removed from the DOM when it closes.
 * @param {string} title
 * @param {(Node | string)[]} content
 */
export function showDialog(title, ...content) {
  const dialog = createElement(
    "dialog",
    { class: "glass", "aria-label": title },
    createElement("h2", {}, title),
    ...content,
  );
  dialog.addEventListener("close", () => dialog.remove());
  document.body.append(dialog);
  dialog.showModal();
  return dialog;
}

/**
 * Opens a dialog with one button per choice. Each button closes it, and the first has the focus.
 * @param {string} title
 * @param {string} text
 * @param {{label: string, style?: string, action?: () => unknown}[]} choices
 */
export function showMessage(title, text, choices) {
  const buttons = choices.map(({ label, style = "", action }) => {
    const onChoice = () => {
      dialog.close();
      action?.();
    };
    return createButton({ class: `button ${style}` }, onChoice, label);
  });
  const dialog = showDialog(
    title,
    createElement("p", { class: "note" }, text),
    createElement("div", { class: "actions" }, ...buttons),
  );
  return dialog;
}

/**
 * Asks for confirmation before the irreversible `action`.
 * @param {{title: string, text: string, label: string}} confirmation
 * @param {() => unknown} action
 */
export function showConfirmDialog({ title, text, label }, action) {
  showMessage(title, text, [{ label: "Cancel" }, { label, style: "danger", action }]);
}

/**
 * Runs `action`, and shows its error in a dialog if it rejects.
 * @param {string} title the title of the error dialog
 * @param {() => Promise<unknown>} action
 */
export async function runWithErrorDialog(title, action) {
  try {
    await action();
  } catch (error) {
    showMessage(title, formatError(error), [{ label: "Close" }]);
  }
}

/**
 * Returns the message of `error` as a sentence.
 * @param {unknown} error
 */
export const formatError = (error) => toSentenceCase(error instanceof Error ? error.message : String(error));

/**
 * Capitalizes `clause` and ends it with a period.
 * @param {string} clause a leading file name keeps its case
 */
export const toSentenceCase = (clause) =>
  clause.replace(/^[a-z](?=[a-z]*( |$))/, (first) => first.toUpperCase()) + (/[.?]$/.test(clause) ? "" : ".");
