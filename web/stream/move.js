// A move to another render node. The old picture stays until the new one has a frame.

import { createConnection } from "../api.js";
import { sleep } from "../time.js";
import { Connection } from "./connection.js";
import { whenHidden } from "./wake.js";

/** @import { FromPage } from "../generated/channel.js" */
/** @import { Game } from "./session.js" */

/** The new node holds the place for ten seconds, and the orchestrator then offers another. */
const DEADLINE_MS = 8000;

export class Move {
  isUnderWay = true;
  /** Whether the new node may have taken the seat. */
  hasBegunToConnect = false;
  /** Whether it has, and now speaks for the session. */
  hasTakenOver = false;

  #connection = new Connection();
  #onTakeOver = () => {};

  /**
   * @param {string} ticket
   * @param {Game} game
   * @param {(connection: Connection) => void} onArrival Called as the new picture replaces the old.
   */
  constructor(ticket, game, onArrival) {
    this.#connection.onOpen = () => {
      this.hasBegunToConnect = true;
      game.onOpen();
    };
    this.#connection.onMessage = (message) => {
      this.hasTakenOver = true;
      this.#onTakeOver();
      game.onMessage(message);
    };
    /** Resolves when it has worked or failed. */
    this.over = this.#run(ticket, game, onArrival);
  }

  /**
   * Either node may have the seat, so both are told everything. The world heeds only one.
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
   * @param {Game} game
   * @param {(connection: Connection) => void} onArrival
   */
  async #run(ticket, game, onArrival) {
    const connection = this.#connection;
    const picture = game.prepare(connection.tracks);
    // A hidden tab is sent no frames, and has no picture to keep up.
    const unseen = new Promise((resolve) => (this.#onTakeOver = () => resolve(true))).then(whenHidden);
    const shown = connection
      .negotiate((offer) => createConnection({ ticket, offer, settings: game.settings() }))
      .then(() => Promise.race([picture.ready, unseen]));
    const outcome = await Promise.race([shown.then(() => "shown", String), connection.ended, sleep(DEADLINE_MS)]);
    this.isUnderWay = false;
    if (outcome === "shown") {
      picture.show();
      onArrival(connection);
    } else {
      picture.discard();
      this.cancel();
    }
  }
}
