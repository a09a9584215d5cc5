// Lines that show for a moment.

import { find } from "../dom.js";

export class Feed {
  #list;
  #most;
  #lastingMs;

  /**
   * @param {string} selector
   * @param {number} most Past this the oldest goes early.
   * @param {number} lastingMs
   */
  constructor(selector, most, lastingMs) {
    this.#list = find(selector);
    this.#most = most;
    this.#lastingMs = lastingMs;
  }

  /** @param {HTMLElement} line */
  add(line) {
    this.#list.append(line);
    for (const old of [...this.#list.children].slice(0, -this.#most)) old.remove();
    setTimeout(() => line.remove(), this.#lastingMs);
  }

  /**
   * A repeat replaces the older copy, so that a held key cannot flood the screen.
   * @param {HTMLElement} line
   */
  addOnce(line) {
    [...this.#list.children].find((other) => other.textContent === line.textContent)?.remove();
    this.add(line);
  }
}
