// Who plays. This browser keeps a token for one account, and one for a guest of each class.

import { createGuest, isSignedOut } from "../api.js";
import { load, save } from "../storage.js";

/** @import { Seat } from "../api.js" */

export const accountToken = () => loadToken("account");

/** @param {string | null} token */
export const setAccountToken = (token) => save("account", token);

/** @param {string} classId */
export const guestToken = (classId) => loadToken(`token.${classId}`);

/** @type {(classId: string, token: string | null) => void} */
export const setGuestToken = (classId, token) => save(`token.${classId}`, token);

export class Identity {
  /**
   * @param {Seat} seat Its token is empty for a guest who has yet to be made.
   * @param {string | null} guestClass Null for a registered player.
   */
  constructor(seat, guestClass) {
    this.seat = seat;
    this.guestClass = guestClass;
  }

  /** @param {string} classId */
  static guest(classId) {
    return new Identity({ token: guestToken(classId) ?? "" }, classId);
  }

  /**
   * Runs `task` as this player. A guest whom the realm does not know is made anew.
   * @template T
   * @param {(seat: Seat) => Promise<T>} task
   * @returns {Promise<T>}
   */
  async use(task) {
    const classId = this.guestClass;
    if (classId === null) return task(this.seat);
    // Another tab may have made this guest, or made it anew.
    this.seat = { token: guestToken(classId) ?? this.seat.token };
    try {
      if (this.seat.token) return await task(this.seat);
    } catch (error) {
      // A token that is no longer kept belongs to a guest who has registered, and must not be replaced.
      if (!isSignedOut(error) || guestToken(classId) === null) throw error;
    }
    const { token } = await createGuest(classId);
    setGuestToken(classId, token);
    this.seat = { token };
    return task(this.seat);
  }
}

/** @param {string} key */
function loadToken(key) {
  const token = load(key);
  return typeof token === "string" ? token : null;
}
