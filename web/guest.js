// A guest is a token kept in this browser: one for each class, so each keeps its character.

import { ApiError, createGuest } from "./api.js";
import { load, save } from "./storage.js";

/**
 * Runs `task` as this browser's guest of a class, who is made anew if the realm does not know them.
 * @template T
 * @param {string} classId
 * @param {(token: string) => Promise<T>} task
 * @returns {Promise<T>}
 */
export async function asGuest(classId, task) {
  const key = `token.${classId}`;
  const known = load(key);
  if (typeof known === "string") {
    try {
      return await task(known);
    } catch (error) {
      if (!(error instanceof ApiError && error.status === 401)) throw error;
    }
  }
  const { token } = await createGuest(classId);
  save(key, token);
  return task(token);
}
