// The call graph. Callers are on the left and those they call on the right, so that each edge has a
// row of its own for its figures, and modules that call each other make no tangle.

import { ApiError } from "../api.js";
import { make } from "../dom.js";
import { formatNumber, toSentence } from "../format.js";
import { getCallGraph } from "./api.js";
import { formatMicroseconds, note, pluralize, svgElement } from "./widgets.js";

/** @import { CallTally, Engine } from "../generated/api.js" */

/** The download has the rest. */
const MAX_EDGES = 60;

const WIDTH = 1000;
const ROW = 28;
const NODE_WIDTH = 140;
const NODE_HEIGHT = 22;
/** Where the straight part of an edge begins. It ends as far from the other side. */
const STRAIGHT = 270;

const NODE_CHARACTERS = 16;
const FUNCTION_CHARACTERS = 20;

/** @param {Engine[]} engines */
export function drawCalls(engines) {
  const all = sumCalls(engines);
  if (all.length === 0) return [note("No calls have been made.")];
  /** @param {CallTally} call */
  const path = (call) => `${call.caller} ${call.module} ${call.function}`;
  const busiest = all.toSorted((a, b) => b.count - a.count).slice(0, MAX_EDGES);
  const calls = busiest.toSorted((a, b) => path(a).localeCompare(path(b)));
  const callers = heightsOf(calls.map((call) => call.caller));
  const modules = heightsOf(calls.map((call) => call.module));
  const graph = svgElement(
    "svg",
    { viewBox: `0 0 ${WIDTH} ${calls.length * ROW}`, role: "group", "aria-label": "Call graph" },
    ...calls.map((call, row) => drawEdge(call, callers.get(call.caller), middleOf(row), modules.get(call.module))),
    ...[...callers].map(([name, y]) => drawNode(name, 0, y)),
    ...[...modules].map(([name, y]) => drawNode(name, WIDTH - NODE_WIDTH, y)),
  );
  return [graph, all.length > MAX_EDGES && note(`These are the busiest ${MAX_EDGES} of ${formatNumber(all.length)}.`)];
}

/**
 * Saves the graph as a file. A link could not, since the route needs the token.
 * @returns {Promise<string>} What went wrong, if anything did.
 */
export async function downloadCalls() {
  try {
    const href = URL.createObjectURL(await getCallGraph());
    make("a", { href, download: "modules.dot" }).click();
    URL.revokeObjectURL(href);
    return "";
  } catch (error) {
    return error instanceof ApiError ? toSentence(error.message) : "The answer cannot be read.";
  }
}

/**
 * One tally for each caller and function, over all of the engines.
 * @param {Engine[]} engines
 */
function sumCalls(engines) {
  /** @type {Map<string, CallTally>} */
  const sums = new Map();
  for (const call of engines.flatMap((engine) => engine.calls)) {
    const key = JSON.stringify([call.caller, call.module, call.function]);
    const sum = sums.get(key) ?? { ...call, count: 0, failures: 0 };
    sum.count += call.count;
    sum.failures += call.failures;
    sum.mean_us += ((call.mean_us - sum.mean_us) * call.count) / Math.max(sum.count, 1);
    sums.set(key, sum);
  }
  return [...sums.values()];
}

/** @param {number} row */
function middleOf(row) {
  return (row + 0.5) * ROW;
}

/**
 * Puts each name level with the middle one of its rows, which no other name has.
 * @param {string[]} names One for each row.
 */
function heightsOf(names) {
  /** @param {string} name */
  const heightOf = (name) => {
    const rows = names.flatMap((other, row) => (other === name ? [row] : []));
    return middleOf(rows[Math.floor((rows.length - 1) / 2)] ?? 0);
  };
  return new Map(names.map((name) => [name, heightOf(name)]));
}

/**
 * @param {CallTally} call
 * @param {number | undefined} from
 * @param {number} y
 * @param {number | undefined} to
 */
function drawEdge({ caller, module, function: name, count, failures, mean_us: meanUs }, from, y, to) {
  const bend = (NODE_WIDTH + STRAIGHT) / 2;
  const tip = WIDTH - NODE_WIDTH;
  const line = y + 9;
  const outward = `M${NODE_WIDTH} ${from}C${bend} ${from} ${bend} ${line} ${STRAIGHT} ${line}H${WIDTH - STRAIGHT}`;
  const inward = `C${WIDTH - bend} ${line} ${WIDTH - bend} ${to} ${tip - 8} ${to}`;
  const counts = pluralize(count, "call") + (failures > 0 ? `, ${formatNumber(failures)} failed` : "");
  return svgElement(
    "g",
    { class: failures > 0 ? "edge warning" : "edge", role: "img" },
    svgElement("title", {}, `${caller} calls ${module}.${name}: ${counts}, ${formatMicroseconds(meanUs)} each`),
    svgElement("path", { class: "line", d: outward + inward, "stroke-width": 0.75 + Math.log10(count + 1) / 3 }),
    svgElement("path", { d: `M${tip} ${to}l-9 -4v8z` }),
    svgElement("text", { x: STRAIGHT, y: y + 3 }, truncate(name, FUNCTION_CHARACTERS)),
    svgElement("text", { x: WIDTH - STRAIGHT - 80, y: y + 3, "text-anchor": "end" }, counts),
    svgElement("text", { x: WIDTH - STRAIGHT, y: y + 3, "text-anchor": "end" }, formatMicroseconds(meanUs)),
  );
}

/**
 * @param {string} name
 * @param {number} x
 * @param {number} y
 */
function drawNode(name, x, y) {
  return svgElement(
    "g",
    { class: "node" },
    svgElement("title", {}, name),
    svgElement("rect", { x, y: y - NODE_HEIGHT / 2, width: NODE_WIDTH, height: NODE_HEIGHT, rx: 5 }),
    svgElement("text", { x: x + NODE_WIDTH / 2, y: y + 4.5, "text-anchor": "middle" }, truncate(name, NODE_CHARACTERS)),
  );
}

/**
 * @param {string} text
 * @param {number} longest
 */
function truncate(text, longest) {
  const characters = [...text];
  return characters.length > longest ? `${characters.slice(0, longest - 1).join("")}…` : text;
}
