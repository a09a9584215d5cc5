// The routes under /api/v1/admin/, and the token that opens them.

import { request, send } from "../api.js";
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

/** Takes up the token from before a reload, and says whether there was one. */
export function recallToken() {
  try {
    token = sessionStorage.getItem(TOKEN_KEY);
  } catch {
    // Storage is blocked, so the token is asked for again.
  }
  return token !== null;
}

/**
 * Keeps a token for this tab alone, if the server accepts it.
 * @param {string} offered
 */
export async function signIn(offered) {
  await request("GET", "admin/farm", offered);
  token = offered;
  try {
    sessionStorage.setItem(TOKEN_KEY, offered);
  } catch {
    // Storage is blocked, so the token lasts until the page closes.
  }
}

export function forgetToken() {
  token = null;
  try {
    sessionStorage.removeItem(TOKEN_KEY);
  } catch {
    // Storage is blocked, so it holds nothing.
  }
}

/** @type {(method: string, path: string, body?: object) => Promise<any>} */
const call = (method, path, body) => request(method, `admin/${path}`, token, body);

/** @type {<Part extends keyof DashboardData>(part: Part) => Promise<DashboardData[Part]>} */
export const read = (part) => call("GET", part);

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

/** @type {(order: "start" | "retire" | "move", name: string, engine: string) => Promise<unknown>} */
export const orderModule = (order, name, engine) =>
  call("POST", `modules/${encodeURIComponent(name)}/${order}`, { engine });

/** @type {() => Promise<Blob>} */
export const getCallGraph = async () => (await send("GET", "admin/modules.dot", token)).blob();
