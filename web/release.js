// Reloads a page that is from another release than its server, so that the two speak the same protocol.

import { storageKey } from "./storage.js";
import { sleep } from "./time.js";

/** The server writes this hash into each page, and sends its own as a header with each response. */
const PAGE_RELEASE = document.querySelector("meta[name=release]")?.getAttribute("content");
const HEADER = "Realmcast-Release";

/** Behind a load balancer two releases may answer in turn, so a tab reloads for each at most this often. */
const RELOAD_INTERVAL_MS = 10 * 60_000;
/** A page that still runs after this long has had its reload cancelled. */
const RELOAD_TIMEOUT_MS = 5000;

/** @type {string | null} The latest release that a response named, unless that is the page's own. */
let serverRelease = null;
let postponements = 0;
let reloading = Promise.resolve();

/**
 * Reloads if `response` is from another release: now, or when nothing postpones it any longer.
 * @param {Response} response
 * @returns Pending during a reload, so that the old page does not act on the response.
 */
export function checkRelease(response) {
  const release = response.headers.get(HEADER);
  // A proxy may strip the header, and its error pages have none.
  if (release && PAGE_RELEASE) serverRelease = release === PAGE_RELEASE ? null : release;
  reloadIfDue();
  return reloading;
}

/**
 * Keeps the page from reloading until `work` has settled, since a reload would lose it.
 * @template T
 * @param {Promise<T>} work
 */
export function postponeReload(work) {
  postponements++;
  return work.finally(() => {
    postponements--;
    // In a later task, so that the caller can first store the result or open the next dialog.
    setTimeout(reloadIfDue);
  });
}

/** Whether this page has lately replaced one from another release. */
export function wasUpgraded() {
  return !!PAGE_RELEASE && hasReloadedFor(PAGE_RELEASE);
}

function reloadIfDue() {
  if (!serverRelease || postponements > 0 || hasReloadedFor(serverRelease)) return;
  try {
    sessionStorage.setItem(storageKey(`reloaded.${serverRelease}`), String(Date.now()));
  } catch {
    // With no record of this reload, the next page could repeat it for ever.
    return;
  }
  reloading = sleep(RELOAD_TIMEOUT_MS);
  location.reload();
}

/** @param {string} release */
function hasReloadedFor(release) {
  try {
    return Date.now() - Number(sessionStorage.getItem(storageKey(`reloaded.${release}`))) < RELOAD_INTERVAL_MS;
  } catch {
    return false;
  }
}
