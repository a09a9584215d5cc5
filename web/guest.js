// A guest is a token kept in this browser: one for each class, so each keeps its character.

import { ApiError, createGuest, createSession } from "./api.js";
import { load, save } from "./storage.js";

/**
 * A ticket for this browser's guest of a class, who is made anew if the realm does not know them.
 * @param {string} classId
 * @returns {Promise<{token: string, ticket: string}>}
 */
export async function admitGuest(classId) {
  const key = `token.${classId}`;
  const known = load(key);
  if (typeof known === "string") {
    try {
      return await admit(known);
    } catch (error) {
      if (!(error instanceof ApiError && error.status === 401)) throw error;
    }
  }
  const { token } = await createGuest(classId);
  save(key, token);
  return admit(token);
}

/** @param {string} token */
async function admit(token) {
  const { ticket } = await createSession(token);
  return { token, ticket };
}
