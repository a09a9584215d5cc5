// A small sign over the game while the connection is what spoils it.

import { find, make, setText } from "../dom.js";

/** Verdicts in a row that it takes to show the sign or to put it away, so that it does not flicker. */
const STEADY_VERDICTS = 3;

export class Signal {
  #sign = make("p", { id: "signal", className: "stream-pill", role: "status", hidden: true });
  #contrary = 0;

  constructor() {
    find("#top-left").append(this.#sign);
  }

  /** @param {string | null} trouble */
  note(trouble) {
    if (trouble) setText(this.#sign, trouble);
    this.#contrary = this.#sign.hidden === (trouble === null) ? 0 : this.#contrary + 1;
    if (this.#contrary < STEADY_VERDICTS) return;
    this.#sign.hidden = trouble === null;
    this.#contrary = 0;
  }
}
