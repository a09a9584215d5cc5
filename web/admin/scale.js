// How many nodes the scaler runs, and who waits for more.

import { ask, field } from "../dialog.js";
import { button, isolated, make } from "../dom.js";
import { figure } from "../words.js";
import { setScale } from "./api.js";
import { badge, note, several, span, table } from "./parts.js";

/** @import { QueuedPlayer, Scale } from "../generated/api.js" */

/** @param {Scale} scale */
export function drawScale(scale) {
  const { scaler, nodes, min_nodes: least, max_nodes: most, fixed_nodes: fixed, buffer } = scale;
  if (scaler === null) return [note("Nothing starts or stops nodes. Give the orchestrator a --scaler for that.")];
  const aim =
    fixed === null
      ? `keeps ${several(buffer, "place")} free, with ${figure(least)} to ${several(most, "node")}`
      : `keeps ${several(fixed, "node")}, whatever the demand`;
  const mode = fixed === null ? badge("automatic", "good") : badge("fixed", "warning");
  const release = fixed !== null && button("Automatic", askToRelease);
  return [
    make("div", "spread", make("strong", {}, several(nodes, "node")), mode),
    note(`The ${scaler} scaler ${aim}.`),
    make("div", "row", button("Set nodes", () => askForNodes(scale)), release),
  ];
}

/** @param {Scale} scale */
function askForNodes({ nodes, fixed_nodes: fixed, max_nodes: most }) {
  const number = { name: "nodes", type: "number", min: "0", max: String(most), value: String(fixed ?? nodes) };
  ask({
    title: "Set the number of nodes",
    content: [
      make("p", {}, "The scaler keeps this many until you make it automatic. It drains a node before it stops it."),
      field("Nodes", number, `At most ${figure(most)}.`),
    ],
    answer: "Set",
    act: (value) => setScale(Number(value("nodes"))),
  });
}

function askToRelease() {
  const content = [make("p", {}, "The scaler starts and stops nodes by the demand again.")];
  ask({ title: "Scale automatically?", content, answer: "Make it automatic", act: () => setScale(null) });
}

/**
 * @param {QueuedPlayer[]} head The first in the queue.
 * @param {number} queued How many there are in all.
 */
export function drawQueue(head, queued) {
  if (head.length === 0) return [note("Nobody is waiting.")];
  const rows = head.map(({ position, character, waited_s }) => [figure(position), isolated(character), span(waited_s)]);
  const more = queued - head.length;
  return [table(["#", "Character", "Waited"], rows), more > 0 && note(`And ${figure(more)} more.`)];
}
