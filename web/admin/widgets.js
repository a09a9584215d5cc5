// The widgets and formatters that the console's sections share.

import { make } from "../dom.js";
import { formatNumber } from "../format.js";

/** @import { Child } from "../dom.js" */

/** @typedef {"good" | "warning" | "bad" | "quiet"} Severity */

/** The world's tick, and the frame time that counts as playable. */
export const TICK_MS = 30;
export const PLAYABLE_MS = 33;

/** As many digits of a session's id as the player's page shows. */
const ID_DIGITS = 8;

/** @param {string} id */
export function shortId(id) {
  return id.slice(0, ID_DIGITS);
}

/** @param {number} share */
export function percent(share) {
  return `${(share * 100).toFixed(1)}%`;
}

/**
 * @param {number} count
 * @param {string} noun
 */
export function pluralize(count, noun) {
  return `${formatNumber(count)} ${noun}${count === 1 ? "" : "s"}`;
}

/** @param {number} seconds */
export function formatSeconds(seconds) {
  const minutes = Math.floor(seconds / 60);
  if (minutes === 0) return `${seconds} s`;
  return minutes < 60 ? `${minutes} min ${seconds % 60} s` : `${Math.floor(minutes / 60)} h ${minutes % 60} min`;
}

/**
 * A short time, to three figures.
 * @param {number} microseconds
 */
export function formatMicroseconds(microseconds) {
  const rounded = Number(microseconds.toPrecision(3));
  if (rounded >= 1e6) return `${rounded / 1e6} s`;
  return rounded >= 1e3 ? `${rounded / 1e3} ms` : `${rounded} µs`;
}

/**
 * In the reader's own time zone, with the day unless that is today.
 * @param {number} unixSeconds
 */
export function timestamp(unixSeconds) {
  const date = new Date(unixSeconds * 1000);
  const day = date.toDateString() === new Date().toDateString() ? "" : `${date.toDateString().slice(0, -5)}, `;
  return make("time", { title: date.toUTCString() }, day + date.toLocaleTimeString("en-GB"));
}

/**
 * @param {string} text
 * @param {Severity} severity
 */
export function badge(text, severity) {
  return make("span", `badge ${severity}`, text);
}

/** @param {string} text */
export function note(text) {
  return make("p", "note", text);
}

/**
 * @param {Child} main
 * @param {Child} detail
 */
export function twoLines(main, detail) {
  return make("div", "two-lines", make("div", {}, main), make("small", {}, detail));
}

/**
 * A bar that turns to a warning as `share` nears 1.
 * @param {string} label
 * @param {number} share
 * @param {string} text
 */
export function gauge(label, share, text) {
  const fill = make("div", share > 1 ? "bad" : share > 0.8 ? "warning" : "good");
  fill.style.width = `${Math.min(share, 1) * 100}%`;
  const bar = make("div", { className: "bar", role: "meter", ariaLabel: label, ariaValueText: text }, fill);
  bar.ariaValueNow = Math.min(share * 100, 100).toFixed(0);
  return make("div", "gauge", make("span", {}, label), bar, make("small", {}, text));
}

/**
 * @param {Child[]} headings
 * @param {Child[][]} rows
 */
export function table(headings, rows) {
  const head = make("tr", {}, ...headings.map((heading) => make("th", { scope: "col" }, heading)));
  const body = rows.map((cells) => make("tr", {}, ...cells.map((cell) => make("td", {}, cell))));
  return make("table", {}, make("thead", {}, head), make("tbody", {}, ...body));
}

/**
 * An SVG element.
 * @param {keyof SVGElementTagNameMap} tag
 * @param {Record<string, string | number>} attributes
 * @param {...(Node | string)} children
 */
export function svgElement(tag, attributes, ...children) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, String(value));
  element.append(...children);
  return element;
}
