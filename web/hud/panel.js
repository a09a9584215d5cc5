// A card over the game, which a button or a key opens and closes.

import { find } from "../dom.js";
import { device } from "../input/device.js";
import { capturesTyping, dropFocus } from "../input/focus.js";
import { CLOSED, guardLayoutShift } from "./layout-shift.js";

/** A window with no room for two panels and the feed side by side. */
const SMALL = matchMedia("(max-aspect-ratio: 6/5), (max-width: 620px), (max-height: 340px)");

/** Whether panels open one at a time, as compact.css lays them out. */
export function isCompact() {
  return SMALL.matches || device.kind === "touch";
}

export class Panel {
  /** @type {Panel[]} In the order in which they were last opened. */
  static #all = [];

  onOpen = () => {};
  onClose = () => {};
  /** @type {(() => void) | null} While this is set, a conflicting panel stays closed, and this is called instead. */
  onBlocking = null;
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
  }

  static closeAll() {
    for (const panel of Panel.#all) panel.close();
  }

  /** Straight back to the game, wherever the focus is. */
  static dismissAll() {
    Panel.closeAll();
    dropFocus();
  }

  /** Lays the HUD out for the window and the device, and closes what no longer fits. */
  static fitWindow() {
    find("#hud").classList.toggle("compact", isCompact());
    const open = Panel.#all.filter(({ isOpen }) => isOpen);
    const kept = open.find(({ onBlocking }) => onBlocking) ?? open.at(-1);
    for (const conflict of kept ? kept.#conflicts() : []) conflict.close();
  }

  get isOpen() {
    return !this.card.hidden;
  }

  /** @param {boolean} [open] */
  toggle(open = !this.isOpen) {
    if (open === this.isOpen) return;
    const blocker = open && this.#conflicts().find(({ onBlocking }) => onBlocking);
    if (blocker) return blocker.onBlocking?.();
    if (open) guardLayoutShift(() => this.#open());
    else this.#close();
  }

  close() {
    this.toggle(false);
  }

  #open() {
    this.#cameFromButton = document.activeElement === this.#button;
    this.#show(true);
    for (const conflict of this.#conflicts()) conflict.close();
    Panel.#all = [...Panel.#all.filter((other) => other !== this), this];
    this.onOpen();
    // The others are for a glance, so Tab goes on targeting beside them.
    const wantsFocus = this.card.matches(".window") || this.#cameFromButton || device.kind === "gamepad";
    if (wantsFocus && !capturesTyping(document.activeElement)) this.card.focus();
  }

  #close() {
    if (this.#cameFromButton && this.card.contains(document.activeElement)) this.#button?.focus();
    this.#show(false);
    this.card.dispatchEvent(new Event(CLOSED, { bubbles: true }));
    this.onClose();
  }

  /** @param {boolean} open */
  #show(open) {
    this.card.hidden = !open;
    if (this.#button) this.#button.ariaExpanded = String(open);
    find("#hud").classList.toggle("has-panel", Panel.#all.some(({ isOpen }) => isOpen));
  }

  /** The open panels that it would cover. Those that share a dock take turns, and the middle one needs them all. */
  #conflicts() {
    return Panel.#all.filter((other) => {
      const needsAll = [this, other].some(({ card }) => card.closest(".middle"));
      const collides = isCompact() || needsAll || other.card.parentElement === this.card.parentElement;
      return other !== this && other.isOpen && collides;
    });
  }
}

Panel.fitWindow();
for (const source of [SMALL, device]) source.addEventListener("change", Panel.fitWindow);
