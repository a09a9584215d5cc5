// Chooses among the drawings in index.html. A content pack may name one that does not exist.

import { findAs } from "./dom.js";

const EMBLEMS = new Map([
  ["warrior", { icon: "axe", color: "#d9573b" }],
  ["ranger", { icon: "bow", color: "#5fae4b" }],
  ["mage", { icon: "staff", color: "#8a3ff0" }],
]);

/**
 * Shows the icon called `name`, or a plain rune, in the `<use>` inside `holder`.
 * @param {HTMLElement} holder
 * @param {string} name
 */
export function setIcon(holder, name) {
  const drawn = document.getElementById(`icon-${name}`) ? name : "rune";
  findAs("use", SVGUseElement, holder).setAttribute("href", `#icon-${drawn}`);
}

/**
 * Gives `holder` the icon and the colour of a class.
 * @param {HTMLElement} holder
 * @param {string} classId
 */
export function setEmblem(holder, classId) {
  const emblem = EMBLEMS.get(classId);
  setIcon(holder, emblem?.icon ?? "shield");
  holder.style.setProperty("--tint", emblem?.color ?? "#d9a441");
}
