// A gamepad's buttons: where they are, what is printed on them, and what they do in the game.

/** @import { Action } from "../input/actions.js" */

/** In the order of the standard mapping, by their names on an Xbox pad. */
export const BUTTONS = /** @type {const} */ ([
  "A",
  "B",
  "X",
  "Y",
  "LB",
  "RB",
  "LT",
  "RT",
  "view",
  "menu",
  "LS",
  "RS",
  "up",
  "down",
  "left",
  "right",
]);

/** @typedef {typeof BUTTONS[number]} Button */

/** @type {Partial<Record<Button, Action>>} */
export const IN_THE_WORLD = {
  RT: "skill1",
  X: "skill2",
  Y: "skill3",
  B: "skill4",
  RB: "skill5",
  LT: "skill6",
  LB: "target",
  A: "talk",
  LS: "jump",
  up: "potion",
  down: "chat",
  left: "quests",
  right: "bag",
  view: "map",
};

/** @type {Partial<Record<Button, Action>>} */
export const IN_THE_MAZE = { up: "forward", down: "back", left: "left", right: "right" };

/** @type {Partial<Record<Button, string>>} */
const SYMBOLS = { view: "❐", menu: "☰", up: "▲", down: "▼", left: "◀", right: "▶" };
/** @type {[vendor: RegExp, caps: Partial<Record<Button, string>>][]} By name or USB vendor. */
const VENDORS = [
  [
    /054c|dualsense|dualshock/i,
    { A: "✕", B: "○", X: "□", Y: "△", LB: "L1", RB: "R1", LT: "L2", RT: "R2", LS: "L3", RS: "R3" },
  ],
  [/057e|joy-con/i, { A: "B", B: "A", X: "Y", Y: "X", LB: "L", RB: "R", LT: "ZL", RT: "ZR", view: "−", menu: "+" }],
];

/** @param {Action} action */
export function buttonFor(action) {
  return BUTTONS.find((button) => IN_THE_WORLD[button] === action);
}

/** Fires "change". */
class PadCaps extends EventTarget {
  #id = "";
  #caps = SYMBOLS;

  /** @param {Button} button */
  of(button) {
    // The selector keeps a phone from drawing a triangle as an emoji.
    return (this.#caps[button] ?? button).replace(/[◀▶]/, "$&\ufe0e");
  }

  /** @param {string} id The browser's name for the pad in use. */
  setPad(id) {
    if (id === this.#id) return;
    this.#id = id;
    this.#caps = { ...SYMBOLS, ...VENDORS.find(([vendor]) => vendor.test(id))?.[1] };
    this.dispatchEvent(new Event("change"));
  }
}

export const padCaps = new PadCaps();
