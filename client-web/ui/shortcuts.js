/** Clicks the element whose `aria-keyshortcuts` matches a key press, so shortcuts are defined only in the HTML. */
export function initShortcuts() {
  document.addEventListener("keydown", (event) => {
    if (event.defaultPrevented || event.altKey || document.querySelector("dialog[open]")) return;
    // Space activates a focused control instead.
    if (event.key === " " && document.activeElement?.matches("button, select, a")) return;

    const key = event.key === " " ? "Space" : event.key.toUpperCase();
    const modifiers = [event.ctrlKey && "Control", event.metaKey && "Meta"].filter(Boolean);
    if (modifiers.length > 0 && event.shiftKey) return;
    const control = document.querySelector(`[aria-keyshortcuts~="${CSS.escape([...modifiers, key].join("+"))}"]`);
    if (!(control instanceof HTMLElement)) return;
    event.preventDefault();
    if (!event.repeat || control.hasAttribute("data-repeats")) control.click();
  });
}
