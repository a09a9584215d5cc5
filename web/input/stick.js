// The stick that appears under a thumb.

import { find } from "../dom.js";
import { applyDeadZone } from "./deadzone.js";

/** @import { Controls } from "./controls.js" */

/** How far the thumb goes for full speed. */
const REACH_PX = 44;
const DEAD_ZONE = 0.2;

export class Stick {
  #base = find("#stick");
  #knob = find("span", this.#base);
  #controls;
  #centre = { x: 0, y: 0 };

  /** @param {Controls} controls */
  constructor(controls) {
    this.#controls = controls;
  }

  /**
   * @param {number} x
   * @param {number} y
   */
  grab(x, y) {
    this.#centre = { x, y };
    this.#base.classList.add("held");
    this.push(x, y);
  }

  /**
   * A thumb that goes too far drags the stick along, so that turning back is never a long way.
   * @param {number} x
   * @param {number} y
   */
  push(x, y) {
    const shrink = Math.min(1, REACH_PX / Math.hypot(x - this.#centre.x, y - this.#centre.y));
    const across = (x - this.#centre.x) * shrink;
    const down = (y - this.#centre.y) * shrink;
    this.#centre = { x: x - across, y: y - down };
    this.#base.style.translate = `${this.#centre.x}px ${this.#centre.y}px`;
    this.#knob.style.translate = `${across}px ${down}px`;
    const [right, forward] = applyDeadZone(across / REACH_PX, -down / REACH_PX, DEAD_ZONE);
    this.#controls.tilt("stick", { right, forward, turn: 0 });
  }

  release() {
    this.#base.classList.remove("held");
    this.#base.style.translate = this.#knob.style.translate = "";
    this.#controls.release("stick");
  }
}
