// A small indicator over the game while the connection is poor.

import { find, make, setText } from "../dom.js";

/** Samples in a row that it takes to show or hide the indicator, so that it does not flicker. */
const DEBOUNCE_SAMPLES = 3;

export class ConnectionIndicator {
  #element = make("p", { id: "signal", className: "stream-pill", role: "status", hidden: true });
  #disagreeing = 0;

  constructor() {
    find("#top-left").append(this.#element);
  }

  /** @param {string | null} problem */
  update(problem) {
    if (problem) setText(this.#element, problem);
    this.#disagreeing = this.#element.hidden === (problem === null) ? 0 : this.#disagreeing + 1;
    if (this.#disagreeing < DEBOUNCE_SAMPLES) return;
    this.#element.hidden = problem === null;
    this.#disagreeing = 0;
  }
}
