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

const PROMPT = "Choose a key to change it.";

export class ControlsPanel {
  #panel = new Panel("controls");
  #view = new View(find(".keys", this.#panel.card));
  #message = find("[role=status]", this.#panel.card);
  #controls;
  /** @type {{action: Action, slot: number} | null} The slot that waits for a key. */
  #capturing = null;

  /** @param {Controls} controls */
  constructor(controls) {
    this.#controls = controls;
    this.#bindPreferences();
    this.#panel.onOpen = this.#panel.onClose = () => this.#endCapture(PROMPT);
    find("[name=reset]", this.#panel.card).addEventListener("click", () => {
      bindings.reset();
      this.#endCapture("Every key is back where it began.");
    });
    addEventListener("keydown", (event) => this.#captureKey(event), { capture: true });
    addEventListener("click", () => this.#capturing && this.#endCapture(PROMPT), { capture: true });
    onHintsChange(() => this.#draw());
  }

  #bindPreferences() {
    const speed = findAs("[name=turn_speed]", HTMLInputElement, this.#panel.card);
    const aims = findAs("[name=always_aims]", HTMLInputElement, this.#panel.card);
    const inverts = findAs("[name=inverts_pitch]", HTMLInputElement, this.#panel.card);
    const savedSpeed = load(speed.name);
    if (typeof savedSpeed === "number") speed.value = String(savedSpeed);
    aims.checked = load(aims.name) === true;
    inverts.checked = load(inverts.name) === true;
    const apply = () =>
      Object.assign(this.#controls, {
        turnSpeed: speed.valueAsNumber,
        alwaysAims: aims.checked,
        invertsPitch: inverts.checked,
      });
    apply();
    this.#panel.card.addEventListener("input", () => {
      save(speed.name, speed.valueAsNumber);
      save(aims.name, aims.checked);
      save(inverts.name, inverts.checked);
      apply().report();
    });
  }

  /** @param {KeyboardEvent} event */
  #captureKey(event) {
    if (!this.#capturing) return;
    event.preventDefault();
    event.stopImmediatePropagation();
    // The Enter that began this may still be down.
    if (event.repeat) return;
    const { action, slot } = this.#capturing;
    const { code } = event;
    if (code === "Escape") return this.#endCapture(PROMPT);
    if (!canBind(code)) return setText(this.#message, "The browser needs that key. Press another, or Esc.");

    const key = code === "Backspace" || code === "Delete" ? null : code;
    const conflict = key && bindings.actionOf(key);
    bindings.bind(action, slot, key);
    const changed = conflict && conflict !== action ? [action, conflict] : [action];
    this.#endCapture(changed.map(describeBinding).join(" "));
  }

  /**
   * @param {Action} action
   * @param {number} slot
   */
  #beginCapture(action, slot) {
    this.#controls.releaseAll();
    this.#capturing = { action, slot };
    setText(this.#message, `Press a key for “${ACTIONS[action].label}”. Delete clears it, and Esc keeps it.`);
    this.#draw();
  }

  /** @param {string} text */
  #endCapture(text) {
    this.#capturing = null;
    setText(this.#message, text);
    this.#draw();
  }

  #draw() {
    if (!this.#panel.isOpen) return;
    const caps = EVERY_ACTION.map((action) => bindings.slotsOf(action).map((code) => code && keycaps.of(code)));
    this.#view.show([caps, this.#capturing], () =>
      EVERY_ACTION.map((action, row) => {
        const isUnbound = bindings.keyOf(action) === null && ACTIONS[action].keys.length > 0;
        const keys = (caps[row] ?? []).map((cap, slot) => this.#key(action, slot, cap));
        return make("li", {}, make("span", isUnbound ? "worse" : "", ACTIONS[action].label), ...keys);
      }),
    );
  }

  /**
   * @param {Action} action
   * @param {number} slot
   * @param {string | null} cap
   */
  #key(action, slot, cap) {
    const isCapturing = this.#capturing?.action === action && this.#capturing.slot === slot;
    return button(isCapturing ? "…" : (cap ?? "–"), () => this.#beginCapture(action, slot), {
      name: `${action} ${slot}`,
      className: cap ? "" : "vacant",
      ariaLabel: `${ACTIONS[action].label}${slot > 0 ? ", spare key" : ""}: ${cap ?? "none"}`,
      ariaPressed: String(isCapturing),
    });
  }
}

/** @param {Action} action */
function describeBinding(action) {
  const caps = bindings.slotsOf(action).flatMap((code) => (code ? [keycaps.of(code)] : []));
  return `“${ACTIONS[action].label}” ${caps.length > 0 ? `is now ${caps.join(" or ")}` : "has no key"}.`;
}
