// What a tab carries across a reload: who was playing, and their link for watchers. Tokens are not part of it.

import { Identity, accountToken, guestToken } from "../account/identity.js";
import { find } from "../dom.js";
import { storageKey } from "../storage.js";

/** @typedef {{title: string, guestClass: string | null, character?: string, watchKey: string | null}} SavedSession */

const KEY = storageKey("visit");

const previous = takeSavedSession();

/** The key of the link that is shared, if any. It ends with the session, so it never shows another character. */
export const sharing = { key: /** @type {string | null} */ (null) };

/** Whoever was playing before a reload, in which case the title screen is hidden. */
export function resumedIdentity() {
  const identity = previous && identityOf(previous);
  if (!identity) return null;
  document.title = previous.title;
  sharing.key = previous.watchKey;
  find("#title").hidden = true;
  return identity;
}

/** @param {() => Identity | null} player Asked at the last moment, since a guest may register or be sent away. */
export function resumeOnReload(player) {
  const { title } = document;
  const store = () => {
    const identity = player();
    /** @type {SavedSession | null} */
    const saved = identity && {
      title,
      guestClass: identity.guestClass,
      character: identity.auth.character,
      watchKey: sharing.key,
    };
    try {
      sessionStorage.setItem(KEY, JSON.stringify(saved));
    } catch {
      // Where storage is blocked, a reload leads to the title screen.
    }
  };
  addEventListener("pagehide", store);
  // A phone discards a hidden tab with no further event.
  document.addEventListener("visibilitychange", store);
}

/**
 * Following a link, to the title screen above all, does not resume.
 * @returns {SavedSession | null}
 */
function takeSavedSession() {
  const [navigation] = /** @type {PerformanceNavigationTiming[]} */ (performance.getEntriesByType("navigation"));
  const isReturn = navigation?.type === "reload" || ("wasDiscarded" in document && document.wasDiscarded);
  try {
    const stored = sessionStorage.getItem(KEY);
    sessionStorage.removeItem(KEY);
    return isReturn ? JSON.parse(stored ?? "null") : null;
  } catch {
    return null;
  }
}

/** @param {SavedSession} saved */
function identityOf({ guestClass, character }) {
  const token = guestClass ? guestToken(guestClass) : accountToken();
  return token ? new Identity({ token, character }, guestClass) : null;
}
