// A gamepad plays the game, or navigates whichever menu lies over it.

import { find, make } from "../dom.js";
import { isHeld } from "../input/actions.js";
import { applyDeadZone } from "../input/deadzone.js";
import { defaultDevice, device } from "../input/device.js";
import { currentMenu } from "../input/focus.js";
import { View } from "../view.js";
import { BUTTONS, IN_THE_MAZE, IN_THE_WORLD, padCaps } from "./layout.js";
import { Menus, openMenu, pendingRequestButton } from "./menus.js";
import { readGamepads } from "./reader.js";

/** @import { Shortcuts } from "../input/actions.js" */
/** @import { Controls } from "../input/controls.js" */
/** @import { Button } from "./layout.js" */
/** @import { GamepadState } from "./reader.js" */

/** @typedef {[buttons: Button[], effect: string]} Prompt */

const ZOOM_PER_S = 0.8;
const PITCH_RADIANS_PER_S = 1.4;
/** A thumb that turns the camera drifts up and down too, which must not change the pitch. */
const PITCH_DEAD_ZONE = 0.25;

/**
 * @param {Controls} controls
 * @param {Shortcuts} shortcuts
 */
export function bindGamepad(controls, shortcuts) {
  const menus = new Menus();
  const bar = find("#pad-prompts");
  const prompts = new View(bar);

  /** @param {GamepadState} state */
  function play({ down, pressed, leftStick: [right, back], rightStick: [turn, lean], seconds }) {
    // Pressed in, the right stick does nothing but zoom.
    const isZooming = down.includes("RS");
    controls.tilt("gamepad", { right, forward: -back, turn: isZooming ? 0 : -turn });
    const [pitch] = applyDeadZone(lean, 0, PITCH_DEAD_ZONE);
    if (isZooming && lean !== 0) controls.zoomBy(lean * ZOOM_PER_S * seconds);
    else if (pitch !== 0) controls.turnBy(0, pitch * PITCH_RADIANS_PER_S * seconds);
    for (const button of pressed) {
      const action = (controls.isOverhead ? IN_THE_MAZE : IN_THE_WORLD)[button];
      if (button === "menu") openMenu();
      else if (action && isHeld(action)) controls.press(`gamepad ${button}`, action);
      else if (action) shortcuts[action]();
    }
  }

  /** @returns {Prompt[]} */
  function promptsInPlay() {
    /** @type {Prompt} */
    const menu = [["menu"], pendingRequestButton() ? "Answer" : "Menu"];
    return controls.isOverhead ? [menu] : [[["LB"], "Target"], menu];
  }

  readGamepads((state) => {
    const isTilted = [...state.leftStick, ...state.rightStick].some((along) => along !== 0);
    if (state.pressed.length > 0 || isTilted) device.use("gamepad");
    const isActive = device.kind === "gamepad";
    const menu = isActive ? currentMenu() : null;
    for (const button of BUTTONS) {
      if (menu || !state.down.includes(button)) controls.release(`gamepad ${button}`);
    }
    if (menu || !isTilted) controls.release("gamepad");
    if (!isActive) return;

    menus.update(menu, state);
    if (!menu) play(state);

    // Nothing outside a modal dialog can lie over it.
    const container = menu?.closest("dialog") ?? document.body;
    if (bar.parentElement !== container) container.append(bar);
    const shown = menu ? menus.prompts(menu) : promptsInPlay();
    const captioned = shown.map(([buttons, effect]) => ({ caps: buttons.map((each) => padCaps.of(each)), effect }));
    prompts.show(captioned, () =>
      captioned.map(({ caps, effect }) => make("li", {}, ...caps.map((cap) => make("kbd", {}, cap)), effect)),
    );
  });
  device.addEventListener("change", () => menus.closeKeypad());
  addEventListener("gamepaddisconnected", () => device.kind === "gamepad" && device.use(defaultDevice()));
}
