// Jumping, where the zone allows it, and its button on a touch screen.

import { find } from "../dom.js";

/** @import { SendMessage, WelcomeMessage } from "../stream/messages.js" */
/** @import { Controls } from "./controls.js" */

export class Jump {
  #button = find("#jump");
  #controls;
  #send;
  #isAllowed = false;

  /**
   * @param {Controls} controls
   * @param {SendMessage} send
   */
  constructor(controls, send) {
    this.#controls = controls;
    this.#send = send;
    // A jump is timed, so it cannot wait for the finger to lift.
    this.#button.addEventListener("pointerdown", ({ button }) => button === 0 && this.press());
    // Only a click that no pointer made is left to act on: a key's or a screen reader's.
    this.#button.addEventListener("touchend", (event) => event.cancelable && event.preventDefault());
    this.#button.addEventListener("click", ({ detail }) => detail === 0 && this.press());
    this.#button.addEventListener("contextmenu", (event) => event.preventDefault());
  }

  /** @param {WelcomeMessage} welcome */
  welcome({ can_jump }) {
    this.#isAllowed = can_jump;
    this.#button.hidden = !can_jump;
  }

  press() {
    if (this.#isAllowed && !this.#controls.isOverhead) this.#send({ type: "jump" });
  }
}
