// Builds the paths that a map keeps from one drawing to the next.

/** @import { Point } from "./markers.js" */

/**
 * One path for them all, so that filling it leaves no seam where two meet.
 * @param {Point[][]} polygons
 */
export function polygonsPath(polygons) {
  const path = new Path2D();
  for (const polygon of polygons) {
    // Two that wind opposite ways would cancel out where they overlap.
    const corners = signedArea(polygon) < 0 ? [...polygon].reverse() : polygon;
    corners.forEach((corner, index) => (index === 0 ? path.moveTo(...corner) : path.lineTo(...corner)));
    path.closePath();
  }
  return path;
}

/** @param {[x1: number, z1: number, x2: number, z2: number][]} segments */
export function segmentsPath(segments) {
  const path = new Path2D();
  for (const [x1, z1, x2, z2] of segments) {
    path.moveTo(x1, z1);
    path.lineTo(x2, z2);
  }
  return path;
}

/**
 * By the shoelace formula.
 * @param {Point[]} polygon
 */
function signedArea(polygon) {
  return polygon.reduce((area, [x, z], index) => {
    const [nextX, nextZ] = polygon[(index + 1) % polygon.length] ?? [x, z];
    return area + (x * nextZ - nextX * z) / 2;
  }, 0);
}
