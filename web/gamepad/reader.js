// Reads the gamepad that was used last. Browsers have no button events, so it polls.

import { applyDeadZone } from "../input/deadzone.js";
import { BUTTONS, padCaps } from "./layout.js";

/** @import { Button } from "./layout.js" */

/**
 * @typedef {object} GamepadState
 * @property {Button[]} down
 * @property {Button[]} pressed Those that were not down the time before.
 * @property {[right: number, down: number]} leftStick
 * @property {[right: number, down: number]} rightStick
 * @property {number} seconds Since the time before.
 */

const POLL_MS = 12;
/** Worn sticks rest as far off as this. */
const DEAD_ZONE = 0.2;
/** After a stall, one step covers at most this much time. */
const MAX_STEP_S = 0.1;

/**
 * Polls only while a pad is plugged in. One that is unplugged, or whose window has lost the focus,
 * reads as let go.
 * @param {(state: GamepadState) => void} onState
 */
export function readGamepads(onState) {
  /** @type {Button[]} */
  let before = [];
  let index = -1;
  let timer = 0;
  let readAt = 0;
  let hasFocus = true;

  const poll = () => {
    const pads = (navigator.getGamepads?.() ?? []).filter((pad) => pad !== null).filter((pad) => pad.connected);
    const last = pads.find((pad) => pad.index === index);
    const chosen = [last, ...pads].find((pad) => pad && isInUse(pad)) ?? last;
    const pad = hasFocus ? chosen : undefined;
    index = chosen?.index ?? -1;
    if (pad) padCaps.setPad(pad.id);

    const now = performance.now();
    const down = BUTTONS.filter((_, buttonIndex) => pad?.buttons[buttonIndex]?.pressed);
    const pressed = down.filter((button) => !before.includes(button));
    const seconds = Math.min(MAX_STEP_S, (now - readAt) / 1000);
    before = down;
    readAt = now;
    clearTimeout(timer);
    if (pads.length > 0) timer = setTimeout(poll, POLL_MS);
    onState({ down, pressed, leftStick: stick(pad, 0), rightStick: stick(pad, 2), seconds });
  };

  addEventListener("gamepadconnected", poll);
  addEventListener("gamepaddisconnected", poll);
  addEventListener("blur", () => (hasFocus = false));
  addEventListener("focus", () => (hasFocus = true));
  poll();
}

/**
 * Pedals and some mice pose as gamepads with an axis at its end, so only a real pad's sticks count.
 * @param {Gamepad} pad
 */
function isInUse(pad) {
  const isTilted = [...stick(pad, 0), ...stick(pad, 2)].some((along) => along !== 0);
  return pad.buttons.some(({ pressed }) => pressed) || (pad.mapping === "standard" && isTilted);
}

/**
 * @param {Gamepad | undefined} pad
 * @param {number} firstAxis
 */
function stick(pad, firstAxis) {
  return applyDeadZone(pad?.axes[firstAxis] ?? 0, pad?.axes[firstAxis + 1] ?? 0, DEAD_ZONE);
}
