// Shows the world's reply to a command beside the control that issued it.

import { find } from "../dom.js";
import { CLOSED } from "./layout-shift.js";
import { placeNextTo } from "./positioning.js";

/** @import { ChatMessage, Command } from "../generated/channel.js" */

/**
 * @typedef {object} CommandSource
 * @property {Element} container
 * @property {string} name Its control's, which may be drawn anew before the answer comes.
 * @property {boolean} isSocial Whether it is answered in the chat, some time after the world has taken it.
 * @property {number | null} confirmedAt
 */

const SHOWN_MS = 6000;
/** A system message that comes later than this is about something else. */
const SOCIAL_REPLY_TIMEOUT_MS = 10_000;

export class CommandFeedback {
  #bubble = find("#feedback");
  #timer = 0;
  /** @type {Event | null} */
  #gesture = null;
  /** @type {CommandSource | null} */
  #source = null;

  constructor() {
    for (const type of ["click", "submit", "input"]) {
      addEventListener(type, (event) => (this.#gesture = event), { capture: true });
    }
    for (const type of ["pointerdown", "keydown", "wheel", "resize", CLOSED]) {
      addEventListener(type, () => this.#hide(), { capture: true, passive: true });
    }
  }

  /** @param {Command} command One that is being issued. */
  expect(command) {
    const gesture = this.#gesture?.eventPhase === Event.NONE ? null : this.#gesture;
    const target = gesture?.target instanceof Element ? gesture.target : null;
    const control = target instanceof HTMLFormElement ? target.querySelector("input") : target?.closest("[name]");
    const container = control?.closest(".dock .panel, #target");
    const name = control?.getAttribute("name");
    const isSocial = typeof command === "object" && "company" in command;
    this.#source = container && name ? { container, name, isSocial, confirmedAt: null } : null;
    this.#hide();
  }

  /** The world has carried out every command. A refusal can only follow the first such confirmation. */
  confirm() {
    const source = this.#source;
    if (source?.confirmedAt === null) source.confirmedAt = performance.now();
    else if (!source?.isSocial) this.#source = null;
  }

  /**
   * @param {string} text
   * @returns Whether it was a reply to a command, and is shown.
   */
  handleNotice(text) {
    return this.#source?.confirmedAt !== null && this.#show(text);
  }

  /** @param {ChatMessage} message */
  handleChat({ channel, text }) {
    const source = this.#source;
    if (channel !== "system" || !source?.isSocial) return;
    if (source.confirmedAt === null || performance.now() - source.confirmedAt < SOCIAL_REPLY_TIMEOUT_MS) this.#show(text);
  }

  /** @param {string} text */
  #show(text) {
    const control = this.#source?.container.querySelector(`[name="${CSS.escape(this.#source.name)}"]`);
    this.#source = null;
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
