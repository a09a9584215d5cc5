// Getting a place on a render node, and waiting in line when there is none.

import { ApiError, createSession, leaveQueue } from "../api.js";
import { followNews } from "./news.js";
import * as status from "./status.js";
import { sleep } from "../time.js";

/** @import { PlayerAuth } from "../api.js" */
/** @import { ViewSettings } from "../generated/channel.js" */

const ASK_AGAIN_MS = 1000;

/**
 * Asking keeps the player's place, and so does the socket. Both are needed: a hidden tab's timers
 * may sleep for a minute, and a proxy may refuse WebSockets.
 * @param {PlayerAuth} seat
 * @param {() => ViewSettings} settings
 * @param {() => void} onQueued Called whenever the realm confirms their place in the queue.
 * @returns {Promise<string | null>} A ticket, or null if the player leaves the queue.
 */
export async function takePlace(seat, settings, onQueued) {
  let leave = () => {};
  let wake = () => {};
  /** @type {Promise<null>} */
  const left = new Promise((resolve) => (leave = () => resolve(null)));
  left.then(() => leaveQueue(seat));
  /** @type {(() => void) | undefined} */
  let stopNews;
  try {
    for (;;) {
      // Made first, so that news which overtakes the answer is not missed.
      const admitted = new Promise((resolve) => (wake = () => resolve(true)));
      const answer = await Promise.race([left, ask(seat, settings())]);
      if (answer === null) return null;
      if ("ticket" in answer) {
        if (stopNews) status.connecting();
        return answer.ticket;
      }
      onQueued();
      status.queued(answer.position, leave);
      stopNews ??= followNews(() => seat, (news) => {
        if (news.type === "queued") status.queued(news.position, leave);
        if (news.type === "admitted") wake();
      });
      if ((await Promise.race([left, admitted, sleep(ASK_AGAIN_MS)])) === null) return null;
    }
  } finally {
    stopNews?.();
  }
}

/**
 * @param {PlayerAuth} seat
 * @param {ViewSettings} settings
 * @returns {Promise<{ticket: string} | {position: number}>}
 */
async function ask(seat, settings) {
  try {
    return await createSession(seat, settings);
  } catch (error) {
    if (error instanceof ApiError && error.position) return { position: error.position };
    throw error;
  }
}
