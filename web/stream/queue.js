// Reserving room on a render node, and queueing when there is none.

import { ApiError, createSession, leaveQueue } from "../api.js";
import { sleep } from "../time.js";
import { subscribeToEvents } from "./events.js";
import * as status from "./status.js";

/** @import { PlayerAuth } from "../api.js" */
/** @import { ViewSettings } from "../generated/channel.js" */

const POLL_MS = 1000;

/**
 * Polling keeps the player's position, and so does the socket. Both are needed: a hidden tab's timers
 * may sleep for a minute, and a proxy may refuse WebSockets.
 * @param {PlayerAuth} auth
 * @param {() => ViewSettings} settings
 * @param {() => void} onQueued Called whenever the realm confirms their place in the queue.
 * @returns {Promise<string | null>} A ticket, or null if the player leaves the queue.
 */
export async function requestTicket(auth, settings, onQueued) {
  let leave = () => {};
  let wake = () => {};
  /** @type {Promise<null>} */
  const left = new Promise((resolve) => (leave = () => resolve(null)));
  left.then(() => leaveQueue(auth));
  /** @type {(() => void) | undefined} */
  let unsubscribe;
  try {
    for (;;) {
      // Made first, so that an event which overtakes the response is not missed.
      const admitted = new Promise((resolve) => (wake = () => resolve(true)));
      const result = await Promise.race([left, tryReserve(auth, settings())]);
      if (result === null) return null;
      if ("ticket" in result) {
        if (unsubscribe) status.connecting();
        return result.ticket;
      }
      onQueued();
      status.queued(result.position, leave);
      unsubscribe ??= subscribeToEvents(() => auth, (event) => {
        if (event.type === "queued") status.queued(event.position, leave);
        if (event.type === "admitted") wake();
      });
      if ((await Promise.race([left, admitted, sleep(POLL_MS)])) === null) return null;
    }
  } finally {
    unsubscribe?.();
  }
}

/**
 * @param {PlayerAuth} auth
 * @param {ViewSettings} settings
 * @returns {Promise<{ticket: string} | {position: number}>}
 */
async function tryReserve(auth, settings) {
  try {
    return await createSession(auth, settings);
  } catch (error) {
    if (error instanceof ApiError && error.position) return { position: error.position };
    throw error;
  }
}
