// Keeps the player connected. The session lives in the world; connections to it come and go.

import { ApiError, isSignedOut } from "../api.js";
import { sleep } from "../time.js";
import { Connection } from "./connection.js";
import { Move } from "./move.js";
import { followNews } from "./news.js";
import { takePlace } from "./queue.js";
import * as status from "./status.js";

/** @import { Identity } from "../account/identity.js" */
/** @import { EndReason } from "./connection.js" */
/** @import { NodeMessage, PageMessage, SessionId, StreamSettings } from "../protocol.js" */

/**
 * What a session needs from the rest of the page.
 * @typedef {object} Game
 * @property {() => StreamSettings} settings
 * @property {(session: SessionId, tracks: Connection["tracks"]) => Promise<void>} attach
 *   Resolves on the first picture.
 * @property {(tracks: Connection["tracks"]) => import("./playback.js").Understudy} prepare
 * @property {() => void} onOpen
 * @property {(message: NodeMessage) => void} onMessage
 */

/**
 * @typedef {"full" | "banned" | "signed_out" | "absent" | "refused"} Refusal
 * @typedef {{reason: EndReason | Refusal | "left_queue", detail?: string}} Outcome
 */

/** For when even the queue has no room. */
const FULL_RETRY_MS = 2000;
const PICTURE_DEADLINE_MS = 10_000;
/** The pause before each attempt to reconnect. After the last, it is up to the player. */
const RECONNECT_DELAYS_MS = [250, 1000, 2000, 4000, 8000];
/** The longest pause between calls on a server that is away. A player who was in waits for it for ever. */
const ABSENT_RETRY_MS = 8000;
/** A connection that lasted this long earns a fresh set of attempts. */
const STABLE_MS = 10_000;

export class Session {
  #game;
  #connection = new Connection();
  /** @type {Move | null} The last that the present connection asked for. */
  #move = null;
  #failures = 0;
  #absences = 0;
  #hasPlayed = false;

  /** @param {Game} game */
  constructor(game) {
    this.#game = game;
  }

  /**
   * Plays for as long as the page is open.
   * @param {Identity} identity
   */
  async play(identity) {
    status.connecting();
    for (;;) await this.#recover(await this.#attempt(identity));
  }

  /** @param {PageMessage} message */
  send(message) {
    const sent = this.#connection.send(message);
    return this.#move?.send(message) || sent;
  }

  getStats() {
    return this.#connection.getStats();
  }

  /**
   * @param {Identity} identity
   * @returns {Promise<Outcome>}
   */
  async #attempt(identity) {
    try {
      // Hiccups that are far apart in a long wait must not add up to giving up.
      const onQueued = () => (this.#failures = 0);
      const ticket = await identity.use((seat) => takePlace(seat, this.#game.settings, onQueued));
      return { reason: ticket === null ? "left_queue" : await this.#connect(identity, ticket) };
    } catch (error) {
      if (error instanceof ApiError) return { reason: refusal(error), detail: error.message };
      console.error(error);
      return { reason: "failed" };
    }
  }

  /**
   * Uses up the waiting connection, and leaves a fresh one in its place.
   * @param {Identity} identity
   * @param {string} ticket
   */
  async #connect(identity, ticket) {
    const connection = this.#connection;
    connection.onOpen = this.#game.onOpen;
    this.#listenTo(connection);
    try {
      const session = await connection.negotiate(ticket, this.#game.settings());
      return await this.#watch(connection, session, identity);
    } finally {
      this.#move?.cancel();
      this.#move = null;
      this.#connection.close("abandoned");
      this.#connection = new Connection();
    }
  }

  /** @param {Connection} connection */
  #listenTo(connection) {
    connection.onMessage = (message) => {
      if (message.type === "move") this.#beginMove(message.ticket);
      else if (!this.#move?.hasTakenOver) this.#game.onMessage(message);
    };
  }

  /** @param {string} ticket */
  #beginMove(ticket) {
    if (this.#move?.isUnderWay) return;
    this.#move = new Move(ticket, this.#game, (next) => {
      const old = this.#connection;
      [this.#connection, this.#move] = [next, null];
      this.#listenTo(next);
      old.close("abandoned");
    });
    // One that failed after it had taken the seat has left the old connection a picture and no more.
    this.#move.over.then(() => {
      if (this.#move?.hasTakenOver && !this.#move.isUnderWay) this.#connection.close("abandoned");
    });
  }

  /** Why the stream has ended, however many moves it has made by then. */
  async #ending() {
    for (;;) {
      const connection = this.#connection;
      const reason = await connection.ended;
      const hadMove = this.#move?.hasBegunToConnect;
      await this.#move?.over;
      // A new node that took the seat and then failed is no second tab.
      if (this.#connection === connection) return hadMove && reason === "replaced" ? "abandoned" : reason;
    }
  }

  /**
   * Shows a connection's stream until it ends.
   * @param {Connection} connection
   * @param {SessionId} session
   * @param {Identity} identity
   */
  async #watch(connection, session, identity) {
    const abandon = () => this.#connection.close("abandoned");
    const stopNews = followNews(() => identity.seat, ({ type }) => {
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
      this.#absences = 0;
      status.playing();
    }

    const since = performance.now();
    const reason = await this.#ending();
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
      case "kicked":
        return this.#waitForPlayer(status.kicked());
      case "banned":
        return this.#waitForPlayer(status.banned(detail ?? ""));
      case "signed_out":
        return this.#waitForPlayer(status.signedOut());
      case "unreachable":
        return this.#waitForPlayer(status.noPicture());
    }
    const trouble = { reason, detail, hasPlayed: this.#hasPlayed };
    if (reason === "absent" && this.#hasPlayed) {
      this.#failures = 0;
      // The spread keeps a realm's players from all returning at the same instant.
      const pause = Math.min(1000 * ++this.#absences, ABSENT_RETRY_MS) * (1 - Math.random() / 2);
      return Promise.race([status.awaitingServer(trouble).then(status.connecting), sleep(pause)]);
    }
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

/**
 * @param {ApiError} error
 * @returns {Refusal}
 */
function refusal(error) {
  if (error.code === "full" || error.code === "banned") return error.code;
  if (isSignedOut(error)) return "signed_out";
  // From 502 on, a proxy or the server says that something behind it is away.
  return error.status === 0 || error.status >= 502 ? "absent" : "refused";
}
