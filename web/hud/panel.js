// A card over the game, which a button or a key opens and closes.

import { find } from "../dom.js";
import { takesEveryKey } from "../input/keyboard.js";

/** As in layout.css: a window with no room for two panels side by side. */
const NARROW = matchMedia("(max-aspect-ratio: 6/5)");

export class Panel {
  /** @type {Panel[]} */
  static #all = [];

  onOpen = () => {};
  onClose = () => {};
  #button;

  /** @param {string} id */
  constructor(id) {
    this.card = find(`#${id}`);
    this.#button = document.querySelector(`[aria-controls=${id}]`);
    this.#button?.addEventListener("click", () => this.toggle());
    find(".close", this.card).addEventListener("click", () => this.close());
    Panel.#all.push(this);
    // One that starts open would cover the middle.
    if (NARROW.matches) this.close();
  }

  static closeAll() {
    for (const panel of Panel.#all) panel.close();
  }

  get isOpen() {
    return !this.card.hidden;
  }

  /** @param {boolean} [open] */
  toggle(open = !this.isOpen) {
    if (open === this.isOpen) return;
    this.card.hidden = !open;
    if (this.#button) this.#button.ariaExpanded = String(open);
    if (!open) return this.onClose();
    // Panels that would cover each other share a place, and take turns in it.
    for (const other of Panel.#all) {
      if (other !== this && (NARROW.matches || other.card.parentElement === this.card.parentElement)) other.close();
    }
    this.onOpen();
    // Only a panel with a `tabindex` takes it, so that Tab goes on targeting beside the others.
    if (this.card.hasAttribute("tabindex") && !takesEveryKey(document.activeElement)) this.card.focus();
  }

  close() {
    this.toggle(false);
  }
}
