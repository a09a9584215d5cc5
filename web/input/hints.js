// Keeps every hint true to the player's keys, keyboard and gamepad. An element with `data-hint`
// shows the key for that action, and one with `data-shortcut` shows it in its title.

import { make, setText } from "../dom.js";
import { buttonFor, padCaps } from "../gamepad/layout.js";
import { bindings } from "./bindings.js";
import { device } from "./device.js";
import { keycaps } from "./keycaps.js";

/** @import { Action } from "./actions.js" */

/** @param {() => void} listener */
export function onHintsChange(listener) {
  for (const source of [bindings, keycaps, padCaps, device]) source.addEventListener("change", listener);
}

/** @param {Action} action */
export function hint(action) {
  const element = make("kbd", {}, capOf(action));
  element.dataset.hint = action;
  return element;
}

/** @param {ParentNode} [within] */
export function showHints(within = document) {
  for (const element of within.querySelectorAll("[data-hint]")) {
    setText(element, capOf(/** @type {Action} */ (element.getAttribute("data-hint"))));
  }
  for (const element of within.querySelectorAll("[data-shortcut]")) {
    const code = bindings.keyOf(/** @type {Action} */ (element.getAttribute("data-shortcut")));
    const key = code && keycaps.of(code);
    element.ariaKeyShortcuts = key;
    // A skill has a tooltip of its own.
    if (element.ariaLabel && !element.hasAttribute("aria-describedby")) {
      element.setAttribute("title", key ? `${element.ariaLabel} (${key})` : element.ariaLabel);
    }
  }
}

/**
 * Empty when the device in use has no key for it.
 * @param {Action} action
 */
function capOf(action) {
  const button = buttonFor(action);
  const code = bindings.keyOf(action);
  if (device.kind === "gamepad") return button ? padCaps.of(button) : "";
  return device.kind === "keyboard" && code ? keycaps.of(code) : "";
}

onHintsChange(() => showHints());
