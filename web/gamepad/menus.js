// Navigates any menu with a gamepad, through the controls that a mouse would use.

import { Panel } from "../hud/panel.js";
import { isCountField, stepCount } from "../input/count.js";
import { dropFocus, enter, focusedIn, moveFocus, shown } from "../input/focus.js";
import { Keypad, takesText } from "./keypad.js";

/** @import { Direction } from "../input/focus.js" */
/** @import { Prompt } from "./gamepad.js" */
/** @import { Button } from "./layout.js" */
/** @import { GamepadState } from "./reader.js" */

/** A direction that is held moves once, waits, and then runs. */
const FIRST_REPEAT_S = 0.4;
const REPEAT_S = 0.11;
/** A stick counts as a direction from this far over. */
const STICK_THRESHOLD = 0.5;
const SCROLL_PX_PER_S = 900;

/** @type {Button[]} */
const REPEATING = ["up", "down", "left", "right", "LB", "RB"];

/** The first button of whatever waits for the player's answer. */
export function pendingRequestButton() {
  return shown(document, "#top .request button, #unmute")[0];
}

/** Leaves the game for the buttons around it. */
export function openMenu() {
  (pendingRequestButton() ?? shown(document, "#arcade-leave, #toolbar button")[0])?.focus();
}

export class Menus {
  #keypad = new Keypad();
  /** @type {Button | undefined} */
  #held;
  #repeatsInS = 0;

  /**
   * @param {HTMLElement | null} menu Null in the game, so that a stick that is still pushed when a
   *   menu opens does not count as a new press.
   * @param {GamepadState} state
   */
  update(menu, state) {
    const step = this.#step(state, menu !== null);
    const buttons = [...state.pressed.filter((button) => !REPEATING.includes(button)), ...(step ? [step] : [])];
    if (!takesText(document.activeElement)) this.closeKeypad();
    if (!menu) return;
    // Elsewhere, a button without the focus was left so on purpose.
    if (menu.matches("#hud .panel") && !focusedIn(menu)) enter(menu);
    if (state.rightStick[1] !== 0) menu.scrollBy(0, state.rightStick[1] * SCROLL_PX_PER_S * state.seconds);
    for (const button of buttons) {
      if (this.#keypad.isOpen) this.#keypad.press(button);
      else this.#press(button, menu);
    }
  }

  closeKeypad() {
    this.#keypad.close();
  }

  /**
   * @param {HTMLElement} menu
   * @returns {Prompt[]}
   */
  prompts(menu) {
    if (this.#keypad.isOpen) return [];
    const control = focusedIn(menu);
    /** @type {(Prompt | false)[]} */
    const prompts = [
      isAdjustable(control) ? [["left", "right"], "Adjust"] : [["A"], pressLabel(control)],
      isCountField(control) && [["LB", "RB"], "Fewer, more"],
      !menu.matches("#title, #status, #arcade-over") && [["B"], "Back"],
    ];
    return prompts.filter((prompt) => prompt !== false);
  }

  /**
   * The repeating button, or the stick's direction, if it is due to act now.
   * @param {GamepadState} state
   * @param {boolean} isInMenu
   */
  #step({ down, leftStick, seconds }, isInMenu) {
    const held = REPEATING.find((button) => down.includes(button)) ?? directionOf(leftStick);
    const isNew = held !== this.#held;
    this.#held = held;
    this.#repeatsInS -= seconds;
    if (!isInMenu) this.#repeatsInS = Infinity;
    else if (isNew || this.#repeatsInS <= 0) {
      this.#repeatsInS = isNew ? FIRST_REPEAT_S : REPEAT_S;
      return held;
    }
    return undefined;
  }

  /**
   * @param {Button} button
   * @param {HTMLElement} menu
   */
  #press(button, menu) {
    const control = focusedIn(menu);
    switch (button) {
      case "A":
        if (!control) return enter(menu);
        if (takesText(control)) return this.#keypad.open(control);
        return control instanceof HTMLSelectElement ? adjust(control, 1) : control.click();
      case "B":
      case "view":
        return goBack(menu);
      case "menu":
        return menu.closest("#hud") ? Panel.dismissAll() : undefined;
      case "LB":
      case "RB":
        if (isCountField(control)) return stepCount(control, button === "RB" ? 1 : -1);
        return isAdjustable(control) ? adjust(control, button === "RB" ? 1 : -1) : undefined;
      case "left":
      case "right":
        return isAdjustable(control) ? adjust(control, button === "right" ? 1 : -1) : moveFocus(button);
      case "up":
      case "down":
        return moveFocus(button);
    }
  }
}

/** @param {HTMLElement} menu */
function goBack(menu) {
  if (menu instanceof HTMLDialogElement) {
    // As Esc would, so that a dialog which must be answered can refuse.
    if (menu.dispatchEvent(new Event("cancel", { cancelable: true }))) menu.close();
  } else if (menu.matches("#hud")) {
    Panel.dismissAll();
  } else if (menu.closest("#hud")) {
    const [closeButton] = shown(menu, ".close");
    if (closeButton) closeButton.click();
    else dropFocus();
  }
}

/**
 * @param {HTMLElement | null} control
 * @returns {control is HTMLInputElement | HTMLSelectElement}
 */
function isAdjustable(control) {
  return control?.matches("select, [type=range]") ?? false;
}

/**
 * @param {HTMLInputElement | HTMLSelectElement} control
 * @param {1 | -1} by
 */
function adjust(control, by) {
  if (control instanceof HTMLInputElement) control.stepUp(by);
  else control.selectedIndex = (control.selectedIndex + by + control.length) % control.length;
  for (const type of ["input", "change"]) control.dispatchEvent(new Event(type, { bubbles: true }));
}

/**
 * A button that shows only an icon is named here, since there is no hovering over it.
 * @param {HTMLElement | null} control
 */
function pressLabel(control) {
  if (takesText(control)) return "Type";
  return (control?.matches(".tool, #minimap") && control.ariaLabel) || "Choose";
}

/**
 * @param {[right: number, down: number]} stick
 * @returns {Direction | undefined}
 */
function directionOf([right, down]) {
  if (Math.hypot(right, down) < STICK_THRESHOLD) return undefined;
  if (Math.abs(right) > Math.abs(down)) return right > 0 ? "right" : "left";
  return down > 0 ? "down" : "up";
}
