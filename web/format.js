// Formats numbers and messages for a player.

/** @param {number} value */
export function formatNumber(value) {
  return value.toLocaleString("en");
}

/** @param {number} change */
export function formatSigned(change) {
  return `${change < 0 ? "−" : "+"}${formatNumber(Math.abs(change))}`;
}

/**
 * @param {string} name
 * @param {number} count
 */
export function formatCount(name, count) {
  return count === 1 ? name : `${name} × ${formatNumber(count)}`;
}

/**
 * The API's details are written for logs too, and need not be whole sentences.
 * @param {string} text
 */
export function toSentence(text) {
  return text.replace(/^./, (first) => first.toUpperCase()).replace(/[^.!?]$/, "$&.");
}

/**
 * Without halves of surrogate pairs, which the server cannot read.
 * @param {string} typed
 */
export function toWellFormed(typed) {
  return typed.replace(/\p{Surrogate}/gu, "\ufffd");
}
