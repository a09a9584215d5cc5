// Label placement: each label on a map covers no other label and no landmark.

/** @import { Point } from "./markers.js" */

/**
 * @typedef {{x: number, y: number, width: number, height: number}} Box About its centre.
 *
 * @typedef {object} Label
 * @property {string} text The name, or its number in the key where the map has no room for it.
 * @property {Box} box
 */

/** Candidate positions per line height. */
const STEPS_PER_LINE = 3;
/** Just enough to prefer, of two equally near positions, the one directly above or below the landmark. */
const CENTRING = 0.05;

/**
 * All lengths are in the canvas's pixels, from its middle.
 * @param {{name: string, at: Point}[]} landmarks
 * @param {{side: number, lineHeight: number, widthOf: (text: string) => number}} canvas
 * @returns {{labels: Label[], key: string[]}} A label for each landmark, and the names that are shown as numbers.
 */
export function placeLabels(landmarks, canvas) {
  const names = landmarks.map(({ name }) => name);
  // The longest names give way first, half of those that are left at a time.
  const longestFirst = [...names].sort((one, other) => other.length - one.length);
  for (let namedCount = names.length; ; namedCount = Math.floor(namedCount / 2)) {
    const key = [...new Set(longestFirst.slice(0, names.length - namedCount))];
    const texts = names.map((name) => (key.includes(name) ? String(key.indexOf(name) + 1) : name));
    const { labels, fits } = arrange(landmarks, texts, canvas);
    if (fits || namedCount === 0) return { labels, key };
  }
}

/**
 * @param {{at: Point}[]} landmarks
 * @param {string[]} texts
 * @param {Parameters<typeof placeLabels>[1]} canvas
 */
function arrange(landmarks, texts, { side, lineHeight, widthOf }) {
  /** @type {Box[]} */
  const taken = landmarks.map(({ at: [x, y] }) => ({ x, y, width: lineHeight, height: lineHeight }));
  let fits = true;
  const labels = landmarks.map(({ at }, index) => {
    const text = texts[index] ?? "";
    const size = { width: widthOf(text), height: lineHeight };
    const neighbours = landmarks.filter(({ at: other }) => Math.hypot(other[0] - at[0], other[1] - at[1]) < 2 * lineHeight);
    const outwards = Math.sign(neighbours.reduce((sum, { at: other }) => sum + at[0] - other[0], 0));
    const free = nearestFree({ at, outwards }, size, side, taken);
    const box = free ?? { x: at[0], y: at[1], ...size };
    fits &&= free !== null;
    taken.push(box);
    return { text, box };
  });
  return { labels, fits };
}

/**
 * @param {{at: Point, outwards: number}} landmark `outwards` is the way across that leads away from its neighbours.
 * @param {{width: number, height: number}} size
 * @param {number} side
 * @param {Box[]} taken
 */
function nearestFree({ at: [atX, atY], outwards }, { width, height }, side, taken) {
  const step = Math.max(1, height / STEPS_PER_LINE);
  /** @type {Box | null} */
  let best = null;
  let bestCost = Infinity;
  for (let y = (height - side) / 2; y <= (side - height) / 2; y += step) {
    for (let x = (width - side) / 2; x <= (side - width) / 2; x += step) {
      const across = Math.abs(x - atX);
      const distance = Math.hypot(Math.max(0, across - width / 2), y - atY) + CENTRING * across;
      // On the far side of a neighbour, a name would be taken for the neighbour's.
      const cost = distance + (outwards * (x - atX) < 0 ? 2 * height : 0);
      if (cost >= bestCost) continue;
      const box = { x, y, width, height };
      if (taken.some((other) => overlap(box, other))) continue;
      best = box;
      bestCost = cost;
    }
  }
  return best;
}

/**
 * @param {Box} one
 * @param {Box} other
 */
function overlap(one, other) {
  const across = 2 * Math.abs(one.x - other.x) < one.width + other.width;
  return across && 2 * Math.abs(one.y - other.y) < one.height + other.height;
}
