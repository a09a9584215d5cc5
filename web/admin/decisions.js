// What the orchestrators have lately chosen to do, and why.

import { isolated, make } from "../dom.js";
import { badge, moment, note } from "./parts.js";

/** @import { Decision } from "../generated/api.js" */
/** @import { Tone } from "./parts.js" */

/** @type {Record<string, Tone>} */
const TONES = { start: "good", undrain: "good", wait: "warning", limit: "warning", drain: "warning", lose: "bad" };

/**
 * @param {Decision[]} decisions
 * @param {boolean} withPlacements There is one for every join, so they would bury the rest.
 */
export function drawDecisions(decisions, withPlacements) {
  const shown = decisions.filter(({ action }) => withPlacements || action !== "place");
  if (shown.length === 0) return [note(decisions.length === 0 ? "None yet." : "Lately, only placements.")];
  const items = shown.map(({ time, action, subject, reason }) =>
    make(
      "li",
      {},
      make("div", "row", badge(action, TONES[action] ?? "quiet"), isolated(subject), make("small", {}, moment(time))),
      make("small", {}, reason),
    ),
  );
  return [make("ul", {}, ...items)];
}
