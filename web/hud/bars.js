// Bars of health and experience.

import { make } from "../dom.js";
import { formatNumber } from "../format.js";

/** @import { SheetCard } from "../generated/channel.js" */

/**
 * @param {HTMLElement} bar
 * @param {number} fraction
 */
export function fill(bar, fraction) {
  bar.style.setProperty("--fill", String(fraction));
  bar.ariaValueNow = String(Math.round(fraction * 100));
}

/**
 * @param {string} label
 * @param {number} fraction
 */
export function meter(label, fraction) {
  const bar = make("div", { className: "bar", role: "meter", ariaLabel: label });
  fill(bar, fraction);
  return bar;
}

/** @param {SheetCard} sheet */
export function levelProgress({ experience, level_start, next_level }) {
  return next_level === null ? 1 : (experience - level_start) / (next_level - level_start);
}

/** @param {SheetCard} sheet */
export function experienceText({ experience, level_start, next_level }) {
  if (next_level === null) return "The highest level";
  return `${formatNumber(experience - level_start)} / ${formatNumber(next_level - level_start)} experience`;
}
