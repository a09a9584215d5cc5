// What the orchestrators have lately chosen to do, and why.

import { bidiIsolated, make } from "../dom.js";
import { badge, note, timestamp } from "./widgets.js";

/** @import { Decision } from "../generated/api.js" */
/** @import { Severity } from "./widgets.js" */

/** @type {Record<string, Severity>} */
const SEVERITIES = { start: "good", undrain: "good", wait: "warning", limit: "warning", drain: "warning", lose: "bad" };

/**
 * @param {Decision[]} decisions
 * @param {boolean} withPlacements There is one for every join, so they would bury the rest.
 */
export function drawDecisions(decisions, withPlacements) {
  const shown = decisions.filter(({ action }) => withPlacements || action !== "place");
  if (shown.length === 0) return [note(decisions.length === 0 ? "None yet." : "Lately, only placements.")];
  const items = shown.map(({ time, action, subject, reason }) => {
    const kind = badge(action, SEVERITIES[action] ?? "quiet");
    const heading = make("div", "row", kind, bidiIsolated(subject), make("small", {}, timestamp(time)));
    return make("li", {}, heading, make("small", {}, reason));
  });
  return [make("ul", {}, ...items)];
}
