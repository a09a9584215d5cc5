// The markers on a map. Each kind has a shape of its own, so that none relies on colour alone.

/** @import { Blip } from "../generated/channel.js" */

/**
 * @typedef {[x: number, z: number]} Point
 *
 * @typedef {object} Marker
 * @property {string} name
 * @property {string} color
 * @property {number} size The rem that one unit of its path takes on a map.
 * @property {string} path From -1 to 1.
 */

export const OUTLINE_COLOR = "#1c1420";

const STAR = "M0-1 .3-.4.95-.3.48.16.59.81 0 .5-.59.81-.48.16-.95-.3-.3-.4z";

export const MARKERS = {
  goal: { name: "Quest", color: "#ffd257", size: 0.4, path: STAR },
  npc: { name: "Villager", color: "#fbefd9", size: 0.28, path: "M-.7-.7h1.4v1.4h-1.4z" },
  vendor: { name: "Vendor", color: "#ffab4a", size: 0.4, path: "M-.55-1h1.1L.25-.45C1.2.1 1.1 1 0 1S-1.2.1-.25-.45z" },
  portal: { name: "Portal", color: "#c08bff", size: 0.46, path: "M0-1 .75 0 0 1-.75 0z" },
  party: { name: "Party", color: "#6cf0d2", size: 0.36, path: "M-.35-1h.7v.65H1v.7H.35V1h-.7V.35H-1v-.7h.65z" },
  friend: { name: "Player", color: "#62b0ff", size: 0.2, path: "M-1 0a1 1 0 0 0 2 0a1 1 0 0 0-2 0z" },
  foe: { name: "Foe", color: "#f0503c", size: 0.32, path: "M-.95-.65h1.9L0 1z" },
  // Hollow, so that neither is taken for a foe. On a map each has the colour of whoever it stands for.
  above: { name: "Above you", color: "#b9aeb8", size: 0.3, path: "M-1 .75H1L0-1zM-.45.43 0-.36.45.43z" },
  below: { name: "Below you", color: "#b9aeb8", size: 0.3, path: "M-1-.75H1L0 1zM-.45-.43 0 .36.45-.43z" },
};

/**
 * @param {Blip} blip
 * @returns {Marker}
 */
export function blipMarker({ kind, storey }) {
  if (storey === 0) return MARKERS[kind];
  return { ...(storey > 0 ? MARKERS.above : MARKERS.below), color: MARKERS[kind].color };
}

const SVG = "http://www.w3.org/2000/svg";

/**
 * The marker as an SVG element.
 * @param {Marker} marker
 */
export function markerIcon({ color, path }) {
  const svg = document.createElementNS(SVG, "svg");
  svg.classList.add("mark");
  svg.ariaHidden = "true";
  svg.setAttribute("viewBox", "-1 -1 2 2");
  svg.setAttribute("fill", color);
  svg.appendChild(document.createElementNS(SVG, "path")).setAttribute("d", path);
  return svg;
}
