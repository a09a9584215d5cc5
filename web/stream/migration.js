// A migration to another render node. The old picture stays until the new one has a frame.

import { createConnection } from "../api.js";
import { sleep } from "../time.js";
import { Connection } from "./connection.js";
import { whenHidden } from "./wake.js";

/** @import { FromPage } from "../generated/channel.js" */
/** @import { SessionCallbacks } from "./session.js" */

/** The new node holds the reservation for ten seconds, and the orchestrator then offers another. */
const DEADLINE_MS = 8000;

export class Migration {
  isInProgress = true;
  /** Whether the new node may have taken the seat. */
  hasOpened = false;
  /** Whether it has, and now speaks for the session. */
  hasTakenOver = false;

  #connection = new Connection();
  #onTakeOver = () => {};

  /**
   * @param {string} ticket
   * @param {SessionCallbacks} callbacks
   * @param {(connection: Connection) => void} onSwitch Called as the new picture replaces the old.
   */
  constructor(ticket, callbacks, onSwitch) {
    this.#connection.onOpen = () => {
      this.hasOpened = true;
      callbacks.onOpen();
    };
    this.#connection.onMessage = (message) => {
      this.hasTakenOver = true;
      this.#onTakeOver();
      callbacks.onMessage(message);
    };
    /** Resolves when it has worked or failed. */
    this.finished = this.#run(ticket, callbacks, onSwitch);
  }

  /**
   * Either node may have the seat, so both are sent everything. The world accepts input from only one.
   * @param {FromPage} message
   */
  send(message) {
    return this.#connection.send(message);
  }

  cancel() {
    this.#connection.close("abandoned");
  }

  /**
   * @param {string} ticket
   * @param {SessionCallbacks} callbacks
   * @param {(connection: Connection) => void} onSwitch
   */
  async #run(ticket, callbacks, onSwitch) {
    const connection = this.#connection;
    const picture = callbacks.prepare(connection.tracks);
    // A hidden tab is sent no frames, and has no picture to keep up.
    const hidden = new Promise((resolve) => (this.#onTakeOver = () => resolve(true))).then(whenHidden);
    const shown = connection
      .negotiate((offer) => createConnection({ ticket, offer, settings: callbacks.settings() }))
      .then(() => Promise.race([picture.ready, hidden]));
    const outcome = await Promise.race([shown.then(() => "shown", String), connection.ended, sleep(DEADLINE_MS)]);
    this.isInProgress = false;
    if (outcome === "shown") {
      picture.show();
      onSwitch(connection);
    } else {
      picture.discard();
      this.cancel();
    }
  }
}
