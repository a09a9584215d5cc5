// The sessions, each with a box plot of its latest frame times.

import { field, showDialog } from "../dialog.js";
import { bidiIsolated, button, make } from "../dom.js";
import { formatNumber } from "../format.js";
import { kick } from "./api.js";
import { PLAYABLE_MS, badge, note, shortId, svgElement, table, twoLines } from "./widgets.js";

/** @import { Farm, FrameSummary, Session } from "../generated/api.js" */

/** A realm may have thousands. The filter finds the rest. */
const MAX_ROWS = 50;

/** Every plot has the same axis, so that rows compare at a glance. */
const AXIS_MS = 50;
const PLOT_WIDTH = 200;

/**
 * @param {Session[]} sessions
 * @param {Farm | undefined} farm Where the nodes' names are.
 * @param {string} filter
 * @param {(id: string) => void} showHistory
 */
export function drawSessions(sessions, farm, filter, showHistory) {
  const names = new Map(farm?.devices.flatMap(({ nodes }) => nodes.map(({ id, name }) => [id, name])));
  /** @param {Session} session */
  const nodeName = ({ node }) => (node === null ? "Away" : (names.get(node) ?? shortId(node)));
  const query = filter.trim().toLowerCase();
  /** @param {Session} session */
  const matches = (session) =>
    [session.character, session.id, session.node ?? "", nodeName(session), session.zone].some((text) =>
      text.toLowerCase().includes(query),
    );
  const found = sessions.filter(matches).sort((a, b) => rank(a) - rank(b) || a.character.localeCompare(b.character));
  if (found.length === 0) return [note(sessions.length === 0 ? "Nobody is playing." : "No session matches.")];

  const rows = found.slice(0, MAX_ROWS).map((session) => {
    const { id, character, zone, frames } = session;
    const history = { className: "link", name: `history ${id}`, title: "Show this session's history" };
    return [
      twoLines(bidiIsolated(character), button(shortId(id), () => showHistory(shortId(id)), history)),
      twoLines(nodeName(session), zone),
      drawStream(session),
      frames && drawBoxPlot(frames),
      frames && twoLines(`${frames.p90_ms.toFixed(1)} ms`, `p50 ${frames.p50_ms.toFixed(1)}`),
      frames && drawPlayability(frames),
      button("Kick", () => askToKick(character), { name: `kick ${id}`, ariaLabel: `Kick ${character}` }),
    ];
  });
  const actions = make("span", "visually-hidden", "Actions");
  return [
    table(["Character", "Node and zone", "Stream", drawAxis(), "p90", "Class", actions], rows),
    found.length > MAX_ROWS && note(`These are ${MAX_ROWS} of ${formatNumber(found.length)}. Filter to find another.`),
  ];
}

/**
 * Those in trouble come first. Within a rank the order is by name, so that rows stay where they are.
 * @param {Session} session
 */
function rank({ frames }) {
  if (!frames) return 2;
  return frames.playable_good ? 1 : 0;
}

/** @param {Session} session */
function drawStream({ width, height, quality, fps, bitrate_kbps: kbps, encoder, frame_path: path }) {
  if (width === 0) return make("small", {}, "No stream");
  const title = encoder ? `${encoder}, with frames that ${path === "gpu" ? "stay on the GPU" : "are read back"}` : "";
  const picture = make("span", { title }, `${width}×${height} ${quality ?? ""}`);
  return twoLines(picture, `${fps.toFixed(0)} fps · ${formatNumber(kbps)} kbit/s`);
}

/** @param {FrameSummary} frames */
function drawPlayability({ playable_good: isPlayable, variability }) {
  return twoLines(isPlayable ? badge("playable", "good") : badge("not playable", "bad"), `${variability} variability`);
}

/** @param {number} ms */
function toPlotX(ms) {
  return (Math.min(ms, AXIS_MS) / AXIS_MS) * PLOT_WIDTH;
}

function drawAxis() {
  const marks = [
    svgElement("text", { x: 0, y: 11 }, "Frame time"),
    svgElement("text", { x: toPlotX(PLAYABLE_MS), y: 11, "text-anchor": "middle" }, `${PLAYABLE_MS} ms`),
    svgElement("text", { x: PLOT_WIDTH, y: 11, "text-anchor": "end" }, `${AXIS_MS}`),
  ];
  return svgElement("svg", { class: "axis", viewBox: `0 0 ${PLOT_WIDTH} 14` }, ...marks);
}

/** @param {FrameSummary} frames */
function drawBoxPlot({ min_ms, p25_ms, p50_ms, p75_ms, p90_ms, range_ms, playable_good: isPlayable }) {
  const times = { least: min_ms, p25: p25_ms, median: p50_ms, p75: p75_ms, p90: p90_ms, most: min_ms + range_ms };
  const labels = Object.entries(times).map(([name, ms]) => `${name} ${ms.toFixed(1)}`);
  const left = toPlotX(times.least);
  const right = toPlotX(times.most);
  const end = times.most > AXIS_MS ? `M${right - 5} 10l5 5l-5 5` : `M${right} 11v8`;
  return svgElement(
    "svg",
    { class: `box-plot ${isPlayable ? "good" : "bad"}`, viewBox: `0 0 ${PLOT_WIDTH} 30`, role: "img" },
    svgElement("title", {}, `Frame times in ms: ${labels.join(", ")}`),
    svgElement("rect", { class: "late", x: toPlotX(PLAYABLE_MS), width: PLOT_WIDTH - toPlotX(PLAYABLE_MS), height: 30 }),
    svgElement("path", { d: `M${left} 11v8M${left} 15H${right}${end}` }),
    svgElement("rect", { class: "box", x: toPlotX(p25_ms), y: 7, width: toPlotX(p75_ms) - toPlotX(p25_ms), height: 16 }),
    svgElement("path", { class: "median", d: `M${toPlotX(p50_ms)} 7v16` }),
    svgElement("circle", { cx: toPlotX(p90_ms), cy: 15, r: 2.5 }),
  );
}

/** @param {string} character */
function askToKick(character) {
  showDialog({
    title: `Kick ${character}?`,
    content: [
      make("p", {}, "The character leaves the world. Its player may come straight back."),
      field("Reason", { name: "reason", required: false }, "For the log."),
    ],
    submitLabel: "Kick",
    kind: "destructive",
    onSubmit: (value) => kick(character, value("reason")),
  });
}
