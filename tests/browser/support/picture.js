// Reads facts out of a decoded frame.

function* pixels({ width, height, rgba }) {
  for (let index = 0; index < rgba.length / 4; index++) {
    const [red, green, blue] = rgba.subarray(index * 4, index * 4 + 3);
    yield { x: (index % width) / width, y: Math.floor(index / width) / height, red, green, blue };
  }
}

/** How many clearly different colours there are. A flat or black frame has one or two. */
export function countColours(picture) {
  const colours = new Set();
  for (const { red, green, blue } of pixels(picture)) colours.add(`${red >> 4} ${green >> 4} ${blue >> 4}`);
  return colours.size;
}

/** The colour in the middle of each of `count` equal vertical bars. */
export function barColours({ width, height, rgba }, count) {
  return Array.from({ length: count }, (_, bar) => {
    const at = 4 * (Math.floor(height / 2) * width + Math.floor(((bar + 0.5) * width) / count));
    return [...rgba.subarray(at, at + 3)];
  });
}

/** The same from a row of Y, U and V, by BT.709 in limited range. */
export function decodedBarColours(planes, count) {
  return Array.from({ length: count }, (_, bar) => {
    const [y, u, v] = planes.map((row) => row[Math.floor(((bar + 0.5) * row.length) / count)]);
    const luma = (y - 16) / 219;
    const blue = (u - 128) / 224;
    const red = (v - 128) / 224;
    const shares = [luma + 1.5748 * red, luma - 0.1873 * blue - 0.4681 * red, luma + 1.8556 * blue];
    return shares.map((share) => Math.round(255 * share));
  });
}

/**
 * Where a mage stands, from 0 (left) to 1 (right), or null if none is in view.
 * Nothing else in the scene has the violet of a mage's robe (#8a3ff0).
 */
export function findMage(picture) {
  return findColour(picture, isViolet);
}

/** The same, as a point: `y` runs from 0 (top) to 1 (bottom). */
export function findRobe(picture) {
  return middleOf(picture, isViolet);
}

/** The middle of the pixels that `matches`, from 0 (left) to 1 (right), or null if there are hardly any. */
export function findColour(picture, matches) {
  return middleOf(picture, matches)?.x ?? null;
}

function middleOf(picture, matches) {
  const found = [...pixels(picture)].filter(matches);
  const mean = (axis) => found.reduce((sum, pixel) => sum + pixel[axis], 0) / found.length;
  return found.length < 6 ? null : { x: mean("x"), y: mean("y") };
}

/** By hue and saturation, which light and shade change little. */
function isViolet({ red, green, blue }) {
  const chroma = blue - green;
  const hue = 240 + (60 * (red - green)) / chroma;
  return chroma > 45 && chroma / blue > 0.45 && hue > 250 && hue < 290;
}
