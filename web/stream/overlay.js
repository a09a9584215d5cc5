// The overlay that covers the picture while there is none to see, for a player or a watcher.

import { find, setText } from "../dom.js";

export const BLOCKED =
  "The server answered, but its video cannot reach you. A firewall or VPN may be in the way, so try another " +
  "network. If this is your server, its log names the setting to check.";

const overlay = find("#status");
const button = find("button", overlay);
const exitLink = find("a", overlay);

export function isShown() {
  return !overlay.hidden;
}

export function hide() {
  overlay.hidden = true;
}

/**
 * @param {string} title
 * @param {string} text
 * @param {{label: string, onPress: () => void}} [action]
 */
export function show(title, text, action) {
  setText(find("h2", overlay), title);
  setText(find("p", overlay), text);
  setText(button, action?.label ?? "");
  button.onclick = action?.onPress ?? null;
  button.hidden = !action;
  exitLink.hidden = true;
  overlay.hidden = false;
}

/**
 * For when there is nothing to press, and little reason to stay.
 * @param {string} title
 * @param {string} text
 */
export function showWithExitLink(title, text) {
  show(title, text);
  exitLink.hidden = false;
}

/**
 * @param {string} title
 * @param {string} text
 * @param {string} label
 * @returns {Promise<void>} Resolves when the button is pressed.
 */
export function ask(title, text, label) {
  return new Promise((resolve) => {
    show(title, text, { label, onPress: () => resolve() });
    exitLink.hidden = false;
    button.focus();
  });
}
