// Chooses among the icons in icons.svg. A content pack may name one that does not exist.

import { TIMEOUT_MS } from "./api.js";
import { findAs } from "./dom.js";
import { ROOT } from "./root.js";

const SVG = "http://www.w3.org/2000/svg";

const EMBLEMS = new Map([
  ["warrior", { icon: "axe", color: "#d9573b" }],
  ["ranger", { icon: "bow", color: "#5fae4b" }],
  ["mage", { icon: "staff", color: "#8a3ff0" }],
]);

/** Adds the sprite to the document, so that an icon can be looked up by its id. */
export async function loadIcons() {
  const response = await fetch(new URL("icons.svg", ROOT), { signal: AbortSignal.timeout(TIMEOUT_MS) });
  // A proxy's error page has no such element.
  const sprite = new DOMParser().parseFromString(await response.text(), "image/svg+xml");
  document.body.append(findAs("#icons", SVGSVGElement, sprite));
}

/**
 * @param {string} name
 * @param {string} [fallback] For a name that has no icon.
 */
export function icon(name, fallback = "rune") {
  const svg = document.createElementNS(SVG, "svg");
  svg.classList.add("icon");
  svg.ariaHidden = "true";
  svg.appendChild(document.createElementNS(SVG, "use")).setAttribute("href", drawing(name, fallback));
  return svg;
}

/**
 * Shows the icon called `name`, or a plain rune, in the `<use>` inside `container`.
 * @param {HTMLElement} container
 * @param {string} name
 */
export function setIcon(container, name) {
  findAs("use", SVGUseElement, container).setAttribute("href", drawing(name, "rune"));
}

/**
 * Gives `container` the icon and the colour of a class.
 * @param {HTMLElement} container
 * @param {string} classId Or its name.
 */
export function setEmblem(container, classId) {
  const emblem = EMBLEMS.get(classId.toLowerCase());
  setIcon(container, emblem?.icon ?? "shield");
  container.style.setProperty("--tint", emblem?.color ?? "#d9a441");
}

/**
 * @param {string} name
 * @param {string} fallback
 */
function drawing(name, fallback) {
  return `#icon-${document.getElementById(`icon-${name}`) ? name : fallback}`;
}
