// A card over the game, which a toolbar button opens and closes.

import { find } from "./dom.js";

export class Panel {
  #card;
  #button;

  /** @param {string} id */
  constructor(id) {
    this.#card = find(`#${id}`);
    this.#button = find(`[aria-controls=${id}]`);
    this.#button.addEventListener("click", () => this.toggle());
    find(".close", this.#card).addEventListener("click", () => this.close());
  }

  get isOpen() {
    return !this.#card.hidden;
  }

  /** @param {boolean} [open] */
  toggle(open = !this.isOpen) {
    this.#card.hidden = !open;
    this.#button.ariaExpanded = String(open);
    if (!open) return;
    // Panels that would cover each other share a place, and take turns in it.
    for (const other of this.#card.parentElement?.querySelectorAll(".panel") ?? []) {
      if (other !== this.#card) find(".close", other).click();
    }
  }

  close() {
    this.toggle(false);
  }
}
