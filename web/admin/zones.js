// The running zones, each with its world's tick times and a map.

import { make } from "../dom.js";
import { TICK_MS, gauge, note, pluralize, shortId, svgElement } from "./widgets.js";

/** @import { ZoneStatus } from "../generated/api.js" */

/** @param {ZoneStatus[]} zones */
export function drawZones(zones) {
  return zones.length === 0 ? [note("No zone is running.")] : zones.map(drawZone);
}

/** @param {ZoneStatus} zone */
function drawZone(zone) {
  const { name, instance, world, players, metres } = zone;
  /** @type {(label: string, ms: number) => HTMLElement} */
  const tick = (label, ms) => gauge(label, ms / TICK_MS, `${ms.toFixed(1)} ms`);
  return make(
    "article",
    { className: "zone", ariaLabel: name },
    make("div", "spread", make("h3", {}, name), make("span", {}, pluralize(players, "player"))),
    make("small", { title: `World ${world}` }, `#${instance} · ${metres.toFixed(0)} m · world ${shortId(world)}`),
    drawMap(zone),
    make("div", "gauges", tick("Tick p50", zone.tick_p50_ms), tick("Tick p99", zone.tick_p99_ms)),
  );
}

/**
 * In metres, with north at the top as on the player's map.
 * @param {ZoneStatus} zone
 */
function drawMap({ name, metres, region_metres: side, regions, positions }) {
  const busiest = Math.max(1, ...regions.map((region) => region.players));
  const cells = regions.map(({ cell: [column, row], players, monsters }) => {
    const look = players > 0 ? { class: "players", opacity: 0.2 + (0.4 * players) / busiest } : { class: "monsters" };
    const title = svgElement("title", {}, `${pluralize(players, "player")}, ${pluralize(monsters, "monster")}`);
    return svgElement("rect", { x: column * side, y: row * side, width: side, height: side, opacity: 0.16, ...look }, title);
  });
  const borders = Array.from({ length: Math.ceil(metres / side) - 1 }, (_, index) => (index + 1) * side);
  return svgElement(
    "svg",
    { viewBox: `0 0 ${metres} ${metres}`, role: "img", "aria-label": `Map of ${name}` },
    ...cells,
    svgElement("path", { class: "grid", d: borders.map((at) => `M${at} 0V${metres}M0 ${at}H${metres}`).join("") }),
    // One path of round caps costs far less than a thousand circles.
    svgElement("path", { class: "dots", d: positions.map(([x, z]) => `M${x} ${z}h0`).join("") }),
  );
}
