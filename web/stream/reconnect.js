// What follows the end of a connection: another try at once, after a pause, or when the player asks.

import { isSignedOut } from "../api.js";
import { sleep } from "../time.js";
import * as status from "./status.js";
import { nextWake } from "./wake.js";

/** @import { ApiError } from "../api.js" */
/** @import { EndReason } from "./connection.js" */

/**
 * @typedef {"full" | "banned" | "signed_out" | "unavailable" | "refused"} RequestFailure
 * @typedef {{reason: EndReason | RequestFailure | "left_queue", detail?: string}} AttemptResult
 */

/** For when even the queue has no room. */
const FULL_RETRY_MS = 2000;
/** The pause before each attempt to reconnect. After the last, it is up to the player. */
const RECONNECT_DELAYS_MS = [250, 1000, 2000, 4000, 8000];
/** The longest pause between calls on a server that is away. A player who was in waits for it for ever. */
const MAX_OUTAGE_RETRY_MS = 8000;

export class Reconnector {
  /** Whether the player has left or been sent away, so that nothing but their own press may bring them back. */
  isDismissed = false;

  #failures = 0;
  #outageRetries = 0;
  #hasPlayed = false;

  markConnected() {
    this.#hasPlayed = true;
    this.#outageRetries = 0;
  }

  /** Grants a full set of attempts. */
  resetBackoff() {
    this.#failures = 0;
  }

  /**
   * Says what happened, and resolves when it is time for the next attempt.
   * @param {AttemptResult} outcome
   */
  async after({ reason, detail }) {
    switch (reason) {
      case "abandoned":
        return status.connecting();
      case "full":
        status.full();
        return sleep(FULL_RETRY_MS);
      case "left_queue":
        return this.#dismiss(status.leftQueue());
      case "replaced":
        // Reconnecting unasked would have two tabs take the session from each other for ever.
        return this.#dismiss(status.replaced());
      case "idle":
        return this.#dismiss(status.idle());
      case "kicked":
        return this.#dismiss(status.kicked());
      case "banned":
        return this.#dismiss(status.banned(detail ?? ""));
      case "signed_out":
        return this.#dismiss(status.signedOut());
    }
    if (reason === "unreachable" && !this.#hasPlayed) return this.#giveUp(status.cannotConnect());
    const problem = { reason, detail, hasPlayed: this.#hasPlayed };
    if (reason === "unavailable" && this.#hasPlayed) {
      this.resetBackoff();
      // The jitter keeps a realm's players from all returning at the same instant.
      const pause = Math.min(1000 * ++this.#outageRetries, MAX_OUTAGE_RETRY_MS) * (1 - Math.random() / 2);
      return Promise.race([status.awaitingServer(problem).then(status.connecting), sleep(pause), nextWake()]);
    }
    const delay = RECONNECT_DELAYS_MS[this.#failures++];
    if (delay === undefined) return this.#giveUp(status.gaveUp(problem));
    status.retrying(problem);
    return Promise.race([sleep(delay), nextWake()]);
  }

  /** @param {Promise<void>} pressed */
  async #dismiss(pressed) {
    this.isDismissed = true;
    await pressed;
    this.isDismissed = false;
    this.#begin();
  }

  /**
   * Another network may do better, so that ends the wait too.
   * @param {Promise<void>} pressed
   */
  async #giveUp(pressed) {
    await Promise.race([pressed, nextWake()]);
    this.#begin();
  }

  #begin() {
    this.resetBackoff();
    status.connecting();
  }
}

/**
 * @param {ApiError} error
 * @returns {RequestFailure}
 */
export function classifyFailure(error) {
  if (error.code === "full" || error.code === "banned") return error.code;
  if (isSignedOut(error)) return "signed_out";
  // From 502 on, a proxy or the server says that something behind it is away.
  return error.status === 0 || error.status >= 502 ? "unavailable" : "refused";
}
