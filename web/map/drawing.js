// Draws a zone from above, with north at the top.

import { placeLabels } from "./labels.js";
import { MARKERS, OUTLINE_COLOR, blipMarker } from "./markers.js";

/** @import { Blip, ZoneMap } from "../generated/channel.js" */
/** @import { MapMessage } from "../stream/messages.js" */
/** @import { Ground } from "./ground.js" */
/** @import { Label } from "./labels.js" */
/** @import { Marker, Point } from "./markers.js" */

/**
 * @typedef {object} MapViewport
 * @property {Point} centre
 * @property {number} metres Across the canvas.
 * @property {Label[] | null} labels For the whole zone. Without them it is a disc, with far goals on its rim.
 * @property {number} rem In the canvas's pixels. Markers keep their size at any scale.
 */

const GLYPHS = { offer: "!", reward: "?" };
/** Half of the angle of the wedge that shows where the camera looks. */
const WEDGE_RADIANS = 0.55;
/** Smaller letters cannot be read. */
const MIN_LABEL_PX = 9;
const OTHER_STOREY_OPACITY = 0.7;

/**
 * @param {CanvasRenderingContext2D} context Of a square canvas.
 * @param {{chart: ZoneMap, ground: Ground, nearby: MapMessage, yaw: number}} scene
 * @param {MapViewport} viewport
 */
export function drawMap(context, { chart: zoneMap, ground, nearby, yaw }, { centre, metres, labels, rem }) {
  const half = context.canvas.width / 2;
  const scale = context.canvas.width / metres;
  /** @type {(at: Point) => Point} From the middle of the canvas, in its pixels. */
  const toCanvas = ([x, z]) => [(x - centre[0]) * scale, (z - centre[1]) * scale];

  context.reset();
  context.translate(half, half);
  context.lineCap = context.lineJoin = "round";
  context.textAlign = "center";
  context.textBaseline = "middle";
  ground.draw(context, centre, scale);

  for (const { at, radius } of nearby.goals) {
    if (radius > 0) disc(context, toCanvas(at), radius * scale, `${MARKERS.goal.color}44`, MARKERS.goal.color);
  }
  const landmarks = landmarksOf(zoneMap).map(({ marker, at }) => ({ marker, at: toCanvas(at) }));
  if (labels) drawLeaders(context, landmarks, labels);
  for (const { marker, at } of landmarks) drawMarker(context, marker, at, rem);
  drawBlips(context, nearby.blips, toCanvas, rem);
  if (!labels) label(context, "N", [0, 0.7 * rem - half], 0.75 * rem);

  for (const { at, kind } of nearby.goals) {
    const marker = labels ? toCanvas(at) : clampToRadius(toCanvas(at), half - 0.6 * rem);
    if (kind === "objective") {
      drawMarker(context, MARKERS.goal, marker, rem);
      continue;
    }
    disc(context, marker, 0.46 * rem, MARKERS.goal.color, OUTLINE_COLOR);
    context.font = fontOf(0.75 * rem);
    context.fillStyle = OUTLINE_COLOR;
    context.fillText(GLYPHS[kind], marker[0], marker[1] + 0.04 * rem);
  }
  if (labels) drawNames(context, landmarks, labels, rem);
  drawPlayer(context, toCanvas(nearby.position), yaw, rem);
}

/**
 * Where the labels go on a map of the whole zone.
 * @param {CanvasRenderingContext2D} context
 * @param {ZoneMap} zoneMap
 * @param {number} rem
 */
export function layOutLabels(context, zoneMap, rem) {
  const side = context.canvas.width;
  const size = nameSize(rem);
  /** @param {number} metres */
  const toCanvas = (metres) => (metres / zoneMap.metres - 0.5) * side;
  const landmarks = landmarksOf(zoneMap).map(({ name, at }) => ({ name, at: /** @type {Point} */ (at.map(toCanvas)) }));
  context.font = fontOf(size);
  // Each has its marker before it.
  const widthOf = (/** @type {string} */ text) => context.measureText(text).width + 1.5 * size;
  return placeLabels(landmarks, { side, lineHeight: 1.2 * size, widthOf });
}

/** @param {ZoneMap} zoneMap */
function landmarksOf({ portals, villagers }) {
  return [
    ...portals.map((landmark) => ({ ...landmark, marker: MARKERS.portal })),
    ...villagers.map((landmark) => ({ ...landmark, marker: landmark.vendor ? MARKERS.vendor : MARKERS.npc })),
  ];
}

/** @param {number} rem */
function nameSize(rem) {
  return Math.max(0.75 * rem, MIN_LABEL_PX * devicePixelRatio);
}

/** @param {number} size */
function fontOf(size) {
  return `bold ${size}px system-ui, sans-serif`;
}

