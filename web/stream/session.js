// Keeps the player connected. The session lives in the world; connections to it come and go.

import { ApiError, createConnection } from "../api.js";
import { CONNECT_DEADLINE_MS, Connection } from "./connection.js";
import { subscribeToEvents } from "./events.js";
import { Migration } from "./migration.js";
import { requestTicket } from "./queue.js";
import { Reconnector, classifyFailure } from "./reconnect.js";
import { resumeOnReload } from "./resume.js";
import * as status from "./status.js";
import { nextWake, whenHidden } from "./wake.js";

/** @import { Identity } from "../account/identity.js" */
/** @import { FromPage, ToPage, ViewSettings } from "../generated/channel.js" */
/** @import { AttemptResult } from "./reconnect.js" */

/**
 * What a session needs from the rest of the page.
 * @typedef {object} SessionCallbacks
 * @property {() => ViewSettings} settings
 * @property {(session: string, tracks: Connection["tracks"]) => Promise<void>} attach
 *   Resolves on the first picture.
 * @property {(tracks: Connection["tracks"]) => import("./playback.js").StandbyVideo} prepare
 * @property {() => void} onOpen
 * @property {(message: ToPage) => void} onMessage
 */

/** A connection that lasted this long earns a fresh set of attempts. */
const STABLE_MS = 10_000;

export class Session {
  #callbacks;
  #connection = new Connection();
  /** @type {Migration | null} The last that the present connection asked for. */
  #migration = null;
  #reconnector = new Reconnector();

  /** @param {SessionCallbacks} callbacks */
  constructor(callbacks) {
    this.#callbacks = callbacks;
  }

  /**
   * Plays for as long as the page is open.
   * @param {Identity} identity
   */
  async play(identity) {
    status.connecting();
    // Only the title screen can finish a registration that a reload cuts short.
    resumeOnReload(() => (this.#reconnector.isDismissed || identity.isRegistering ? null : identity));
    this.#checkOnEachWake();
    for (;;) {
      const outcome = await this.#attempt(identity);
      if (outcome.reason === "signed_out") {
        status.connecting();
        // Registering ends the guest's token, and the node may say so before the new one has come.
        if (await identity.hasNewToken()) continue;
      }
      await this.#reconnector.after(outcome);
    }
  }

  /** @param {FromPage} message */
  send(message) {
    const sent = this.#connection.send(message);
    return this.#migration?.send(message) || sent;
  }

  getStats() {
    return this.#connection.getStats();
  }

  /** A sleep or a change of network may have cut the path, which WebRTC takes many seconds to notice. */
  async #checkOnEachWake() {
    for (;;) {
      await nextWake();
      const connection = this.#connection;
      if (!connection.hasOpened || document.hidden) continue;
      const isCut = await Promise.race([connection.staysSilent(), whenHidden()]);
      if (isCut) connection.close("abandoned");
    }
  }

  /**
   * @param {Identity} identity
   * @returns {Promise<AttemptResult>}
   */
  async #attempt(identity) {
    try {
      // Hiccups that are far apart in a long wait must not add up to giving up.
      const onQueued = () => this.#reconnector.resetBackoff();
      const ticket = await identity.use((auth) => requestTicket(auth, this.#callbacks.settings, onQueued));
      return { reason: ticket === null ? "left_queue" : await this.#connect(identity, ticket) };
    } catch (error) {
      if (error instanceof ApiError) return { reason: classifyFailure(error), detail: error.message };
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
    connection.onOpen = this.#callbacks.onOpen;
    this.#listenTo(connection);
    let unsubscribe = () => {};
    try {
      const deadline = performance.now() + CONNECT_DEADLINE_MS;
      const settings = this.#callbacks.settings();
      const { session } = await connection.negotiate((offer) => createConnection({ ticket, offer, settings }));
      unsubscribe = subscribeToEvents(() => identity.auth, ({ type }) => {
        if (type === "node_lost") this.#connection.close("abandoned");
      });
      await this.#show(connection, session, deadline);

      const since = performance.now();
      const reason = await this.#waitForEnd();
      if (performance.now() - since > STABLE_MS) this.#reconnector.resetBackoff();
      return reason;
    } finally {
      unsubscribe();
      this.#migration?.cancel();
      this.#migration = null;
      this.#connection.close("abandoned");
      this.#connection = new Connection();
    }
  }

  /** @param {Connection} connection */
  #listenTo(connection) {
    connection.onMessage = (message) => {
      if (message.type === "move") this.#beginMigration(message.ticket);
      else if (!this.#migration?.hasTakenOver) this.#callbacks.onMessage(message);
    };
  }

  /** @param {string} ticket */
  #beginMigration(ticket) {
    if (this.#migration?.isInProgress) return;
    this.#migration = new Migration(ticket, this.#callbacks, (next) => {
      const old = this.#connection;
      this.#connection = next;
      this.#migration = null;
      this.#listenTo(next);
      old.close("abandoned");
    });
    // One that failed after it had taken the seat has left the old connection a picture and no more.
    this.#migration.finished.then(() => {
      if (this.#migration?.hasTakenOver && !this.#migration.isInProgress) this.#connection.close("abandoned");
    });
  }

  /** Why the stream has ended, however many migrations it has made by then. */
  async #waitForEnd() {
    for (;;) {
      const connection = this.#connection;
      const reason = await connection.ended;
      const wasMigrating = this.#migration?.hasOpened;
      await this.#migration?.finished;
      // A new node that took the seat and then failed is no second tab.
      if (this.#connection === connection) return wasMigrating && reason === "replaced" ? "abandoned" : reason;
    }
  }

  /**
   * Waits for a connection's first picture, or for its end. Past the deadline the player is told,
   * and the picture may still come.
   * @param {Connection} connection
   * @param {string} session
   * @param {number} deadline
   */
  async #show(connection, session, deadline) {
    const picture = this.#callbacks.attach(session, connection.tracks);
    // A hidden tab is sent no frames.
    const settled = Promise.race([connection.ended, picture, connection.opened.then(whenHidden)]);
    const timer = setTimeout(async () => {
      const pressed = connection.hasOpened ? status.noPicture() : status.cannotConnect();
      const isGivenUp = await Promise.race([settled.then(() => false), pressed.then(() => true)]);
      if (isGivenUp) connection.close("abandoned");
    }, deadline - performance.now());
    const endedEarly = await settled;
    clearTimeout(timer);
    if (endedEarly) return;
    this.#reconnector.markConnected();
    status.playing();
  }
}
