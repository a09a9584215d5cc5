// A keyboard on the screen, for names, passwords and chat. The focus stays in the field, as it
// would with a real one.

import { make } from "../dom.js";
import { isCountField } from "../input/count.js";
import { padCaps } from "./layout.js";

/** @import { Button } from "./layout.js" */

/** Between them they hold every printable ASCII character. */
const LETTERS = [
  ["1234567890", "qwertyuiop", "asdfghjkl'", "zxcvbnm,./"],
  ["1234567890", "QWERTYUIOP", 'ASDFGHJKL"', "ZXCVBNM-!?"],
  ["!@#$%^&*()", "-_=+[]{}\\|", ";:<>`~¿¡ßç", "éèêàáäöüñå"],
];
const DIGITS = [["12345", "67890"]];

/** @type {[Button, string][]} */
const PROMPTS = [
  ["A", "Type"],
  ["X", "Erase"],
  ["Y", "Space"],
  ["RB", "Capitals, signs"],
  ["menu", "Enter"],
  ["B", "Done"],
];

/**
 * @param {Element | null} control
 * @returns {control is HTMLInputElement & {type: "text" | "password"}}
 */
export function takesText(control) {
  return control instanceof HTMLInputElement && !control.readOnly && /^(text|password)$/.test(control.type);
}

export class Keypad {
  #card = make("div", { id: "keypad", className: "panel", ariaHidden: "true" });
  #pages = LETTERS;
  #page = 0;
  #row = 0;
  #column = 0;

  get isOpen() {
    return this.#card.isConnected;
  }

  /** @param {HTMLInputElement} field */
  open(field) {
    this.#pages = isCountField(field) ? DIGITS : LETTERS;
    this.#page = this.#row = this.#column = 0;
    // Nothing outside a modal dialog can lie over it.
    (field.closest("dialog") ?? document.body).append(this.#card);
    this.#draw(field);
  }

  close() {
    this.#card.remove();
  }

  /** @param {Button} button */
  press(button) {
    // Looked up each time, since a panel that is redrawn passes the focus to a new field.
    const field = document.activeElement;
    if (!takesText(field)) return;
    const rows = this.#rows;
    const row = rows[this.#row] ?? "";

    if (button === "A") write(field, field.value + row.charAt(this.#column));
    if (button === "X") write(field, [...field.value].slice(0, -1).join(""));
    if (button === "Y" && this.#pages === LETTERS) write(field, `${field.value} `);
    this.#page = cycle(this.#page, button, ["LB", "RB"], this.#pages.length);
    this.#row = cycle(this.#row, button, ["up", "down"], rows.length);
    this.#column = cycle(this.#column, button, ["left", "right"], row.length);
    this.#draw(takesText(document.activeElement) ? document.activeElement : field);

    if (button === "B" || button === "menu") this.close();
    if (button === "menu") field.form?.requestSubmit();
  }

  get #rows() {
    return this.#pages[this.#page] ?? [];
  }

  /** @param {HTMLInputElement} field */
  #draw(field) {
    /** @type {(cap: string, isChosen: boolean) => HTMLElement} */
    const key = (cap, isChosen) => make("span", isChosen ? "chosen" : "", cap);
    const rows = this.#rows.map((caps, row) =>
      make("div", "row", ...[...caps].map((cap, column) => key(cap, row === this.#row && column === this.#column))),
    );
    const prompts = PROMPTS.filter(([button]) => this.#pages === LETTERS || (button !== "Y" && button !== "RB"));
    const legend = prompts.map(([button, effect]) => make("li", {}, make("kbd", {}, padCaps.of(button)), effect));
    this.#card.replaceChildren(
      make("small", {}, field.ariaLabel ?? field.labels?.[0]?.textContent),
      make("p", "typed", make("bdi", {}, field.type === "password" ? "•".repeat(field.value.length) : field.value)),
      ...rows,
      make("ul", "prompts", ...legend),
    );
  }
}

/**
 * @param {HTMLInputElement} field
 * @param {string} value
 */
function write(field, value) {
  if (field.maxLength >= 0 && value.length > field.maxLength) return;
  field.value = value;
  field.dispatchEvent(new Event("input", { bubbles: true }));
}

/**
 * The previous or next index, wrapping around, if `button` is one of the pair.
 * @param {number} index
 * @param {Button} button
 * @param {[back: Button, on: Button]} pair
 * @param {number} count
 */
function cycle(index, button, [back, on], count) {
  return (index + Number(button === on) - Number(button === back) + count) % count;
}