/**
 * Those on other storeys are dimmer, and lie beneath those on the player's own.
 * @param {CanvasRenderingContext2D} context
 * @param {Blip[]} blips
 * @param {(at: Point) => Point} toCanvas
 * @param {number} rem
 */
function drawBlips(context, blips, toCanvas, rem) {
  /** @param {Blip} blip */
  const draw = (blip) => drawMarker(context, blipMarker(blip), toCanvas(blip.at), rem);
  context.globalAlpha = OTHER_STOREY_OPACITY;
  blips.filter(({ storey }) => storey !== 0).forEach(draw);
  context.globalAlpha = 1;
  blips.filter(({ storey }) => storey === 0).forEach(draw);
}

/**
 * A line from each landmark to its label, which a crowd may have pushed some way off.
 * @param {CanvasRenderingContext2D} context
 * @param {{at: Point}[]} landmarks
 * @param {Label[]} labels
 */
function drawLeaders(context, landmarks, labels) {
  context.strokeStyle = `${MARKERS.npc.color}cc`;
  context.lineWidth = devicePixelRatio;
  context.beginPath();
  labels.forEach(({ box: { x, y, width, height } }, index) => {
    const at = landmarks[index]?.at ?? [x, y];
    const reach = (width - height) / 2;
    context.moveTo(...at);
    context.lineTo(Math.max(x - reach, Math.min(at[0], x + reach)), y);
  });
  context.stroke();
}

/**
 * A label repeats its landmark's marker, which others may hide where they stand close.
 * @param {CanvasRenderingContext2D} context
 * @param {{marker: Marker}[]} landmarks
 * @param {Label[]} labels
 * @param {number} rem
 */
function drawNames(context, landmarks, labels, rem) {
  const size = nameSize(rem);
  labels.forEach(({ text, box: { x, y, width, height } }, index) => {
    context.fillStyle = `${OUTLINE_COLOR}c0`;
    context.fillRect(x - width / 2, y - height / 2, width, height);
    drawMarker(context, landmarks[index]?.marker ?? MARKERS.npc, [x - width / 2 + 0.65 * size, y], 1.1 * size);
    label(context, text, [x + 0.5 * size, y], size);
  });
}

/**
 * @param {CanvasRenderingContext2D} context
 * @param {Point} at
 * @param {number} yaw Radians to the left of north.
 * @param {number} rem
 */
function drawPlayer(context, at, yaw, rem) {
  context.translate(...at);
  context.rotate(-yaw);
  context.scale(rem, rem);
  const glow = context.createRadialGradient(0, 0, 0, 0, 0, 3);
  glow.addColorStop(0, "#ffffff88");
  glow.addColorStop(1, "#ffffff00");
  context.fillStyle = glow;
  context.beginPath();
  context.moveTo(0, 0);
  context.arc(0, 0, 3, -Math.PI / 2 - WEDGE_RADIANS, -Math.PI / 2 + WEDGE_RADIANS);
  context.fill();

  const arrow = new Path2D("M0-.48.36.38 0 .18-.36.38z");
  context.fillStyle = "#fff";
  context.strokeStyle = OUTLINE_COLOR;
  context.lineWidth = 0.16;
  context.stroke(arrow);
  context.fill(arrow);
}

/**
 * @param {CanvasRenderingContext2D} context
 * @param {Marker} marker
 * @param {Point} at
 * @param {number} rem
 */
function drawMarker(context, { path, color, size }, [x, y], rem) {
  const shape = new Path2D();
  shape.addPath(new Path2D(path), { a: size * rem, d: size * rem, e: x, f: y });
  context.strokeStyle = OUTLINE_COLOR;
  context.lineWidth = 2 * devicePixelRatio;
  context.stroke(shape);
  context.fillStyle = color;
  context.fill(shape);
}

/**
 * @param {CanvasRenderingContext2D} context
 * @param {Point} at
 * @param {number} radius
 * @param {string} fill
 * @param {string} edge
 */
function disc(context, [x, y], radius, fill, edge) {
  context.beginPath();
  context.arc(x, y, radius, 0, 2 * Math.PI);
  context.fillStyle = fill;
  context.fill();
  context.strokeStyle = edge;
  context.lineWidth = devicePixelRatio;
  context.stroke();
}

/**
 * @param {CanvasRenderingContext2D} context
 * @param {string} text
 * @param {Point} at
 * @param {number} size
 */
function label(context, text, at, size) {
  context.font = fontOf(size);
  context.strokeStyle = OUTLINE_COLOR;
  context.lineWidth = size / 4;
  context.strokeText(text, ...at);
  context.fillStyle = MARKERS.npc.color;
  context.fillText(text, ...at);
}

/**
 * The point in the same direction that is at most `radius` from the middle.
 * @param {Point} point
 * @param {number} radius
 * @returns {Point}
 */
function clampToRadius([x, y], radius) {
  const shrink = Math.min(1, radius / Math.hypot(x, y));
  return [x * shrink, y * shrink];
}
