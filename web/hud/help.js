// The help panel, for the input device in use.

import { find, make } from "../dom.js";
import { padCaps } from "../gamepad/layout.js";
import { device } from "../input/device.js";
import { hint, onHintsChange } from "../input/hints.js";
import { load, save } from "../storage.js";
import { Panel, isCompact } from "./panel.js";

/** @import { Child } from "../dom.js" */
/** @import { IssueCommand, WelcomeMessage } from "../stream/messages.js" */

/** @typedef {Record<typeof device.kind, () => [how: Child[], what: string][]>} HelpRows */

const SEEN = "help_closed";
/** Its row is left out where nobody can jump. */
const JUMP = "Jump";

/** @type {HelpRows} */
const IN_THE_WORLD = {
  keyboard: () => [
    [[hint("forward"), hint("left"), hint("back"), hint("right")], "Move"],
    [[hint("jump")], JUMP],
    [[hint("turnLeft"), hint("turnRight"), " or drag"], "Turn"],
    [[hint("lookUp"), hint("lookDown"), " or drag"], "Look up, down"],
    [["Wheel"], "Zoom"],
    [[hint("target"), " or click"], "Target"],
    [["Hold ", hint("skill1"), "– ", hint("skill6")], "Use skills"],
    [["Hold ", hint("aim")], "Aim by mouse"],
    [[hint("potion"), hint("talk")], "Potion, talk"],
    [[hint("bag"), hint("quests"), hint("map")], "Bag, log, map"],
    [[hint("chat")], "Chat"],
    [[hint("help")], "This card"],
  ],
  gamepad: () => [
    [["Left stick"], "Move"],
    [["Press ", hint("jump")], JUMP],
    [["Right stick"], "Look around"],
    [["Hold ", make("kbd", {}, padCaps.of("RS")), " and push"], "Zoom"],
    [[hint("target")], "Target"],
    [["Hold ", hint("skill1")], "Attack"],
    [[hint("potion"), hint("talk")], "Potion, talk"],
    [[hint("bag"), hint("quests"), hint("map")], "Bag, log, map"],
    [[hint("chat")], "Chat"],
    [[make("kbd", {}, padCaps.of("menu"))], "Everything else"],
  ],
  touch: () => [
    [["Drag at the lower left"], "Move"],
    [["Tap the arrow"], JUMP],
    [["Drag elsewhere"], "Look around"],
    [["Pinch"], "Zoom"],
    [["Tap someone"], "Target"],
    [["Hold a skill"], "Repeat it"],
    [["Tap the minimap"], "Map"],
  ],
};

/** @type {[how: Child[], what: string][]} */
const MAZE_RULES = [
  [["Biscuits"], "Eat them all"],
  [["Ghosts"], "Each takes a life"],
  [["Lanterns"], "Let you eat ghosts"],
];

/** @type {HelpRows} */
const IN_THE_MAZE = {
  keyboard: () => [
    [[hint("forward"), hint("left"), hint("back"), hint("right")], "Steer"],
    ...MAZE_RULES,
    [[hint("chat")], "Chat"],
    [[hint("help")], "This card"],
  ],
  gamepad: () => [[["Left stick or D-pad"], "Steer"], ...MAZE_RULES, [[make("kbd", {}, padCaps.of("menu"))], "Leave"]],
  touch: () => [[["Drag anywhere"], "Steer"], ...MAZE_RULES],
};

export class Help {
  panel = new Panel("help");
  #recall = find("#recall");
  #isInMaze = false;
  #canJump = false;

  /** @param {IssueCommand} issue */
  constructor(issue) {
    this.#draw();
    onHintsChange(() => this.#draw());
    this.#recall.addEventListener("click", () => {
      this.panel.close();
      issue("recall");
    });
    this.panel.onClose = () => save(SEEN, true);
    // In a small window it would cover the middle.
    if (load(SEEN) !== true && !isCompact()) this.panel.toggle(true);
  }

  /** @param {WelcomeMessage} welcome */
  welcome({ can_jump }) {
    this.#canJump = can_jump;
    this.#draw();
  }

  /** @param {boolean} isInMaze */
  setMaze(isInMaze) {
    if (isInMaze === this.#isInMaze) return;
    this.#isInMaze = this.#recall.hidden = isInMaze;
    this.#draw();
  }

  #draw() {
    const lines = (this.#isInMaze ? IN_THE_MAZE : IN_THE_WORLD)[device.kind]();
    const possible = lines.filter(([, what]) => what !== JUMP || this.#canJump);
    const rows = possible.flatMap(([how, what]) => [make("dt", {}, ...how), make("dd", {}, what)]);
    find("dl", this.panel.card).replaceChildren(...rows);
  }
}
