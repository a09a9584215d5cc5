// The Controls panel: how the camera and the mouse behave, and which key does what.

import { button, find, findAs, make, setText } from "../dom.js";
import { Panel } from "../hud/panel.js";
import { load, save } from "../storage.js";
import { View } from "../view.js";
import { ACTIONS, EVERY_ACTION } from "./actions.js";
import { bindings, canBind } from "./bindings.js";
import { onHintsChange } from "./hints.js";
import { keycaps } from "./keycaps.js";

/** @import { Action } from "./actions.js" */
/** @import { Controls } from "./controls.js" */

const INVITATION = "Choose a key to change it.";

export class ControlsPanel {
  #panel = new Panel("controls");
  #view = new View(find(".keys", this.#panel.card));
  #message = find("[role=status]", this.#panel.card);
  #controls;
  /** @type {{action: Action, slot: number} | null} The place that waits for a key. */
  #awaited = null;

  /** @param {Controls} controls */
  constructor(controls) {
    this.#controls = controls;
    this.#bindPreferences();
    this.#panel.onOpen = this.#panel.onClose = () => this.#settle(INVITATION);
    find("[name=reset]", this.#panel.card).addEventListener("click", () => {
      bindings.reset();
      this.#settle("Every key is back where it began.");
    });
    addEventListener("keydown", (event) => this.#take(event), { capture: true });
    addEventListener("click", () => this.#awaited && this.#settle(INVITATION), { capture: true });
    onHintsChange(() => this.#draw());
  }

  #bindPreferences() {
    const speed = findAs("[name=turn_speed]", HTMLInputElement, this.#panel.card);
    const aims = findAs("[name=always_aims]", HTMLInputElement, this.#panel.card);
    const savedSpeed = load(speed.name);
    if (typeof savedSpeed === "number") speed.value = String(savedSpeed);
    aims.checked = load(aims.name) === true;
    const apply = () => Object.assign(this.#controls, { turnSpeed: speed.valueAsNumber, alwaysAims: aims.checked });
    apply();
    this.#panel.card.addEventListener("input", () => {
      save(speed.name, speed.valueAsNumber);
      save(aims.name, aims.checked);
      apply().report();
    });
  }

  /** @param {KeyboardEvent} event */
  #take(event) {
    if (!this.#awaited) return;
    event.preventDefault();
    event.stopImmediatePropagation();
    // The Enter that began this may still be down.
    if (event.repeat) return;
    const { action, slot } = this.#awaited;
    const { code } = event;
    if (code === "Escape") return this.#settle(INVITATION);
    if (!canBind(code)) return setText(this.#message, "The browser needs that key. Press another, or Esc.");

    const key = code === "Backspace" || code === "Delete" ? null : code;
    const rival = key && bindings.actionOf(key);
    bindings.bind(action, slot, key);
    this.#settle(rival && rival !== action ? `${standing(action)} ${standing(rival)}` : standing(action));
  }

  /**
   * @param {Action} action
   * @param {number} slot
   */
  #await(action, slot) {
    this.#controls.releaseAll();
    this.#awaited = { action, slot };
    setText(this.#message, `Press a key for “${ACTIONS[action].label}”. Delete clears it, and Esc keeps it.`);
    this.#draw();
  }

  /** @param {string} words */
  #settle(words) {
    this.#awaited = null;
    setText(this.#message, words);
    this.#draw();
  }

  #draw() {
    if (!this.#panel.isOpen) return;
    const caps = EVERY_ACTION.map((action) => bindings.slotsOf(action).map((code) => code && keycaps.of(code)));
    this.#view.show([caps, this.#awaited], () =>
      EVERY_ACTION.map((action, row) => {
        const isLost = bindings.keyOf(action) === null && ACTIONS[action].keys.length > 0;
        const keys = (caps[row] ?? []).map((cap, slot) => this.#key(action, slot, cap));
        return make("li", {}, make("span", isLost ? "worse" : "", ACTIONS[action].label), ...keys);
      }),
    );
  }

  /**
   * @param {Action} action
   * @param {number} slot
   * @param {string | null} cap
   */
  #key(action, slot, cap) {
    const isAwaited = this.#awaited?.action === action && this.#awaited.slot === slot;
    return button(isAwaited ? "…" : (cap ?? "–"), () => this.#await(action, slot), {
      name: `${action} ${slot}`,
      className: cap ? "" : "vacant",
      ariaLabel: `${ACTIONS[action].label}${slot > 0 ? ", spare key" : ""}: ${cap ?? "none"}`,
      ariaPressed: String(isAwaited),
    });
  }
}

/** @param {Action} action */
function standing(action) {
  const caps = bindings.slotsOf(action).flatMap((code) => (code ? [keycaps.of(code)] : []));
  return `“${ACTIONS[action].label}” ${caps.length > 0 ? `is now ${caps.join(" or ")}` : "has no key"}.`;
}
