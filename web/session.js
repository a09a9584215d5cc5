// Keeps the player connected. The session lives in the world; connections to it come and go.

import { ApiError } from "./api.js";
import { Connection } from "./connection.js";
import { asGuest } from "./guest.js";
import { followNews } from "./news.js";
import { takePlace } from "./queue.js";
import * as status from "./status.js";
import { sleep } from "./time.js";

/** @import { EndReason } from "./connection.js" */
/** @import { NodeMessage, PageMessage, SessionId, StreamSettings } from "./protocol.js" */

/**
 * What a session needs from the rest of the page.
 * @typedef {object} Game
 * @property {() => StreamSettings} settings
 * @property {(session: SessionId, tracks: Connection["tracks"]) => Promise<void>} attach
 *   Resolves on the first picture.
 * @property {() => void} onOpen
 * @property {(message: NodeMessage) => void} onMessage
 */

/** @typedef {{reason: EndReason | "full" | "left_queue" | "refused", detail?: string}} Outcome */

/** For when even the queue has no room. */
const FULL_RETRY_MS = 2000;
const PICTURE_DEADLINE_MS = 10_000;
/** The pause before each attempt to reconnect. After the last, it is up to the player. */
const RECONNECT_DELAYS_MS = [250, 1000, 2000, 4000, 8000];
/** A connection that lasted this long earns a fresh set of attempts. */
const STABLE_MS = 10_000;

export class Session {
  #game;
  #connection = new Connection();
  #failures = 0;
  #hasPlayed = false;

  /** @param {Game} game */
  constructor(game) {
    this.#game = game;
  }

  /**
   * Plays for as long as the page is open.
   * @param {string} classId
   */
  async play(classId) {
    status.connecting();
    for (;;) await this.#recover(await this.#attempt(classId));
  }

  /** @param {PageMessage} message */
  send(message) {
    return this.#connection.send(message);
  }

  getStats() {
    return this.#connection.getStats();
  }

  /**
   * @param {string} classId
   * @returns {Promise<Outcome>}
   */
  async #attempt(classId) {
    try {
      const { token, ticket } = await asGuest(classId, (guest) => this.#takePlace(guest));
      return { reason: ticket === null ? "left_queue" : await this.#connect(token, ticket) };
    } catch (error) {
      if (error instanceof ApiError) {
        return { reason: error.code === "full" ? "full" : "refused", detail: error.message };
      }
      console.error(error);
      return { reason: "failed" };
    }
  }

  /** @param {string} token */
  async #takePlace(token) {
    // Hiccups that are far apart in a long wait must not add up to giving up.
    const ticket = await takePlace(token, this.#game.settings, () => (this.#failures = 0));
    return { token, ticket };
  }

  /**
   * Uses up the waiting connection, and leaves a fresh one in its place.
   * @param {string} token
   * @param {string} ticket
   */
  async #connect(token, ticket) {
    const connection = this.#connection;
    connection.onOpen = this.#game.onOpen;
    connection.onMessage = this.#game.onMessage;
    try {
      const session = await connection.negotiate(ticket, this.#game.settings());
      return await this.#watch(connection, session, token);
    } finally {
      connection.close("abandoned");
      this.#connection = new Connection();
    }
  }

  /**
   * Shows a connection's stream until it ends.
   * @param {Connection} connection
   * @param {SessionId} session
   * @param {string} token
   */
  async #watch(connection, session, token) {
    const abandon = () => connection.close("abandoned");
    const stopNews = followNews(token, ({ type }) => {
      if (type === "node_lost") abandon();
    });
    const deadline = setTimeout(() => status.noPicture().then(abandon), PICTURE_DEADLINE_MS);
    const endedEarly = await Promise.race([
      connection.ended,
      this.#game.attach(session, connection.tracks),
    ]);
    clearTimeout(deadline);
    if (!endedEarly) {
      this.#hasPlayed = true;
      status.playing();
    }

    const since = performance.now();
    const reason = await connection.ended;
    if (performance.now() - since > STABLE_MS) this.#failures = 0;
    stopNews();
    return reason;
  }

  /**
   * Says what happened, and resolves when it is time for the next attempt.
   * @param {Outcome} outcome
   */
  async #recover({ reason, detail }) {
    switch (reason) {
      case "abandoned":
        return status.connecting();
      case "full":
        status.full();
        return sleep(FULL_RETRY_MS);
      case "left_queue":
        return this.#waitForPlayer(status.leftQueue());
      case "replaced":
        // Reconnecting unasked would have two tabs take the session from each other for ever.
        return this.#waitForPlayer(status.replaced());
      case "unreachable":
        return this.#waitForPlayer(status.noPicture());
    }
    const trouble = { reason, detail, hasPlayed: this.#hasPlayed };
    const delay = RECONNECT_DELAYS_MS[this.#failures++];
    if (delay === undefined) return this.#waitForPlayer(status.gaveUp(trouble));
    status.retrying(trouble);
    return sleep(delay);
  }

  /** @param {Promise<void>} pressed */
  async #waitForPlayer(pressed) {
    await pressed;
    this.#failures = 0;
    status.connecting();
  }
}
