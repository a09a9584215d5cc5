// A zone's hill shading, as an image to lay over its grass.

/** @import { Relief } from "../generated/channel.js" */

const WATER = 0;
const PLAIN = 128;
/** How much of the grass the darkest and the lightest shade cover. White washes a colour out sooner than black. */
const SHADOW_OPACITY = 0.75;
const HIGHLIGHT_OPACITY = 0.45;

/**
 * One pixel for each cell, so its size does not depend on the zone's.
 * @param {Relief} relief
 * @param {string} waterColor
 * @returns {HTMLCanvasElement | null} Null when there is nothing to draw.
 */
export function reliefImage({ side, shades }, waterColor) {
  const canvas = document.createElement("canvas");
  canvas.width = canvas.height = side;
  const context = canvas.getContext("2d");
  if (!context || side === 0) return null;

  const cells = Uint8Array.from(atob(shades), (byte) => byte.charCodeAt(0)).subarray(0, side * side);
  const image = context.createImageData(side, side);
  cells.forEach((shade, cell) => shade !== WATER && image.data.set(tint(shade), 4 * cell));
  context.putImageData(image, 0, 0);
  context.fillStyle = waterColor;
  cells.forEach((shade, cell) => shade === WATER && context.fillRect(cell % side, Math.floor(cell / side), 1, 1));
  return canvas;
}

/**
 * Translucent black or white, as RGBA.
 * @param {number} shade
 */
function tint(shade) {
  const strength = (255 * Math.abs(shade - PLAIN)) / PLAIN;
  return shade < PLAIN ? [0, 0, 0, SHADOW_OPACITY * strength] : [255, 255, 255, HIGHLIGHT_OPACITY * strength];
}
