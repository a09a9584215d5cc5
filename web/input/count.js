// A field for a whole number. What it holds is taken exactly as typed, or refused.
//
// It is a text field, since a number field hides both its caret and whatever it cannot parse.

import { make } from "../dom.js";
import { formatNumber } from "../format.js";

/** @type {Record<string, 1 | -1>} */
const STEPS = { ArrowUp: 1, ArrowDown: -1 };

/**
 * @param {{min: number, max: number}} range
 * @param {Partial<HTMLInputElement>} properties
 */
export function countField({ min, max }, properties) {
  const field = make("input", {
    type: "text",
    inputMode: "numeric",
    autocomplete: "off",
    min: String(min),
    max: String(max),
    ...properties,
  });
  const check = () => field.setCustomValidity(readCount(field.value, { min, max }).problem ?? "");
  check();
  field.addEventListener("input", check);
  field.addEventListener("keydown", (event) => {
    const step = STEPS[event.key];
    if (!step) return;
    event.preventDefault();
    stepCount(field, step);
  });
  return field;
}

/**
 * An empty field holds 0. Points and commas are refused, since each means two things around the world.
 * @param {string} typed
 * @param {{min: number, max: number}} range
 * @returns {{count: number, problem: null} | {count: null, problem: string}}
 */
export function readCount(typed, { min, max }) {
  const digits = typed.trim().replace(/[０-９]/g, (wide) => wide.normalize("NFKC"));
  if (!/^\d*$/.test(digits)) return { count: null, problem: "Write a whole number, in digits only." };
  const count = Number(digits);
  if (count < min) return { count: null, problem: `The least is ${formatNumber(min)}.` };
  if (count > max) return { count: null, problem: `The most is ${formatNumber(max)}.` };
  return { count, problem: null };
}

/**
 * @param {Element | null} control
 * @returns {control is HTMLInputElement & {inputMode: "numeric"}}
 */
export function isCountField(control) {
  return control instanceof HTMLInputElement && control.inputMode === "numeric";
}

/**
 * @param {HTMLInputElement} field
 * @param {1 | -1} step
 */
export function stepCount(field, step) {
  const count = readCount(field.value, { min: 0, max: Infinity }).count ?? 0;
  field.value = String(Math.max(Number(field.min), Math.min(count + step, Number(field.max))));
  field.dispatchEvent(new Event("input", { bubbles: true }));
}
