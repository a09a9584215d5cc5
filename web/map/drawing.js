// Draws a zone from above, with north at the top.

import { MARKS } from "./marks.js";
import { placeNames } from "./names.js";

/** @import { ZoneMap } from "../generated/channel.js" */
/** @import { MapMessage } from "../stream/messages.js" */
/** @import { Mark, Point } from "./marks.js" */
/** @import { Label } from "./names.js" */

/**
 * @typedef {object} Framing
 * @property {Point} centre
 * @property {number} metres Across the canvas.
 * @property {Label[] | null} labels For the whole zone. Without them it is a disc, with far goals on its rim.
 * @property {number} rem In the canvas's pixels. Marks keep their size at any scale.
 */

const NIGHT = "#1c1420";
const GLYPHS = { offer: "!", reward: "?" };
/** Half of the angle of the wedge that shows where the camera looks. */
const WEDGE_RADIANS = 0.55;
/** Smaller letters cannot be read. */
const LEAST_NAME_PX = 9;

/**
 * @param {CanvasRenderingContext2D} pen Of a square canvas.
 * @param {{chart: ZoneMap, sightings: MapMessage, yaw: number}} scene
 * @param {Framing} framing
 */
export function drawMap(pen, { chart, sightings, yaw }, { centre, metres, labels, rem }) {
  const half = pen.canvas.width / 2;
  const scale = pen.canvas.width / metres;
  /** @type {(at: Point) => Point} From the middle of the canvas, in its pixels. */
  const place = ([x, z]) => [(x - centre[0]) * scale, (z - centre[1]) * scale];

  pen.reset();
  pen.translate(half, half);
  pen.lineCap = pen.lineJoin = "round";
  pen.textAlign = "center";
  pen.textBaseline = "middle";
  drawGround(pen, chart, place, scale);

  for (const { at, radius } of sightings.goals) {
    if (radius > 0) disc(pen, place(at), radius * scale, `${MARKS.goal.color}44`, MARKS.goal.color);
  }
  const signs = signsOf(chart).map(({ mark, at }) => ({ mark, at: place(at) }));
  if (labels) drawLeaders(pen, signs, labels);
  for (const { mark, at } of signs) stamp(pen, mark, at, rem);
  for (const { at, kind } of sightings.blips) stamp(pen, MARKS[kind], place(at), rem);
  if (!labels) label(pen, "N", [0, 0.7 * rem - half], 0.75 * rem);

  for (const { at, kind } of sightings.goals) {
    const mark = labels ? place(at) : within(place(at), half - 0.6 * rem);
    if (kind === "objective") {
      stamp(pen, MARKS.goal, mark, rem);
      continue;
    }
    disc(pen, mark, 0.46 * rem, MARKS.goal.color, NIGHT);
    pen.font = fontOf(0.75 * rem);
    pen.fillStyle = NIGHT;
    pen.fillText(GLYPHS[kind], mark[0], mark[1] + 0.04 * rem);
  }
  if (labels) drawNames(pen, signs, labels, rem);
  drawPlayer(pen, place(sightings.position), yaw, rem);
}

/**
 * Where the names go on a map of the whole zone.
 * @param {CanvasRenderingContext2D} pen
 * @param {ZoneMap} chart
 * @param {number} rem
 */
export function layOutNames(pen, chart, rem) {
  const side = pen.canvas.width;
  const size = nameSize(rem);
  /** @param {number} metres */
  const place = (metres) => (metres / chart.metres - 0.5) * side;
  const signs = signsOf(chart).map(({ name, at }) => ({ name, at: /** @type {Point} */ (at.map(place)) }));
  pen.font = fontOf(size);
  // Each has its mark before it.
  return placeNames(signs, { side, lineHeight: 1.2 * size, widthOf: (text) => pen.measureText(text).width + 1.5 * size });
}

/** @param {ZoneMap} chart */
function signsOf({ portals, villagers }) {
  return [
    ...portals.map((sign) => ({ ...sign, mark: MARKS.portal })),
    ...villagers.map((sign) => ({ ...sign, mark: sign.vendor ? MARKS.vendor : MARKS.villager })),
  ];
}

/** @param {number} rem */
function nameSize(rem) {
  return Math.max(0.75 * rem, LEAST_NAME_PX * devicePixelRatio);
}

/** @param {number} size */
function fontOf(size) {
  return `bold ${size}px system-ui, sans-serif`;
}

/**
 * @param {CanvasRenderingContext2D} pen
 * @param {ZoneMap} chart
 * @param {(at: Point) => Point} place
 * @param {number} scale
 */
