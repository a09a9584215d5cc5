// What a player can see of the page, whether or not it takes presses.

import assert from "node:assert/strict";

import { until } from "../../support/wait.js";

/** Waits until `part` shows whole: within the window, cut off by nothing that scrolls, and under no other panel. */
export async function waitUntilUnobscured(part) {
  let fault;
  const look = async () => (fault = await part.evaluate(faultOf)) === null;
  await until(`${part} to be in sight`, look).catch(() => assert.fail(`${part} is ${fault}`));
}

/** The pixels between two parts of the page. */
export async function gapBetween(one, other) {
  const a = await one.boundingBox();
  const b = await other.boundingBox();
  const across = Math.max(0, a.x - b.x - b.width, b.x - a.x - a.width);
  const down = Math.max(0, a.y - b.y - b.height, b.y - a.y - a.height);
  return Math.hypot(across, down);
}

/** Runs in the page. */
function faultOf(element) {
  const box = element.getBoundingClientRect();
  const isWithin = ({ left, top, right, bottom }) =>
    box.left >= left - 1 && box.top >= top - 1 && box.right <= right + 1 && box.bottom <= bottom + 1;
  if (box.width === 0) return "hidden";
  if (!isWithin(new DOMRect(0, 0, innerWidth, innerHeight))) return "outside the window";
  for (let holder = element.parentElement; holder !== document.body; holder = holder.parentElement) {
    if (getComputedStyle(holder).overflowY !== "visible" && !isWithin(holder.getBoundingClientRect())) return "cut off";
  }
  if (element.closest("#feedback, #item-tooltip")) return null;
  const over = [...document.querySelectorAll(".dock .panel:not([hidden])")].find((panel) => {
    const { left, top, right, bottom } = panel.getBoundingClientRect();
    return !panel.contains(element) && box.left < right && box.right > left && box.top < bottom && box.bottom > top;
  });
  return over ? `under #${over.id}` : null;
}
