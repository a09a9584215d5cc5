// Keys go by position (`event.code`), so that they lie under the same fingers on every layout.

import { isPlaying } from "./status.js";

/** @import { Action, Controls } from "./controls.js" */

/** @type {Record<string, Action>} */
const HELD_KEYS = {
  KeyW: "forward",
  KeyA: "left",
  KeyS: "back",
  KeyD: "right",
  ArrowUp: "forward",
  ArrowDown: "back",
  ArrowLeft: "turnLeft",
  ArrowRight: "turnRight",
  Digit1: 0,
  Digit2: 1,
  Digit3: 2,
  Digit4: 3,
  Digit5: 4,
  Digit6: 5,
};

/**
 * @param {Controls} controls
 * @param {Record<string, () => void>} shortcuts Keys that act once for each press.
 */
export function bindKeyboard(controls, shortcuts) {
  addEventListener("keydown", (event) => {
    // macOS reports no key-up for a key that is let go while Command is down.
    if (event.metaKey) controls.releaseAll();
    if (!isPlaying() || belongsToBrowser(event)) return;

    const action = HELD_KEYS[event.code];
    const shortcut = shortcuts[event.code];
    if (action === undefined && !shortcut) return;
    event.preventDefault();
    if (action !== undefined) controls.press(event.code, action);
    else if (!event.repeat) shortcut?.();
  });
  addEventListener("keyup", (event) => controls.release(event.code));

  // After any of these, key-ups go somewhere else.
  addEventListener("blur", () => controls.releaseAll());
  addEventListener("contextmenu", (event) => event.defaultPrevented || controls.releaseAll());
  document.addEventListener("visibilitychange", () => controls.releaseAll());
}

/**
 * Whether the key is one of the browser's shortcuts, or moves around the page's own controls.
 * @param {KeyboardEvent} event
 */
function belongsToBrowser({ code, target, altKey, ctrlKey, metaKey, shiftKey }) {
  if (altKey || ctrlKey || metaKey) return true;
  if (code === "Tab") return shiftKey || (target instanceof Element && !!target.closest(".panel"));
  const isField = target instanceof HTMLInputElement || target instanceof HTMLSelectElement;
  return code.startsWith("Arrow") && isField;
}
