// Keys, in the game and in its menus.

import { find } from "../dom.js";
import { isPlaying } from "../stream/status.js";
import { isHeld } from "./actions.js";
import { bindings } from "./bindings.js";
import { device } from "./device.js";
import { capturesTyping, moveFocus } from "./focus.js";

/** @import { Shortcuts } from "./actions.js" */
/** @import { Controls } from "./controls.js" */
/** @import { Direction } from "./focus.js" */

/** @type {Record<string, Direction>} */
const ARROWS = { ArrowUp: "up", ArrowDown: "down", ArrowLeft: "left", ArrowRight: "right" };

/**
 * @param {Controls} controls
 * @param {Shortcuts} shortcuts
 * @param {Record<string, () => void>} fixed Keys that cannot be rebound, by what they type.
 */
export function bindKeyboard(controls, shortcuts, fixed) {
  addEventListener("keydown", (event) => {
    // macOS reports no key-up for a key that is let go while Command is down.
    if (event.metaKey) controls.releaseAll();
    // A phone's own keyboard sends keys too, and so do its volume buttons.
    if (!capturesTyping(event.target) && bindings.actionOf(event.code)) device.use("keyboard");
    if (event.altKey || event.ctrlKey || event.metaKey || navigatesMenu(event)) return;
    if (!isPlaying() || belongsToPage(event)) return;

    const action = bindings.actionOf(event.code);
    if (action === "target" && controls.isOverhead) return;
    if (action && isHeld(action)) {
      event.preventDefault();
      return controls.press(event.code, action);
    }
    const shortcut = action ? shortcuts[action] : fixed[event.key];
    if (!shortcut) return;
    event.preventDefault();
    if (!event.repeat) shortcut();
  });
  addEventListener("keyup", (event) => controls.release(event.code));

  // After any of these, key-ups go somewhere else.
  addEventListener("blur", () => controls.releaseAll());
  addEventListener("contextmenu", (event) => event.defaultPrevented || controls.releaseAll());
  document.addEventListener("visibilitychange", () => controls.releaseAll());
  addEventListener("focusin", ({ target }) => capturesTyping(target) && controls.releaseAll());

  // A button that was clicked would keep the focus, and take Enter from the chat and Tab from the fight.
  find("#hud").addEventListener(
    "click",
    ({ detail, target }) => detail > 0 && target instanceof Element && target.closest("button")?.blur(),
    { capture: true },
  );
}

/**
 * Moves the focus from button to button by the arrow keys, which are all that a television's remote has.
 * @param {KeyboardEvent} event
 */
function navigatesMenu(event) {
  const direction = ARROWS[event.key];
  if (!direction || !(event.target instanceof Element) || !event.target.matches("button, a")) return false;
  event.preventDefault();
  // A key that was still down from the game when a menu took the focus chooses nothing.
  if (!event.repeat) moveFocus(direction);
  return true;
}

/**
 * Whether the key works the page's own controls.
 * @param {KeyboardEvent} event
 */
function belongsToPage({ code, target, shiftKey }) {
  if (!(target instanceof Element)) return false;
  if (document.querySelector("dialog[open]")) return true;
  if (capturesTyping(target)) return code !== "Escape" || !!target.closest("#chat");
  if (code === "Tab") return shiftKey || !!target.closest("#hud");
  if (code.endsWith("Enter")) return target.matches("button, a");
  if (code === "Space") return target.matches("button, input, select");
  if (/^(Page|Home$|End$)/.test(code)) return !!target.closest(".panel");
  return code.startsWith("Arrow") && target.matches("input, select");
}
