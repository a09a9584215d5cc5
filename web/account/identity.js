// Who plays. This browser keeps a token for one account, and one for a guest of each class.

import { createGuest, isSignedOut } from "../api.js";
import { load, save } from "../storage.js";

/** @import { PlayerAuth } from "../api.js" */

export const accountToken = () => loadText("account");

/** @param {string | null} token */
export const setAccountToken = (token) => save("account", token);

/** @param {string} classId */
export const guestToken = (classId) => loadText(`token.${classId}`);

/** @type {(classId: string, token: string | null) => void} */
const setGuestToken = (classId, token) => save(`token.${classId}`, token);

/**
 * The username that a guest was being registered with when no answer came.
 * If their token has ended since, their character is that account's.
 * @param {string} classId
 */
export const pendingUsername = (classId) => loadText(`registering.${classId}`);

/** @type {(classId: string, username: string | null) => void} */
export const setPendingUsername = (classId, username) => save(`registering.${classId}`, username);

/** @param {string} classId */
export function forgetGuest(classId) {
  setGuestToken(classId, null);
  setPendingUsername(classId, null);
}

/** One address may serve several realms by turns, so a token that one refuses is kept for the others. */
const MAX_REFUSED_TOKENS = 8;

/** @type {(classId: string) => string[]} The latest first. */
const refusedTokens = (classId) => loadText(`refused.${classId}`)?.split(" ") ?? [];

/** @type {(classId: string, token: string, known: string[]) => void} */
function promoteToken(classId, token, known) {
  const others = known.filter((other) => other !== token).slice(0, MAX_REFUSED_TOKENS);
  save(`refused.${classId}`, others.join(" ") || null);
  setGuestToken(classId, token);
}

export class Identity {
  /** @type {Promise<unknown>} Resolves when the guest has registered, or has cancelled. */
  registration = Promise.resolve();

  /** True until a guest who comes from the title screen is in. After that, a new guest would be a silent swap. */
  #mayCreateGuest = false;
  #usedToken = "";

  /**
   * @param {PlayerAuth} auth Its token is empty for a guest who has yet to be made.
   * @param {string | null} guestClass Null for a registered player.
   */
  constructor(auth, guestClass) {
    this.auth = auth;
    this.guestClass = guestClass;
  }

  /**
   * This browser's guest of a class, or a new one if the realm knows none.
   * @param {string} classId
   */
  static guest(classId) {
    const identity = new Identity({ token: guestToken(classId) ?? "" }, classId);
    identity.#mayCreateGuest = true;
    return identity;
  }

  /** Whether this guest may have become an account whose token has not come. */
  get isRegistering() {
    return this.guestClass !== null && pendingUsername(this.guestClass) !== null;
  }

  /** Whether the token that was last used has been replaced. It waits for a registration that is under way. */
  async hasNewToken() {
    await this.registration;
    return this.auth.token !== this.#usedToken;
  }

  /**
   * Runs `task` as this player.
   * @template T
   * @param {(auth: PlayerAuth) => Promise<T>} task
   * @returns {Promise<T>}
   */
  async use(task) {
    const classId = this.guestClass;
    if (classId === null || !this.#mayCreateGuest) return this.#run(task);
    // Another tab may have made this guest, or made it anew.
    const latest = guestToken(classId) ?? this.auth.token;
    const known = [latest, ...refusedTokens(classId)].filter(Boolean);
    for (const token of known) {
      this.auth = { token };
      try {
        const result = await this.#run(task);
        if (token !== latest) promoteToken(classId, token, known);
        return result;
      } catch (error) {
        const hasRegistered = token === latest && (guestToken(classId) === null || this.isRegistering);
        if (!isSignedOut(error) || hasRegistered) throw error;
      }
    }
    const { token } = await createGuest(classId);
    promoteToken(classId, token, known);
    this.auth = { token };
    return this.#run(task);
  }

  /**
   * @template T
   * @param {(auth: PlayerAuth) => Promise<T>} task
   */
  async #run(task) {
    this.#usedToken = this.auth.token;
    const result = await task(this.auth);
    this.#mayCreateGuest = false;
    return result;
  }
}

/** @param {string} key */
function loadText(key) {
  const text = load(key);
  return typeof text === "string" ? text : null;
}
