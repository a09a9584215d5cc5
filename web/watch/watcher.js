// Follows a link from one of the player's connections to the next, until it is revoked or they have left.

import { ApiError, createWatcher } from "../api.js";
import { find, setText } from "../dom.js";
import { toSentence } from "../format.js";
import { wasUpgraded } from "../release.js";
import { CONNECT_DEADLINE_MS, Connection } from "../stream/connection.js";
import * as overlay from "../stream/overlay.js";
import { nextWake } from "../stream/wake.js";
import { sleep } from "../time.js";

/** @import { EndReason } from "../stream/connection.js" */
/** @import { Playback } from "../stream/playback.js" */

const RETRY_MS = 1000;
const FULL_RETRY_MS = 5000;
/** A link that was only just made takes a moment to work. */
const NEW_LINK_TIMEOUT_MS = 3000;
/** A node cannot tell a player who has left from one who reloads. Most reloads and migrations are over by now. */
const INTERRUPTION_MS = 3000;
/** The link is tried for this long all the same, since a slow reload or a change of network takes longer. */
const RETURN_TIMEOUT_MS = 60_000;

const ENDED = "The stream has ended";
const PLAYER_LEFT = "The player has left the game.";

/**
 * @param {string} key
 * @param {Playback} playback
 */
export async function watch(key, playback) {
  for (;;) {
    overlay.show("Connecting", "Opening a window on the realm…");
    const [title, text] = await follow(key, playback);
    clearPicture(playback);
    await overlay.ask(title, text, "Try again");
  }
}

/**
 * The last frame must not stay on screen once the permission to watch has ended.
 * @param {Playback} playback
 */
function clearPicture(playback) {
  playback.video.srcObject = null;
  document.body.classList.remove("entered");
}

/**
 * @param {string} key
 * @param {Playback} playback
 * @returns {Promise<[title: string, text: string]>} Why there is no more to see.
 */
async function follow(key, playback) {
  let hasWatched = false;
  let waitingSince = performance.now();
  // After an upgrade the player has yet to reconnect too.
  const firstTimeoutMs = wasUpgraded() ? RETURN_TIMEOUT_MS : NEW_LINK_TIMEOUT_MS;
  for (;;) {
    const outcome = await watchConnection(key, playback);
    const waitedMs = performance.now() - waitingSince;
    if (outcome === "revoked") return ["Link revoked", "The player has stopped sharing their game."];
    if (outcome === "unreachable") return ["Cannot connect", overlay.BLOCKED];
    if (!(outcome instanceof ApiError)) {
      hasWatched = true;
      waitingSince = performance.now();
      overlay.show("Reconnecting", "The stream was interrupted. It will go on as soon as it is back.");
    } else if (outcome.code === "full") {
      overlay.show("Too many watchers", "Keep this page open, and you will join as soon as there is room.");
      await sleep(FULL_RETRY_MS - RETRY_MS);
    } else if (outcome.code === "bad_offer") {
      return ["Cannot watch", "This browser cannot play the player's video. Try another."];
    } else if (waitedMs > (hasWatched ? RETURN_TIMEOUT_MS : firstTimeoutMs)) {
      if (outcome.code !== "no_such_link") return ["Cannot watch", toSentence(outcome.message)];
      if (hasWatched) return [ENDED, PLAYER_LEFT];
      return ["Nothing to watch", "This link was revoked, or its player is not in the game."];
    } else if (hasWatched && outcome.code === "no_such_link" && waitedMs > INTERRUPTION_MS) {
      clearPicture(playback);
      overlay.showWithExitLink(ENDED, PLAYER_LEFT);
    }
    await Promise.race([sleep(RETRY_MS), nextWake()]);
  }
}

/**
 * Shows one connection until it ends.
 * @param {string} key
 * @param {Playback} playback
 * @returns {Promise<EndReason | ApiError>}
 */
async function watchConnection(key, playback) {
  const connection = new Connection();
  try {
    await connection.negotiate((offer) => createWatcher(key, offer));
  } catch (error) {
    connection.close("abandoned");
    return error instanceof ApiError ? error : new ApiError(0, { code: "bad_offer" });
  }
  playback.play(connection.tracks).then(() => document.body.classList.add("entered"));
  connection.onMessage = (message) => {
    if (message.type !== "watching") return;
    setText(find("#watching bdi"), message.name);
    document.title = `Watching ${message.name}`;
    if (message.paused) overlay.show("Paused", "The player is looking at something else. The picture returns when they do.");
    else overlay.hide();
  };
  sleep(CONNECT_DEADLINE_MS).then(() => connection.hasOpened || connection.close("unreachable"));
  return connection.ended;
}
