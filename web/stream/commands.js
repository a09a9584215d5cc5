// Commands must happen exactly once, even across a reconnection. Each has an id, and is kept
// until the world confirms it.

/** @import { Command } from "../generated/channel.js" */
/** @import { SendMessage } from "./messages.js" */

/** Past this the world is not answering, and further commands are refused. */
const MAX_WAITING = 16;
/** A node drops a message of over 4096 bytes, and every later command would wait for it for ever. */
const MAX_COMMAND_BYTES = 4000;

export class Commands {
  #send;
  /** @type {string | null} */
  #session = null;
  /** @type {{id: number | null, command: Command}[]} Oldest first. */
  #waiting = [];
  #lastId = 0;
  /** Whether this connection has said what is confirmed. No id can be chosen until it has. */
  #inStep = false;

  /** @param {SendMessage} send */
  constructor(send) {
    this.#send = send;
  }

  /** @param {string} session The session that a new connection belongs to. */
  attach(session) {
    if (session !== this.#session) this.#waiting = [];
    this.#session = session;
    this.resume();
  }

  get areAllConfirmed() {
    return this.#waiting.length === 0;
  }

  /** Sends what is unconfirmed again, once the next HUD comes. The last world may have missed it. */
  resume() {
    this.#inStep = false;
  }

  /**
   * @param {Command} command
   * @returns Whether it was taken.
   */
  issue(command) {
    const bytes = new TextEncoder().encode(JSON.stringify(command)).length;
    if (this.#waiting.length >= MAX_WAITING || bytes > MAX_COMMAND_BYTES) return false;
    const entry = { id: null, command };
    this.#waiting.push(entry);
    if (this.#inStep) this.#transmit(entry);
    return true;
  }

  /** @param {number} confirmed */
  confirm(confirmed) {
    this.#waiting = this.#waiting.filter(({ id }) => id === null || id > confirmed);
    this.#lastId = Math.max(confirmed, ...this.#waiting.map(({ id }) => id ?? 0));
    if (this.#inStep) return;
    this.#inStep = true;
    for (const entry of this.#waiting) this.#transmit(entry);
  }

  /** @param {{id: number | null, command: Command}} entry */
  #transmit(entry) {
    entry.id ??= ++this.#lastId;
    this.#send({ type: "command", id: entry.id, command: entry.command });
  }
}
