// Lines that show for a moment.

import { find } from "../dom.js";

const TICK_MS = 250;
/** A slow reader's pace. */
const MS_PER_CHARACTER = 100;

export class Feed {
  #list;
  #maxLines;
  #durationMs;

  /**
   * @param {string} selector
   * @param {number} maxLines Past this the oldest goes early.
   * @param {number} durationMs A long line lasts longer.
   */
  constructor(selector, maxLines, durationMs) {
    this.#list = find(selector);
    this.#maxLines = maxLines;
    this.#durationMs = durationMs;
  }

  /** @param {HTMLElement} line */
  add(line) {
    this.#list.append(line);
    for (const old of [...this.#list.children].slice(0, -this.#maxLines)) old.remove();
    let leftMs = Math.max(this.#durationMs, MS_PER_CHARACTER * (line.textContent?.length ?? 0));
    const timer = setInterval(() => {
      // A line may come before the first picture does, while the HUD is still out of sight.
      if (!document.hidden && !this.#list.closest("[inert]")) leftMs -= TICK_MS;
      if (leftMs <= 0) line.remove();
      if (!line.isConnected) clearInterval(timer);
    }, TICK_MS);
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
