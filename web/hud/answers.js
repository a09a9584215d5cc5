// Shows the answer to a command beside the control that gave it.

import { find } from "../dom.js";
import { placeNextTo } from "./beside.js";
import { CLOSED } from "./steady.js";

/** @import { ChatMessage, Command } from "../generated/channel.js" */

/**
 * @typedef {object} Cause
 * @property {Element} holder
 * @property {string} name Its control's, which may be drawn anew before the answer comes.
 * @property {boolean} isSocial Whether it is answered in the chat, some time after the world has taken it.
 * @property {number | null} confirmedAt
 */

const SHOWN_MS = 6000;
/** A line of the game's that comes later than this is about something else. */
const SOCIAL_ANSWER_MS = 10_000;

export class Answers {
  #bubble = find("#answer");
  #timer = 0;
  /** @type {Event | null} */
  #gesture = null;
  /** @type {Cause | null} */
  #cause = null;

  constructor() {
    for (const type of ["click", "submit", "input"]) {
      addEventListener(type, (event) => (this.#gesture = event), { capture: true });
    }
    for (const type of ["pointerdown", "keydown", "wheel", "resize", CLOSED]) {
      addEventListener(type, () => this.#hide(), { capture: true, passive: true });
    }
  }

  /** @param {Command} command One that is being given. */
  expect(command) {
    const gesture = this.#gesture?.eventPhase === Event.NONE ? null : this.#gesture;
    const target = gesture?.target instanceof Element ? gesture.target : null;
    const control = target instanceof HTMLFormElement ? target.querySelector("input") : target?.closest("[name]");
    const holder = control?.closest(".dock .panel, #target");
    const name = control?.getAttribute("name");
    const isSocial = typeof command === "object" && "company" in command;
    this.#cause = holder && name ? { holder, name, isSocial, confirmedAt: null } : null;
    this.#hide();
  }

  /** The world has carried out every command. A refusal follows the first such news, and no later one. */
  confirm() {
    const cause = this.#cause;
    if (cause?.confirmedAt === null) cause.confirmedAt = performance.now();
    else if (!cause?.isSocial) this.#cause = null;
  }

  /**
   * @param {string} text
   * @returns Whether it was an answer, and is shown.
   */
  hearNotice(text) {
    return this.#cause?.confirmedAt !== null && this.#answer(text);
  }

  /** @param {ChatMessage} line */
  hearLine({ channel, text }) {
    const cause = this.#cause;
    if (channel !== "system" || !cause?.isSocial) return;
    if (cause.confirmedAt === null || performance.now() - cause.confirmedAt < SOCIAL_ANSWER_MS) this.#answer(text);
  }

  /** @param {string} text */
  #answer(text) {
    const control = this.#cause?.holder.querySelector(`[name="${CSS.escape(this.#cause.name)}"]`);
    this.#cause = null;
    if (!control || control.getClientRects().length === 0) return false;
    this.#bubble.textContent = text;
    placeNextTo(this.#bubble, control);
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => this.#hide(), SHOWN_MS);
    return true;
  }

  #hide() {
    if (this.#bubble.hasChildNodes()) this.#bubble.replaceChildren();
  }
}
