// A part of the page that is drawn anew from values.

import { compact } from "./dom.js";
import { deferRedraw, guardLayoutShift } from "./hud/layout-shift.js";

/** @import { Child } from "./dom.js" */

/** The "input" event of a field that was drawn anew, and that nobody has touched. */
export class Redrawn extends Event {}

export class View {
  #container;
  #signature = "";

  /** @param {HTMLElement} container */
  constructor(container) {
    this.#container = container;
  }

  /**
   * Draws only when `values` have changed, and never so that something moves under a press. The focus,
   * the caret and whatever was typed pass to the new controls of the same `name`.
   * @param {unknown} values All that `draw` depends on.
   * @param {() => Child[]} draw It may be called again later, and must make new elements each time.
   */
  show(values, draw) {
    const signature = JSON.stringify(values);
    if (signature === this.#signature) return;
    this.#signature = signature;
    this.#redraw(draw);
  }

  /** @param {() => Child[]} draw */
  #redraw(draw) {
    const children = compact(draw());
    if (deferRedraw(this.#container, children, () => this.#redraw(draw))) return;
    // Measuring the page is too dear for what changes several times a second, and has no buttons.
    const hasButtons = [this.#container, ...children].some((each) => each instanceof Element && each.querySelector("button"));
    if (hasButtons) guardLayoutShift(() => this.#replace(children));
    else this.#replace(children);
  }

  /** @param {(Node | string)[]} children */
  #replace(children) {
    const focused = this.#container.contains(document.activeElement) ? document.activeElement : null;
    const edited = this.#fields().filter(({ value, defaultValue }) => value !== defaultValue);
    const typed = new Map(edited.map(({ name, value }) => [name, value]));
    const scrolled = this.#scrollers().map(({ scrollTop }) => scrollTop);
    this.#container.replaceChildren(...children);

    for (const field of this.#fields()) {
      field.value = typed.get(field.name) ?? field.value;
      field.dispatchEvent(new Redrawn("input"));
    }
    this.#scrollers().forEach((scroller, index) => (scroller.scrollTop = scrolled[index] ?? 0));
    if (focused) this.#passFocus(focused);
  }

  /** @param {Element} from */
  #passFocus(from) {
    const replacement = this.#container.querySelector(`[name="${CSS.escape(from.getAttribute("name") ?? "")}"]:enabled`);
    const next = replacement ?? this.#container.closest("[tabindex]");
    if (next instanceof HTMLElement) next.focus({ preventScroll: true });
    if (from instanceof HTMLInputElement && replacement instanceof HTMLInputElement && replacement.type === "text") {
      replacement.setSelectionRange(from.selectionStart, from.selectionEnd, from.selectionDirection ?? "none");
    }
  }

  #fields() {
    return [...this.#container.querySelectorAll("input")].filter(({ type }) => type === "text");
  }

  #scrollers() {
    return [...this.#container.querySelectorAll(".scrolls")];
  }
}
