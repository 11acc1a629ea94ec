import { buildAssetUrl } from "../asset-url.js";

/**
 * Returns the element with `id`. Throws unless it is an instance of `type`.
 * @template {Element} T
 * @param {string} id
 * @param {new () => T} type
 * @returns {T}
 */
export function getElement(id, type) {
  const element = document.getElementById(id);
  if (element instanceof type) return element;
  throw new Error(`the page has no ${type.name} with id "${id}"`);
}

/**
 * Creates an HTML element. String children become text nodes, so untrusted input is safe.
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Record<string, string>} [attributes]
 * @param {(Node | string)[]} children
 */
export function createElement(tag, attributes = {}, ...children) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children);
  return element;
}

/**
 * Creates an SVG element.
 * @param {string} tag
 * @param {Record<string, string | number>} attributes
 */
export function createSvgElement(tag, attributes) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, String(value));
  return element;
}

/**
 * Creates a decorative icon.
 * @param {string} name a symbol of icons.svg
 */
export function createIcon(name) {
  const svg = createSvgElement("svg", { "aria-hidden": "true" });
  svg.append(createSvgElement("use", { href: buildAssetUrl(`icons.svg#${name}`) }));
  return svg;
}

/**
 * Creates a button that calls `action` on a click.
 * @param {Record<string, string>} attributes
 * @param {() => unknown} action
 * @param {(Node | string)[]} children
 */
export function createButton(attributes, action, ...children) {
  const button = createElement("button", { type: "button", ...attributes }, ...children);
  button.addEventListener("click", action);
  return button;
}

/**
 * Calls `action` on each click of the element with `id`.
 * @param {string} id
 * @param {() => unknown} action
 */
export const addClickHandler = (id, action) => getElement(id, HTMLElement).addEventListener("click", action);

/**
 * Sets the text only if it differs, because a screen reader would announce it again.
 * @param {Element} element
 * @param {string} text
 */
export function setText(element, text) {
  if (element.textContent !== text) element.textContent = text;
}

/**
 * Sets the value of `field`, unless it has the focus.
 * @param {HTMLInputElement | HTMLSelectElement} field
 * @param {string | number} value
 */
export function setValue(field, value) {
  if (field !== document.activeElement) field.value = String(value);
}

/**
 * Returns the radio buttons of `form` that have `name`.
 * @param {HTMLFormElement} form
 * @param {string} name
 */
export const getRadioGroup = (form, name) => /** @type {RadioNodeList} */ (form.elements.namedItem(name));

/** The user's reduced-motion preference. */
export const reducedMotion = matchMedia("(prefers-reduced-motion: reduce)");
