// A simulated gamepad with the standard mapping.

import assert from "node:assert/strict";

const BUTTONS = "A B X Y LB RB LT RT view menu LS RS up down left right".split(" ");
/** More than any menu is long. */
const MAX_STEPS = 40;

/** Runs in the page, as one of its `initScripts`. */
export function simulateGamepad() {
  const buttons = Array.from({ length: 17 }, () => ({ pressed: false }));
  const pad = { id: "Simulated", index: 0, mapping: "standard", connected: false, axes: [0, 0, 0, 0], buttons };
  let onRead = () => {};
  navigator.getGamepads = () => {
    onRead();
    return [pad.connected ? structuredClone(pad) : null];
  };
  // Each change waits until the page has read it, so that none is missed however busy the machine is.
  const read = () => new Promise((resolve) => (onRead = resolve));
  window.gamepad = {
    plug(connected) {
      pad.connected = connected;
      dispatchEvent(new Event(connected ? "gamepadconnected" : "gamepaddisconnected"));
    },
    async set(button, ...states) {
      for (const pressed of states) {
        buttons[button].pressed = pressed;
        await read();
      }
    },
    tilt(axes) {
      pad.axes = axes;
      return read();
    },
  };
}

export class Gamepad {
  constructor(page) {
    this.page = page;
  }

  plug(connected = true) {
    return this.page.evaluate((state) => window.gamepad.plug(state), connected);
  }

  async press(...names) {
    for (const name of names) await this.#set(name, true, false);
  }

  hold(name) {
    return this.#set(name, true);
  }

  release(name) {
    return this.#set(name, false);
  }

  /** Each stick is [right, down]. */
  tilt({ left = [0, 0], right = [0, 0] } = {}) {
    return this.page.evaluate((axes) => window.gamepad.tilt(axes), [...left, ...right]);
  }

  /** Steers the focus to a control as a person would: up or down to its row, and then along it. */
  async reach(control) {
    await control.waitFor();
    for (let step = 0; step < MAX_STEPS; step++) {
      const way = await control.evaluate((goal) => {
        if (goal === document.activeElement) return null;
        const boxOf = (each) => (each.closest("label") ?? each).getBoundingClientRect();
        const [to, from] = [goal, document.activeElement].map(boxOf);
        if (to.top >= from.bottom) return "down";
        if (to.bottom <= from.top) return "up";
        return to.left > from.left ? "right" : "left";
      });
      if (!way) return;
      await this.press(way);
    }
    assert.fail(`the gamepad cannot reach ${control}`);
  }

  async choose(control) {
    await this.reach(control);
    await this.press("A");
  }

  /** Picks out `text` on the keyboard on the screen, which must be open. */
  async type(text) {
    for (const letter of text) {
      const [down, right] = await this.page.locator("#keypad").evaluate((keypad, wanted) => {
        const placeOf = (key) => [key.parentNode, key].map((each) => [...each.parentNode.children].indexOf(each));
        const to = placeOf([...keypad.querySelectorAll(".row span")].find((key) => key.textContent === wanted));
        return placeOf(keypad.querySelector(".chosen")).map((from, axis) => to[axis] - from);
      }, letter);
      await this.press(...Array(Math.abs(down)).fill(down > 0 ? "down" : "up"));
      await this.press(...Array(Math.abs(right)).fill(right > 0 ? "right" : "left"), "A");
    }
  }

  #set(name, ...states) {
    return this.page.evaluate((change) => window.gamepad.set(...change), [BUTTONS.indexOf(name), ...states]);
  }
}
