// The chat. Closed, it shows the latest lines and takes no clicks; open, it takes every key.

import { bidiIsolated, find, findAs, make } from "../dom.js";
import { toWellFormed } from "../format.js";
import { icon } from "../icons.js";
import { parseChatInput } from "./slash.js";

/** @import { ChatMessage } from "../generated/channel.js" */
/** @import { IssueCommand } from "../stream/messages.js" */

const MAX_LINES = 200;
const MAX_NAMES = 500;
/** A closed chat shows a line for this long. */
const VISIBLE_MS = 30_000;

const CHANNELS = { nearby: "Nearby", zone: "Zone", party: "Party", guild: "Guild", whisper: "Whisper" };

export class Chat {
  ownName = "";
  #box = find("#chat");
  #lines = find(".lines", this.#box);
  #form = findAs("form", HTMLFormElement, this.#box);
  #input = findAs("input", HTMLInputElement, this.#box);
  #issue;
  #target;
  /** @type {Set<string>} The oldest first. */
  #names = new Set();
  /** @type {string | null} */
  #whisperer = null;

  /**
   * @param {IssueCommand} issue
   * @param {() => string | null} target The player who is targeted.
   */
  constructor(issue, target) {
    this.#issue = issue;
    this.#target = target;
    this.#setOpen(false);
    find("button", this.#box).addEventListener("click", () => this.open());
    // The browser submits on Enter, but not on the Enter that ends an input method's composition.
    this.#form.addEventListener("submit", (event) => {
      event.preventDefault();
      this.#submit();
    });
    this.#box.addEventListener("keydown", (event) => {
      if (event.key === "Enter" && event.repeat) event.preventDefault();
      // Safari ends a composition before its last key, and marks that key only by this code.
      if (event.key === "Escape" && !event.isComposing && event.keyCode !== 229) this.#close();
    });
    // What was typed stays for the next time. An inert page, as while reconnecting, also takes the focus.
    this.#box.addEventListener("focusout", ({ relatedTarget }) => {
      const staysInside = relatedTarget instanceof Node && this.#box.contains(relatedTarget);
      if (!staysInside && document.hasFocus()) this.#setOpen(false);
    });
    // The name is fixed as soon as it is asked for, or a whisper that arrives meanwhile would take the reply.
    this.#input.addEventListener("input", () => {
      if (this.#input.value === "/r " && this.#whisperer) this.whisper(this.#whisperer);
    });
    this.#lines.addEventListener("click", ({ target: pressed }) => {
      if (pressed instanceof Element && pressed.matches(".author")) this.whisper(pressed.textContent ?? "");
    });
  }

  /** @param {string} [text] */
  open(text) {
    this.#setOpen(true);
    this.#input.value = text ?? this.#input.value;
    this.#input.focus();
  }

  /** @param {string} name */
  whisper(name) {
    this.open(`/w "${name}" `);
  }

  /** @param {string[]} names Of players, so that commands can tell where one ends. */
  rememberNames(names) {
    for (const name of names) {
      this.#names.delete(name);
      this.#names.add(name);
    }
    for (const name of [...this.#names].slice(0, -MAX_NAMES)) this.#names.delete(name);
  }

  /** @param {ChatMessage} line */
  receive(line) {
    this.rememberNames([line.from, line.to].filter((name) => name !== null));
    if (line.channel === "whisper" && line.from !== this.ownName) this.#whisperer = line.from;

    const { scrollTop, scrollHeight, clientHeight } = this.#lines;
    const isScrolledUp = !this.#form.hidden && scrollTop + clientHeight < scrollHeight - 4;
    const shown = this.#lines.appendChild(this.#draw(line));
    if (this.#lines.childElementCount > MAX_LINES) this.#lines.firstElementChild?.remove();
    if (!isScrolledUp) this.#lines.scrollTop = this.#lines.scrollHeight;
    setTimeout(() => shown.classList.add("old"), VISIBLE_MS);
  }

  /**
   * A player's line always begins with its channel and its author. The game's begins with an
   * icon, which nobody can type.
   * @param {ChatMessage} line
   */
  #draw({ channel, from, to, text }) {
    const body = make("bdi", "text", text);
    if (from === null || channel === "system" || channel === "announcement") {
      const isAnnouncement = channel === "announcement";
      const source = make("span", "visually-hidden", isAnnouncement ? "Announcement: " : "Game: ");
      return make("p", isAnnouncement ? channel : "system", icon(isAnnouncement ? "crown" : "rune"), source, body);
    }
    const author = make("bdi", "author", from);
    const recipient = to !== null && from === this.ownName ? [" to ", bidiIsolated(to)] : [];
    return make("p", channel, make("span", "channel", CHANNELS[channel]), " ", author, ...recipient, ": ", body);
  }

  #submit() {
    const line = toWellFormed(this.#input.value).trim();
    if (line === "") return this.#close();
    const parsed = parseChatInput(line, { names: [...this.#names], target: this.#target(), whisperer: this.#whisperer });
    if ("problem" in parsed) return this.#showSystemMessage(parsed.problem);
    if ("help" in parsed) {
      for (const text of parsed.help) this.#showSystemMessage(text);
      this.#input.value = "";
    } else if (this.#issue(parsed.command)) {
      this.#close();
    }
  }

  /** @param {string} text */
  #showSystemMessage(text) {
    this.receive({ channel: "system", from: null, to: null, text });
  }

  #close() {
    this.#input.value = "";
    this.#setOpen(false);
    for (const element of [this.#input, this.#lines]) element.blur();
  }

  /** @param {boolean} open */
  #setOpen(open) {
    this.#box.classList.toggle("open", open);
    this.#form.hidden = !open;
    this.#lines.tabIndex = open ? 0 : -1;
    this.#lines.scrollTop = this.#lines.scrollHeight;
  }
}
