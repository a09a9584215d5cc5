// What someone on call reads first: what is wrong, and how large the farm is.

import { make } from "../dom.js";
import { formatNumber } from "../format.js";
import { TICK_MS, percent, pluralize } from "./widgets.js";

/** @import { Device, Engine, Farm, Node, ZoneStatus } from "../generated/api.js" */
/** @import { DashboardData } from "./api.js" */
/** @import { Severity } from "./widgets.js" */

/** @typedef {[Severity, string]} Alarm */

/** More than these would push the farm itself off the screen. */
const MAX_ALARMS = 6;

/**
 * The most severe first.
 * @param {Partial<DashboardData>} readings
 * @param {string[]} failures What could not be read, and why.
 * @returns {Alarm[]}
 */
export function alarmsIn({ farm, zones = [], modules = [] }, failures) {
  /** @type {Alarm[]} */
  const alarms = failures.map((failure) => ["bad", failure]);
  if (farm) alarms.push(...farmAlarms(farm));
  alarms.push(...worldAlarms(zones), ...scriptAlarms(modules));
  return alarms.toSorted(([a], [b]) => Number(b === "bad") - Number(a === "bad"));
}

/**
 * @param {Farm} farm
 * @returns {Generator<Alarm>}
 */
function* farmAlarms({ worlds, devices, queued, risk, alarms }) {
  for (const alarm of alarms) yield ["bad", alarm];
  if (worlds === 0) yield ["bad", "No world is running, so nobody can play."];
  if (devices.length === 0) yield ["bad", "There is no render node, so nobody gets a picture."];
  if (queued > 0) yield ["warning", `${pluralize(queued, "player")} ${queued === 1 ? "waits" : "wait"} for a place.`];
  for (const device of devices) {
    const lateness = `${device.label} may be late on ${percent(device.risk)} of frames; ${percent(risk)} is allowed.`;
    if (device.risk > risk) yield ["warning", lateness];
    for (const node of device.nodes) yield* nodeAlarms(node);
  }
}

/**
 * @param {Node} node
 * @returns {Generator<Alarm>}
 */
function* nodeAlarms({ name, state, shortage, encoder_problem: problem }) {
  if (state === "draining" && shortage) yield ["warning", `The drain of ${name} is blocked: ${shortage}`];
  if (state === "wrong_pack") yield ["warning", `${name} runs another content pack, and takes no players.`];
  if (problem) yield ["warning", `The encoder of ${name} has failed: ${problem}`];
}

/**
 * A world steps all of its zones in one tick, so each world is named once.
 * @param {ZoneStatus[]} zones
 * @returns {Generator<Alarm>}
 */
function* worldAlarms(zones) {
  const slow = zones.filter((zone) => zone.tick_p99_ms > TICK_MS);
  for (const world of new Set(slow.map((zone) => zone.world))) {
    const names = new Set(slow.filter((zone) => zone.world === world).map((zone) => zone.name));
    yield ["warning", `The world that runs ${[...names].join(", ")} overruns its ${TICK_MS} ms tick.`];
  }
}

/**
 * A pack's script runs in every world, so each is named once.
 * @param {Engine[]} engines
 * @returns {Alarm[]}
 */
function scriptAlarms(engines) {
  const failing = engines.flatMap(({ modules }) => modules).filter(({ problem }) => problem !== null);
  const problems = new Map(failing.map(({ name, problem }) => [name, problem]));
  return [...problems].map(([name, problem]) => ["warning", `The script ${name} has a problem: ${problem}`]);
}

/** @param {Alarm[]} alarms */
export function drawAlarms(alarms) {
  if (alarms.length === 0) return [make("li", "good", "All is well.")];
  const more = alarms.length - MAX_ALARMS;
  return [
    ...alarms.slice(0, MAX_ALARMS).map(([severity, text]) => make("li", severity, text)),
    more > 0 && make("li", "quiet", `And ${formatNumber(more)} more.`),
  ];
}

/** @param {Farm} farm */
export function drawFigures({ devices, scale, queued, worlds, orchestrators, pack }) {
  /** @param {(device: Device) => number} count */
  const total = (count) => formatNumber(devices.reduce((sum, device) => sum + count(device), 0));
  /** @type {(name: string, value: string, className?: string) => HTMLElement} */
  const tile = (name, value, className = "") => make("div", "panel", make("dt", {}, name), make("dd", className, value));
  return [
    tile("Streams", total((device) => device.sessions)),
    tile("Free places", formatNumber(scale.room), scale.room === 0 ? "warning" : ""),
    tile("In the queue", formatNumber(queued), queued > 0 ? "warning" : ""),
    tile("Render nodes", total((device) => device.nodes.length), devices.length === 0 ? "bad" : ""),
    tile("Worlds", formatNumber(worlds), worlds === 0 ? "bad" : ""),
    tile("Orchestrators", formatNumber(orchestrators)),
    tile("Content pack", pack, "hash"),
  ];
}
