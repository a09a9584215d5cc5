// Commands must happen exactly once, even across a reconnection. Each has an id, and is kept
// until the world confirms it.

/** @import { Command } from "../generated/channel.js" */
/** @import { SendMessage } from "./messages.js" */

/** Past this the world is not answering, and further commands are refused. */
const MAX_PENDING = 16;
/** A node drops a message of over 4096 bytes, and every later command would wait for it for ever. */
const MAX_COMMAND_BYTES = 4000;

export class Commands {
  #send;
  /** @type {string | null} */
  #session = null;
  /** @type {{id: number | null, command: Command}[]} Oldest first. */
  #pending = [];
  #lastId = 0;
  /** Whether this connection has said what is confirmed. No id can be chosen until it has. */
  #isSynced = false;

  /** @param {SendMessage} send */
  constructor(send) {
    this.#send = send;
  }

  /** @param {string} session The session that a new connection belongs to. */
  attach(session) {
    if (session !== this.#session) this.#pending = [];
    this.#session = session;
    this.resume();
  }

  get areAllConfirmed() {
    return this.#pending.length === 0;
  }

  /** Sends what is unconfirmed again, once the next HUD comes. The last world may have missed it. */
  resume() {
    this.#isSynced = false;
  }

  /**
   * @param {Command} command
   * @returns Whether it was taken.
   */
  issue(command) {
    const bytes = new TextEncoder().encode(JSON.stringify(command)).length;
    if (this.#pending.length >= MAX_PENDING || bytes > MAX_COMMAND_BYTES) return false;
    const entry = { id: null, command };
    this.#pending.push(entry);
    if (this.#isSynced) this.#transmit(entry);
    return true;
  }

  /** @param {number} confirmed */
  confirm(confirmed) {
    this.#pending = this.#pending.filter(({ id }) => id === null || id > confirmed);
    this.#lastId = Math.max(confirmed, ...this.#pending.map(({ id }) => id ?? 0));
    if (this.#isSynced) return;
    this.#isSynced = true;
    for (const entry of this.#pending) this.#transmit(entry);
  }

  /** @param {{id: number | null, command: Command}} entry */
  #transmit(entry) {
    entry.id ??= ++this.#lastId;
    this.#send({ type: "command", id: entry.id, command: entry.command });
  }
}
