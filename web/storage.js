// What this browser remembers. Where storage is blocked or full, it lasts until the page closes.

/** @type {Map<string, unknown>} */
const unsaved = new Map();

/**
 * @param {string} key
 * @returns {unknown} Anything at all: people and older versions of the page write here too.
 */
export function load(key) {
  if (unsaved.has(key)) return unsaved.get(key);
  try {
    return JSON.parse(localStorage.getItem(`realmcast.${key}`) ?? "null");
  } catch {
    return null;
  }
}

/**
 * @param {string} key
 * @param {unknown} value
 */
export function save(key, value) {
  try {
    localStorage.setItem(`realmcast.${key}`, JSON.stringify(value));
    unsaved.delete(key);
  } catch {
    unsaved.set(key, value);
  }
}
