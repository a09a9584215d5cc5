// Keys go by position (`event.code`), so that they lie under the same fingers on every layout.

import { find } from "../dom.js";
import { isPlaying } from "../stream/status.js";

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
 * @param {Record<string, () => void>} shortcuts Keys that act once for each press: by position,
 *   or by the character that they type.
 */
export function bindKeyboard(controls, shortcuts) {
  addEventListener("keydown", (event) => {
    // macOS reports no key-up for a key that is let go while Command is down.
    if (event.metaKey) controls.releaseAll();
    if (!isPlaying() || belongsToBrowser(event)) return;

    const action = HELD_KEYS[event.code];
    const shortcut = shortcuts[event.key] ?? shortcuts[event.code];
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
  addEventListener("focusin", ({ target }) => takesEveryKey(target) && controls.releaseAll());

  // A button that was clicked would keep the focus, and take Enter from the chat and Tab from the fight.
  find("#hud").addEventListener(
    "click",
    ({ detail, target }) => detail > 0 && target instanceof Element && target.closest("button")?.blur(),
    { capture: true },
  );
}

/**
 * Whether the key is one of the browser's shortcuts, or moves around the page's own controls.
 * @param {KeyboardEvent} event
 */
function belongsToBrowser({ code, target, altKey, ctrlKey, metaKey, shiftKey }) {
  if (altKey || ctrlKey || metaKey) return true;
  if (!(target instanceof Element)) return false;
  if (document.querySelector("dialog[open]")) return true;
  if (takesEveryKey(target)) return code !== "Escape" || !!target.closest("#chat");
  if (code === "Tab") return shiftKey || !!target.closest("#hud");
  if (code.endsWith("Enter")) return target instanceof HTMLButtonElement;
  const isField = target instanceof HTMLInputElement || target instanceof HTMLSelectElement;
  return code.startsWith("Arrow") && isField;
}

/**
 * Whether keys that are pressed on `target` are typing, which must never move the character.
 * @param {EventTarget | null} target
 */
export function takesEveryKey(target) {
  return (
    target instanceof Element &&
    target.matches("input:is([type=text], [type=number]), #chat form *, #chat .lines, dialog *")
  );
}
