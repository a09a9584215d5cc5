// How many nodes the scaler runs, and who waits for more.

import { field, showDialog } from "../dialog.js";
import { bidiIsolated, button, make } from "../dom.js";
import { formatNumber } from "../format.js";
import { setScale } from "./api.js";
import { badge, formatSeconds, note, pluralize, table } from "./widgets.js";

/** @import { QueuedPlayer, Scale } from "../generated/api.js" */

/** @param {Scale} scale */
export function drawScale(scale) {
  const { scaler, nodes, min_nodes: min, max_nodes: max, fixed_nodes: fixed, buffer } = scale;
  if (scaler === null) return [note("Nothing starts or stops nodes. Give the orchestrator a --scaler for that.")];
  const policy =
    fixed === null
      ? `keeps ${pluralize(buffer, "place")} free, with ${formatNumber(min)} to ${pluralize(max, "node")}`
      : `keeps ${pluralize(fixed, "node")}, whatever the demand`;
  const mode = fixed === null ? badge("automatic", "good") : badge("fixed", "warning");
  const release = fixed !== null && button("Automatic", askToRelease);
  return [
    make("div", "spread", make("strong", {}, pluralize(nodes, "node")), mode),
    note(`The ${scaler} scaler ${policy}.`),
    make("div", "row", button("Set nodes", () => askForNodes(scale)), release),
  ];
}

/** @param {Scale} scale */
function askForNodes({ nodes, fixed_nodes: fixed, max_nodes: max }) {
  const number = { name: "nodes", type: "number", min: "0", max: String(max), value: String(fixed ?? nodes) };
  showDialog({
    title: "Set the number of nodes",
    content: [
      make("p", {}, "The scaler keeps this many until you make it automatic. It drains a node before it stops it."),
      field("Nodes", number, `At most ${formatNumber(max)}.`),
    ],
    submitLabel: "Set",
    onSubmit: (value) => setScale(Number(value("nodes"))),
  });
}

function askToRelease() {
  const content = [make("p", {}, "The scaler starts and stops nodes by the demand again.")];
  showDialog({ title: "Scale automatically?", content, submitLabel: "Make it automatic", onSubmit: () => setScale(null) });
}

/**
 * @param {QueuedPlayer[]} head The first in the queue.
 * @param {number} queued How many there are in all.
 */
export function drawQueue(head, queued) {
  if (head.length === 0) return [note("Nobody is waiting.")];
  const rows = head.map(({ position, character, waited_s }) => {
    return [formatNumber(position), bidiIsolated(character), formatSeconds(waited_s)];
  });
  const more = queued - head.length;
  return [table(["#", "Character", "Waited"], rows), more > 0 && note(`And ${formatNumber(more)} more.`)];
}
