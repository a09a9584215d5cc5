// The orchestrator's HTTP API.

import { checkRelease, postponeReload } from "./release.js";
import { ROOT } from "./root.js";

/** @import { Account, Character, ConnectionAnswer, Guest, Login, NewRecoveryCode } from "./generated/api.js" */
/** @import { Problem, RealmInfo, Registration, Reservation, Watcher } from "./generated/api.js" */
/** @import { ViewSettings } from "./generated/channel.js" */

/** @typedef {{token: string, character?: string}} PlayerAuth Without a character, the account's first plays. */

export const TIMEOUT_MS = 15_000;

/** A call that failed. Its message is fit to show to the player. */
export class ApiError extends Error {
  /**
   * @param {number} status 0 when no answer came.
   * @param {Partial<Problem>} problem
   */
  constructor(status, problem) {
    super(problem.detail ?? problem.title ?? `The server answered with error ${status}.`);
    this.status = status;
    this.code = problem.code;
    /** The player's place in the queue, from 1, when the realm is full. */
    this.position = problem.position;
  }
}

/**
 * Whether `error` says that the token is dead, so that trying again is of no use.
 * @param {unknown} error
 */
export function isSignedOut(error) {
  return error instanceof ApiError && error.status === 401;
}

/**
 * Whether `error` leaves it open what the server did, as a lost answer or a proxy's error does.
 * @param {unknown} error
 */
export function isUnanswered(error) {
  return error instanceof ApiError && (error.status === 0 || error.status >= 500);
}

/** @param {string} path */
export const apiUrl = (path) => new URL(`api/v1/${path}`, ROOT);

/** @type {() => Promise<RealmInfo>} */
export const getRealm = () => request("GET", "realm");

/**
 * The response has the only copy of the token, so a reload waits for it.
 * @type {(classId: string) => Promise<Guest>}
 */
export const createGuest = (classId) => postponeReload(request("POST", "guests", null, { class: classId }));

/**
 * With a guest's token, the account keeps that guest's character.
 * @type {(username: string, password: string, guest: string | null) => Promise<Registration>}
 */
export const createAccount = (username, password, guest) => request("POST", "accounts", guest, { username, password });

/** @type {(username: string, password: string) => Promise<Login>} */
export const createLogin = (username, password) => request("POST", "logins", null, { username, password });

/** @type {(token: string) => Promise<null>} */
export const deleteLogin = (token) => request("DELETE", "logins", token);

/** @type {(token: string) => Promise<Account>} */
export const getAccount = (token) => request("GET", "account", token);

/** @type {(token: string, password: string) => Promise<null>} */
export const deleteAccount = (token, password) => request("DELETE", "account", token, { password });

/** @type {(token: string, oldPassword: string, newPassword: string) => Promise<null>} */
export const setPassword = (token, oldPassword, newPassword) =>
  request("PUT", "account/password", token, { old_password: oldPassword, new_password: newPassword });

/** @type {(token: string, password: string) => Promise<NewRecoveryCode>} */
export const createRecoveryCode = (token, password) => request("POST", "account/recovery-code", token, { password });

/** @type {(username: string, code: string, password: string) => Promise<Registration>} */
export const createRecovery = (username, code, password) =>
  request("POST", "recoveries", null, { username, code, password });

/** @type {(token: string, name: string, classId: string) => Promise<Character>} */
export const createCharacter = (token, name, classId) => request("POST", "characters", token, { name, class: classId });

/** @type {(token: string, id: string) => Promise<null>} */
export const deleteCharacter = (token, id) => request("DELETE", `characters/${encodeURIComponent(id)}`, token);

/**
 * Reserves a place on a render node. The ticket works once.
 * @param {PlayerAuth} auth
 * @param {ViewSettings} settings What the connection will ask for, so that the place fits it.
 * @returns {Promise<Reservation>}
 */
export function createSession({ token, character }, settings) {
  return request("POST", "sessions", token, { character, settings });
}

/** @param {PlayerAuth} auth */
export async function leaveQueue({ token, character }) {
  const path = character ? `queue?${new URLSearchParams({ character })}` : "queue";
  // If this does not arrive, the place lapses by itself.
  await request("DELETE", path, token).catch(() => {});
}

/**
 * @param {{ticket: string, offer: string, settings: ViewSettings}} connection
 * @returns {Promise<ConnectionAnswer>}
 */
export function createConnection(connection) {
  return request("POST", "connections", null, connection);
}

/** @type {(key: string, offer: string) => Promise<Watcher>} */
export const createWatcher = (key, offer) => request("POST", "watchers", null, { key, offer });

/**
 * @param {string} method
 * @param {string} path
 * @param {string | null} [token]
 * @param {object} [body]
 */
export async function request(method, path, token, body) {
  const response = await send(method, path, token, body);
  return response.status === 204 ? null : response.json().catch(noAnswer);
}

/**
 * Like `request`, for an answer that may not be JSON.
 * @param {string} method
 * @param {string} path
 * @param {string | null} [token]
 * @param {object} [body]
 */
export async function send(method, path, token, body) {
  const headers = new Headers();
  if (token) headers.set("Authorization", `Bearer ${token}`);
  if (body) headers.set("Content-Type", "application/json");
  const options = { method, headers, body: JSON.stringify(body), signal: AbortSignal.timeout(TIMEOUT_MS) };
  const response = await fetch(apiUrl(path), options).catch(noAnswer);
  await checkRelease(response);
  if (response.ok) return response;
  // A proxy's error page is not JSON.
  throw new ApiError(response.status, await response.json().catch(() => ({})));
}

/** @returns {never} */
function noAnswer() {
  throw new ApiError(0, { detail: "The server cannot be reached." });
}
