import { createElement } from "./dom.js";

/**
 * A table body that reuses its rows, so that an update preserves the focus and the selection.
 * @template Item
 */
export class TableBody {
  #body;
  #createRow;
  /** @type {{element: HTMLElement, show(item: Item): void}[]} */
  #rows = [];

  /**
   * @param {HTMLElement} body
   * @param {(index: number) => {cells: Node[], show(item: Item): void}} createRow
   */
  constructor(body, createRow) {
    this.#body = body;
    this.#createRow = createRow;
  }

  /** @param {Item[]} items */
  show(items) {
    for (const { element } of this.#rows.splice(items.length)) element.remove();
    while (this.#rows.length < items.length) {
      const { cells, show } = this.#createRow(this.#rows.length);
      const element = this.#body.appendChild(
        createElement("tr", {}, ...cells.map((cell) => createElement("td", {}, cell))),
      );
      this.#rows.push({ element, show });
    }
    items.forEach((item, index) => this.#rows[index].show(item));
  }
}
