import { api } from "../app-context.js";
import { createCopyField } from "./copy-field.js";
import { makeClosable, showDialog } from "./dialogs.js";
import { createElement } from "./dom.js";
import { createLoopbackWarning } from "./loopback-warning.js";

/** @typedef {{label: string, url: string, note: string}} Link */

/**
 * Opens a dialog that shows the selected one of `links` with its QR code.
 * @param {string} title
 * @param {Link[]} links the first is selected initially
 * @param {Node[]} extraNodes appended below the links
 */
export function showShareDialog(title, links, ...extraNodes) {
  const qrImage = createElement("img", { alt: "QR code of the link" });
  const note = createElement("p", { class: "note" });
  const field = createCopyField("Link");

  /** @param {Link} link */
  async function selectLink(link) {
    field.input.value = link.url;
    note.textContent = link.note;
    clearQrImage();
    const svg = await api.createQrCode(link.url).catch(() => undefined);
    if (svg && field.input.value === link.url) qrImage.src = URL.createObjectURL(svg);
  }
  function clearQrImage() {
    URL.revokeObjectURL(qrImage.src);
    qrImage.removeAttribute("src");
  }

  const choices = createElement("div", { class: "segments", role: "radiogroup", "aria-label": "Kind of link" });
  choices.hidden = links.length === 1;
  for (const link of links) {
    const radio = createElement("input", { type: "radio", name: "link" });
    radio.checked = link === links[0];
    radio.addEventListener("change", () => selectLink(link));
    choices.append(createElement("label", {}, radio, link.label));
  }

  const linkColumn = createElement("div", { class: "stack" }, choices, note, field.element, ...createLoopbackWarning());
  const content = createElement(
    "div",
    { class: "sharing" },
    createElement("div", { class: "qr" }, qrImage),
    linkColumn,
  );
  const dialog = makeClosable(showDialog(title, content, ...extraNodes));
  dialog.classList.add("wide");
  dialog.addEventListener("close", clearQrImage);
  field.element.querySelector("button")?.focus();
  selectLink(links[0]);
}
