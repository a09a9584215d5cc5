// Connects the keyboard, the mouse, fingers and gamepads to the game.

import { find } from "../dom.js";
import { bindGamepad } from "../gamepad/gamepad.js";
import { dropFocus } from "./focus.js";
import { showHints } from "./hints.js";
import { bindKeyboard } from "./keyboard.js";
import { bindMouse } from "./mouse.js";
import { ControlsPanel } from "./panel.js";
import { bindTouch } from "./touch.js";

/** @import { SendMessage } from "../stream/messages.js" */
/** @import { Playback } from "../stream/playback.js" */
/** @import { Shortcuts } from "./actions.js" */
/** @import { Controls } from "./controls.js" */
/** @import { PickTarget } from "./mouse.js" */

/**
 * @param {{controls: Controls, playback: Playback, send: SendMessage}} game
 * @param {Shortcuts} shortcuts
 * @param {Record<string, () => void>} fixedKeys
 */
export function bindInput({ controls, playback, send }, shortcuts, fixedKeys) {
  /** @type {PickTarget} */
  const pick = (clientX, clientY) => {
    const point = playback.locate(clientX, clientY);
    if (point && !controls.isOverhead) send({ type: "click", frame: playback.frame, ...point });
  };

  new ControlsPanel(controls);
  bindKeyboard(controls, shortcuts, fixedKeys);
  bindMouse(playback, controls, pick);
  bindTouch(playback.surface, controls, pick);
  bindGamepad(controls, shortcuts);
  find("#next-target").addEventListener("click", shortcuts.target);
  // Safari leaves the focus where it was, and with it a phone's keyboard.
  playback.surface.addEventListener("pointerdown", dropFocus);
  showHints();
}
