// The help card, which tells of whatever the player is playing with.

import { find, make } from "../dom.js";
import { padCaps } from "../gamepad/layout.js";
import { device } from "../input/device.js";
import { hint, onHintsChange } from "../input/hints.js";
import { Panel } from "./panel.js";

/** @import { Child } from "../dom.js" */
/** @import { Issue } from "../protocol.js" */

/** @type {Record<typeof device.kind, () => [how: Child[], what: string][]>} */
const LINES = {
  keyboard: () => [
    [[hint("forward"), hint("left"), hint("back"), hint("right")], "Move"],
    [[hint("turnLeft"), hint("turnRight"), " or drag"], "Turn"],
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
    [["Right stick"], "Turn, zoom"],
    [[hint("target")], "Target"],
    [["Hold ", hint("skill1")], "Attack"],
    [[hint("potion"), hint("talk")], "Potion, talk"],
    [[hint("bag"), hint("quests"), hint("map")], "Bag, log, map"],
    [[hint("chat")], "Chat"],
    [[make("kbd", {}, padCaps.of("menu"))], "Everything else"],
  ],
  touch: () => [
    [["Drag at the lower left"], "Move"],
    [["Drag elsewhere"], "Turn"],
    [["Pinch"], "Zoom"],
    [["Tap someone"], "Target"],
    [["Hold a skill"], "Repeat it"],
    [["Tap the minimap"], "Map"],
  ],
};

/** @param {Issue} issue */
export function helpCard(issue) {
  const panel = new Panel("help");
  const draw = () => {
    const lines = LINES[device.kind]().flatMap(([how, what]) => [make("dt", {}, ...how), make("dd", {}, what)]);
    find("dl", panel.card).replaceChildren(...lines);
  };
  draw();
  onHintsChange(draw);
  find("#recall").addEventListener("click", () => {
    issue("recall");
    panel.close();
  });
  return panel;
}
