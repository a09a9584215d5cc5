// Numbers and messages as a player reads them.

/** @param {number} value */
export function figure(value) {
  return value.toLocaleString("en");
}

/** @param {number} change */
export function signed(change) {
  return `${change < 0 ? "−" : "+"}${figure(Math.abs(change))}`;
}

/**
 * @param {string} name
 * @param {number} count
 */
export function counted(name, count) {
  return count === 1 ? name : `${name} × ${figure(count)}`;
}

/**
 * The API's details are written for logs too, and need not be whole sentences.
 * @param {string} words
 */
export function sentence(words) {
  return words.replace(/^./, (first) => first.toUpperCase()).replace(/[^.!?]$/, "$&.");
}

/**
 * Without halves of surrogate pairs, which the server cannot read.
 * @param {string} typed
 */
export function wellFormed(typed) {
  return typed.replace(/\p{Surrogate}/gu, "\ufffd");
}
