import { getElement } from "./dom.js";

/**
 * Makes a button open and close the element that its `aria-controls` names. Escape closes it too.
 * @param {string} id the button's ID
 * @param {{autoClose: boolean}} options with `autoClose`, the panel closes on any click and when it loses the focus
 */
export function initPanel(id, { autoClose }) {
  const button = getElement(id, HTMLButtonElement);
  const panel = getElement(button.getAttribute("aria-controls") ?? "", HTMLElement);

  /** @param {boolean} open */
  function setOpen(open) {
    if (!open && panel.contains(document.activeElement)) button.focus();
    panel.hidden = !open;
    button.setAttribute("aria-expanded", String(open));
  }

  button.addEventListener("click", () => setOpen(Boolean(panel.hidden)));
  document.addEventListener("keydown", ({ key }) => key === "Escape" && setOpen(false));
  if (!autoClose) return;

  panel.addEventListener("click", () => setOpen(false), { capture: true });
  /** @param {Event} event */
  function closeIfOutside(event) {
    if (!event.composedPath().some((target) => target === button || target === panel)) setOpen(false);
  }
  document.addEventListener("pointerdown", closeIfOutside);
  document.addEventListener("focusin", closeIfOutside);
}
