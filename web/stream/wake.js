// The moments when a page's attention or its network may have changed.

const HEARTBEAT_MS = 1000;
/** No event reports a sleep, but the clock runs on while timers do not. */
const SLEPT_MS = 4000;

/** @type {(() => void)[]} */
const awaitingWake = [];
/** @type {(() => void)[]} */
const awaitingHiding = [];

/**
 * Resolves when the device next wakes, changes network or shows this tab. The old path may be dead by then,
 * and a new one worth trying.
 * @returns {Promise<void>}
 */
export function nextWake() {
  return new Promise((resolve) => awaitingWake.push(resolve));
}

/**
 * Resolves when the tab is hidden, which it may be already.
 * @returns {Promise<void>}
 */
export function whenHidden() {
  return document.hidden ? Promise.resolve() : new Promise((resolve) => awaitingHiding.push(resolve));
}

/** @param {(() => void)[]} waiting */
function release(waiting) {
  for (const resolve of waiting.splice(0)) resolve();
}

const wake = () => release(awaitingWake);

addEventListener("online", wake);
// From Wi-Fi to a mobile network, a phone is never offline. Only Chromium reports that.
/** @type {{connection?: EventTarget}} */ (navigator).connection?.addEventListener("change", wake);
document.addEventListener("visibilitychange", () => release(document.hidden ? awaitingHiding : awaitingWake));

let lastHeartbeat = Date.now();
setInterval(() => {
  // A hidden tab's timers are late as a rule.
  if (Date.now() - lastHeartbeat > SLEPT_MS && !document.hidden) wake();
  lastHeartbeat = Date.now();
}, HEARTBEAT_MS);
