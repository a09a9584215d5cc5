// The orchestrator's HTTP API.

/** @import { SessionId, StreamSettings } from "./protocol.js" */

/**
 * @typedef {{id: string, name: string, description: string}} CharacterClass
 * @typedef {{name: string, classes: CharacterClass[]}} Realm
 */

const TIMEOUT_MS = 15_000;

/** A call that failed. Its message is fit to show to the player. */
export class ApiError extends Error {
  /**
   * @param {number} status 0 when no answer came.
   * @param {{title?: string, detail?: string, code?: string, position?: number}} problem
   */
  constructor(status, problem) {
    super(problem.detail ?? problem.title ?? `The server answered with error ${status}.`);
    this.status = status;
    this.code = problem.code;
    /** The player's place in the queue, from 1, when the realm is full. */
    this.position = problem.position;
  }
}

/** @returns {Promise<Realm>} */
export function getRealm() {
  return request("realm", {});
}

/**
 * @param {string} classId
 * @returns {Promise<{token: string}>}
 */
export function createGuest(classId) {
  return post("guests", { class: classId });
}

/**
 * Reserves a place on a render node. The ticket works once.
 * @param {string} token
 * @param {StreamSettings} settings What the connection will ask for, so that the place fits it.
 * @returns {Promise<{ticket: string}>}
 */
export function createSession(token, settings) {
  return post("sessions", { settings }, { Authorization: `Bearer ${token}` });
}

/** @param {string} token */
export async function leaveQueue(token) {
  // If this does not arrive, the place lapses by itself.
  await request("queue", { method: "DELETE", headers: { Authorization: `Bearer ${token}` } }).catch(() => {});
}

/**
 * @param {{ticket: string, offer: string, settings: StreamSettings}} connection
 * @returns {Promise<{answer: string, session: SessionId}>}
 */
export function createConnection(connection) {
  return post("connections", connection);
}

/**
 * @param {string} path
 * @param {object} body
 * @param {Record<string, string>} [headers]
 */
function post(path, body, headers) {
  return request(path, {
    method: "POST",
    headers: { "Content-Type": "application/json", ...headers },
    body: JSON.stringify(body),
  });
}

/**
 * @param {string} path
 * @param {RequestInit} options
 */
async function request(path, options) {
  const signal = AbortSignal.timeout(TIMEOUT_MS);
  const response = await fetch(`/api/v1/${path}`, { ...options, signal }).catch(() => {
    throw new ApiError(0, { detail: "The server cannot be reached." });
  });
  if (response.ok) return response.status === 204 ? null : response.json();
  // A proxy's error page is not JSON.
  throw new ApiError(response.status, await response.json().catch(() => ({})));
}
