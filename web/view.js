// A part of the page that is drawn anew from values.

import { present } from "./dom.js";

/** @import { Child } from "./dom.js" */

/** The "input" event of a field that was drawn anew, and that nobody has touched. */
export class Redrawn extends Event {}

export class View {
  #holder;
  #shown = "";

  /** @param {HTMLElement} holder */
  constructor(holder) {
    this.#holder = holder;
  }

  /**
   * Draws only when `values` have changed: a button that is replaced while it is pressed loses the
   * click. The focus, and whatever was typed, pass to the new controls of the same `name`.
   * @param {unknown} values All that `draw` depends on.
   * @param {() => Child[]} draw
   */
  show(values, draw) {
    const signature = JSON.stringify(values);
    if (signature === this.#shown) return;
    this.#shown = signature;

    const hadFocus = this.#holder.contains(document.activeElement);
    const focused = document.activeElement?.getAttribute("name");
    const edited = this.#fields().filter(({ value, defaultValue }) => value !== defaultValue);
    const typed = new Map(edited.map(({ name, value }) => [name, value]));
    this.#holder.replaceChildren(...present(draw()));

    for (const field of this.#fields()) {
      const value = typed.get(field.name) ?? field.value;
      // Only a change of value puts the caret at the end, where typing goes on.
      field.value = "";
      field.value = value;
      field.dispatchEvent(new Redrawn("input"));
    }
    if (!hadFocus) return;
    const heir = focused && this.#holder.querySelector(`[name="${CSS.escape(focused)}"]:enabled`);
    const next = heir || this.#holder.closest("[tabindex]");
    if (next instanceof HTMLElement) next.focus({ preventScroll: true });
  }

  #fields() {
    return [...this.#holder.querySelectorAll("input")];
  }
}
