// Whether the player is there. A hidden tab is not drawn for, and an idle player is warned before they are released.

import { button, find, make, setText } from "../dom.js";
import { Countdown } from "../time.js";

/** @import { SendMessage } from "./messages.js" */

const QUESTION = "Still there?";

export class Presence {
  #send;
  // A screen reader would otherwise read out every second.
  #text = make("p", { ariaLive: "off" });
  #warning = make(
    "div",
    { id: "idle", className: "request", role: "alert", hidden: true },
    make("h2", {}, QUESTION),
    this.#text,
    button("I am here", () => this.#answer(), { className: "primary" }),
  );
  #countdown = new Countdown((leftMs) => this.#show(Math.ceil(leftMs / 1000)));

  /** @param {SendMessage} send */
  constructor(send) {
    this.#send = send;
    find("#top").append(this.#warning);
    document.addEventListener("visibilitychange", () => send({ type: "hidden", hidden: document.hidden }));
  }

  /** A new connection takes the player to be present and looking. */
  report() {
    this.warn(null);
    this.#send({ type: "hidden", hidden: document.hidden });
  }

  /** @param {number | null} secondsLeft Null withdraws the warning. */
  warn(secondsLeft) {
    this.#countdown.set((secondsLeft ?? 0) * 1000);
  }

  #answer() {
    if (this.#send({ type: "present" })) this.warn(null);
  }

  /** @param {number} seconds */
  #show(seconds) {
    setText(this.#text, `You will leave the game in ${seconds} s.`);
    if (this.#warning.hidden === (seconds === 0)) return;
    this.#warning.hidden = seconds === 0;
    // The title is all that shows of a hidden tab.
    document.title = seconds > 0 ? `${QUESTION} ${document.title}` : document.title.replace(`${QUESTION} `, "");
  }
}