function drawGround(pen, chart, place, scale) {
  const side = pen.canvas.width;
  pen.fillStyle = chart.grass;
  pen.fillRect(...place([0, 0]), chart.metres * scale, chart.metres * scale);
  pen.strokeStyle = chart.path;
  for (const [from, to, width] of chart.paths) {
    pen.lineWidth = Math.max(1, width * scale);
    pen.beginPath();
    pen.moveTo(...place(from));
    pen.lineTo(...place(to));
    pen.stroke();
  }
  for (const [at, radius] of chart.ponds) disc(pen, place(at), radius * scale, chart.water, chart.path);
  // Dimmed, so that the marks stand out on any pack's colours.
  pen.fillStyle = `${NIGHT}40`;
  pen.fillRect(-side, -side, 2 * side, 2 * side);
}

/**
 * A line from each sign to its name, which a crowd may have pushed some way off.
 * @param {CanvasRenderingContext2D} pen
 * @param {{at: Point}[]} signs
 * @param {Label[]} labels
 */
function drawLeaders(pen, signs, labels) {
  pen.strokeStyle = `${MARKS.villager.color}cc`;
  pen.lineWidth = devicePixelRatio;
  pen.beginPath();
  labels.forEach(({ box: { x, y, width, height } }, index) => {
    const at = signs[index]?.at ?? [x, y];
    const reach = (width - height) / 2;
    pen.moveTo(...at);
    pen.lineTo(Math.max(x - reach, Math.min(at[0], x + reach)), y);
  });
  pen.stroke();
}

/**
 * A name repeats its sign's mark, which others may hide where they stand close.
 * @param {CanvasRenderingContext2D} pen
 * @param {{mark: Mark}[]} signs
 * @param {Label[]} labels
 * @param {number} rem
 */
function drawNames(pen, signs, labels, rem) {
  const size = nameSize(rem);
  labels.forEach(({ text, box: { x, y, width, height } }, index) => {
    pen.fillStyle = `${NIGHT}c0`;
    pen.fillRect(x - width / 2, y - height / 2, width, height);
    stamp(pen, signs[index]?.mark ?? MARKS.villager, [x - width / 2 + 0.65 * size, y], 1.1 * size);
    label(pen, text, [x + 0.5 * size, y], size);
  });
}

/**
 * @param {CanvasRenderingContext2D} pen
 * @param {Point} at
 * @param {number} yaw Radians to the left of north.
 * @param {number} rem
 */
function drawPlayer(pen, at, yaw, rem) {
  pen.translate(...at);
  pen.rotate(-yaw);
  pen.scale(rem, rem);
  const glow = pen.createRadialGradient(0, 0, 0, 0, 0, 3);
  glow.addColorStop(0, "#ffffff88");
  glow.addColorStop(1, "#ffffff00");
  pen.fillStyle = glow;
  pen.beginPath();
  pen.moveTo(0, 0);
  pen.arc(0, 0, 3, -Math.PI / 2 - WEDGE_RADIANS, -Math.PI / 2 + WEDGE_RADIANS);
  pen.fill();

  const arrow = new Path2D("M0-.48.36.38 0 .18-.36.38z");
  pen.fillStyle = "#fff";
  pen.strokeStyle = NIGHT;
  pen.lineWidth = 0.16;
  pen.stroke(arrow);
  pen.fill(arrow);
}

/**
 * @param {CanvasRenderingContext2D} pen
 * @param {Mark} mark
 * @param {Point} at
 * @param {number} rem
 */
function stamp(pen, { path, color, size }, [x, y], rem) {
  const shape = new Path2D();
  shape.addPath(new Path2D(path), { a: size * rem, d: size * rem, e: x, f: y });
  pen.strokeStyle = NIGHT;
  pen.lineWidth = 2 * devicePixelRatio;
  pen.stroke(shape);
  pen.fillStyle = color;
  pen.fill(shape);
}

/**
 * @param {CanvasRenderingContext2D} pen
 * @param {Point} at
 * @param {number} radius
 * @param {string} fill
 * @param {string} edge
 */
function disc(pen, [x, y], radius, fill, edge) {
  pen.beginPath();
  pen.arc(x, y, radius, 0, 2 * Math.PI);
  pen.fillStyle = fill;
  pen.fill();
  pen.strokeStyle = edge;
  pen.lineWidth = devicePixelRatio;
  pen.stroke();
}

/**
 * @param {CanvasRenderingContext2D} pen
 * @param {string} text
 * @param {Point} at
 * @param {number} size
 */
function label(pen, text, at, size) {
  pen.font = fontOf(size);
  pen.strokeStyle = NIGHT;
  pen.lineWidth = size / 4;
  pen.strokeText(text, ...at);
  pen.fillStyle = MARKS.villager.color;
  pen.fillText(text, ...at);
}

/**
 * The point in the same direction that is at most `radius` from the middle.
 * @param {Point} point
 * @param {number} radius
 * @returns {Point}
 */
function within([x, y], radius) {
  const shrink = Math.min(1, radius / Math.hypot(x, y));
  return [x * shrink, y * shrink];
}
