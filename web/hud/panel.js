// A card over the game, which a button or a key opens and closes.

import { find } from "../dom.js";
import { device } from "../input/device.js";
import { dropFocus, takesEveryKey } from "../input/focus.js";

/** As in layout.css: a window with no room for two panels side by side. */
const NARROW = matchMedia("(max-aspect-ratio: 6/5)");

function opensOneAtATime() {
  return NARROW.matches || device.kind === "touch";
}

export class Panel {
  /** @type {Panel[]} */
  static #all = [];

  onOpen = () => {};
  onClose = () => {};
  #button;
  /** Whether its button had the focus, which then goes back there. */
  #cameFromButton = false;

  /** @param {string} id */
  constructor(id) {
    this.card = find(`#${id}`);
    this.#button = /** @type {HTMLElement | null} */ (document.querySelector(`[aria-controls=${id}]`));
    this.#button?.addEventListener("click", () => this.toggle());
    find(".close", this.card).addEventListener("click", () => this.close());
    Panel.#all.push(this);
    // One that starts open would cover the middle.
    if (opensOneAtATime()) this.close();
  }

  static closeAll() {
    for (const panel of Panel.#all) panel.close();
  }

  /** Straight back to the game, wherever the focus is. */
  static dismissAll() {
    Panel.closeAll();
    dropFocus();
  }

  get isOpen() {
    return !this.card.hidden;
  }

  /** @param {boolean} [open] */
  toggle(open = !this.isOpen) {
    if (open === this.isOpen) return;
    if (!open && this.#cameFromButton && this.card.contains(document.activeElement)) this.#button?.focus();
    this.card.hidden = !open;
    if (this.#button) this.#button.ariaExpanded = String(open);
    if (!open) return this.onClose();

    this.#cameFromButton = document.activeElement === this.#button;
    // Panels that would cover each other share a place, and take turns in it.
    for (const other of Panel.#all) {
      const isInTheWay = opensOneAtATime() || other.card.parentElement === this.card.parentElement;
      if (other !== this && isInTheWay) other.close();
    }
    this.onOpen();
    // The others are for a glance, so Tab goes on targeting beside them.
    const wantsFocus = this.card.matches(".window") || this.#cameFromButton || device.kind === "gamepad";
    if (wantsFocus && !takesEveryKey(document.activeElement)) this.card.focus();
  }

  close() {
    this.toggle(false);
  }
}
