// The routes under /api/v1/admin/, and the token that opens them.

import { request, send } from "../api.js";
import { postponeReload } from "../release.js";
import { storageKey } from "../storage.js";

/** @import { Decision, Drain, Engine, Farm, PlaySession } from "../generated/api.js" */
/** @import { QueuedPlayer, Scale, Session, ZoneStatus } from "../generated/api.js" */

/**
 * What the dashboard polls, by route.
 * @typedef {{farm: Farm, sessions: Session[], queue: QueuedPlayer[], zones: ZoneStatus[], decisions: Decision[],
 *   modules: Engine[]}} DashboardData
 */

const TOKEN_KEY = storageKey("admin-token");

/** @type {string | null} */
let token = null;

/** Restores the token from before a reload, and says whether there was one. */
export function restoreToken() {
  try {
    token = sessionStorage.getItem(TOKEN_KEY);
  } catch {
    // Storage is blocked, so the token is asked for again.
  }
  return token !== null;
}

/**
 * Keeps a token for this tab alone, if the server accepts it.
 * @param {string} candidate
 */
export async function signIn(candidate) {
  await postponeReload(request("GET", "admin/farm", candidate));
  token = candidate;
  try {
    sessionStorage.setItem(TOKEN_KEY, candidate);
  } catch {
    // Storage is blocked, so the token lasts until the page closes.
  }
}

export function clearToken() {
  token = null;
  try {
    sessionStorage.removeItem(TOKEN_KEY);
  } catch {
    // Storage is blocked, so it holds nothing.
  }
}

/** @type {(method: string, path: string, body?: object) => Promise<any>} */
const call = (method, path, body) => request(method, `admin/${path}`, token, body);

/** @type {<Endpoint extends keyof DashboardData>(endpoint: Endpoint) => Promise<DashboardData[Endpoint]>} */
export const read = (endpoint) => call("GET", endpoint);

/** @type {(filters: URLSearchParams) => Promise<PlaySession[]>} */
export const getHistory = (filters) => call("GET", `history?${filters}`);

/** @type {(id: string) => Promise<Drain>} */
export const drain = (id) => call("POST", `nodes/${encodeURIComponent(id)}/drain`, {});

/** @type {(id: string) => Promise<Drain>} */
export const undoDrain = (id) => call("DELETE", `nodes/${encodeURIComponent(id)}/drain`);

/** @type {(nodes: number | null) => Promise<Scale>} */
export const setScale = (nodes) => call("PUT", "scale", { nodes });

/** @type {(character: string, reason: string) => Promise<unknown>} */
export const kick = (character, reason) => call("POST", "kick", { character, reason });

/** @type {(action: "start" | "retire" | "move", name: string, engine: string) => Promise<unknown>} */
export const controlModule = (action, name, engine) =>
  call("POST", `modules/${encodeURIComponent(name)}/${action}`, { engine });

/** @type {() => Promise<Blob>} */
export const getCallGraph = async () => (await send("GET", "admin/modules.dot", token)).blob();
