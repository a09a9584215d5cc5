// What lies under a map's markers: the land, its buildings, and the floors and walls around the player.

import { OUTLINE_COLOR } from "./markers.js";
import { reliefImage } from "./relief.js";
import { polygonsPath, segmentsPath } from "./shapes.js";

/** @import { FloorPlan, ZoneMap } from "../generated/channel.js" */
/** @import { Point } from "./markers.js" */

const VOID_COLOR = "#120d16";
const BUILDING_COLOR = "#6b4f45";
const FLOOR_COLOR = "#a39a90";
const LOWER_FLOOR_COLOR = "#57515a";
/** Dark over land, and light over the void. */
const WALL_COLORS = { onTerrain: OUTLINE_COLOR, inVoid: "#fbefd9" };
/** Walls thin out on a map of a large zone, where they would merge into a blot. */
const WALL_WIDTH = { maxPx: 1.25, maxMetres: 1 };

/** Its shapes are in metres and built once, so that both maps draw them at any scale. */
export class Ground {
  #zoneMap;
  #relief;
  #buildings;
  #below = new Path2D();
  #floors = new Path2D();
  #walls = new Path2D();

  /** @param {ZoneMap} zoneMap */
  constructor(zoneMap) {
    this.#zoneMap = zoneMap;
    this.#relief = zoneMap.relief && reliefImage(zoneMap.relief, zoneMap.water);
    this.#buildings = polygonsPath(zoneMap.buildings);
  }

  /** @param {FloorPlan} plan */
  setFloorPlan({ below, floors, walls }) {
    this.#below = polygonsPath(below);
    this.#floors = polygonsPath(floors);
    this.#walls = segmentsPath(walls);
  }

  /**
   * @param {CanvasRenderingContext2D} context Of a square canvas, with its origin in the middle.
   * @param {Point} centre
   * @param {number} scale The canvas's pixels to a metre.
   */
  draw(context, [x, z], scale) {
    const side = context.canvas.width;
    /** @param {string} color */
    const cover = (color) => {
      context.fillStyle = color;
      context.fillRect(-side, -side, 2 * side, 2 * side);
    };
    if (!this.#zoneMap.terrain) cover(VOID_COLOR);

    context.save();
    context.scale(scale, scale);
    context.translate(-x, -z);
    const pixelMetres = devicePixelRatio / scale;
    if (this.#zoneMap.terrain) this.#drawTerrain(context);
    this.#drawPondsAndPaths(context, pixelMetres);
    this.#drawBuildings(context, pixelMetres);
    this.#drawFloorPlan(context, pixelMetres);
    context.restore();

    // Dimmed, so that the markers stand out on any pack's colours.
    cover(`${OUTLINE_COLOR}40`);
  }

  /** @param {CanvasRenderingContext2D} context */
  #drawTerrain(context) {
    const { grass, metres } = this.#zoneMap;
    context.fillStyle = grass;
    context.fillRect(0, 0, metres, metres);
    if (this.#relief) context.drawImage(this.#relief, 0, 0, metres, metres);
  }

  /**
   * @param {CanvasRenderingContext2D} context
   * @param {number} pixelMetres
   */
  #drawPondsAndPaths(context, pixelMetres) {
    const { water, path, ponds, paths } = this.#zoneMap;
    context.fillStyle = water;
    context.strokeStyle = path;
    context.lineWidth = pixelMetres;
    for (const [at, radius] of ponds) {
      context.beginPath();
      context.arc(...at, radius, 0, 2 * Math.PI);
      context.fill();
      context.stroke();
    }
    for (const [from, to, width] of paths) {
      context.lineWidth = Math.max(pixelMetres, width);
      context.beginPath();
      context.moveTo(...from);
      context.lineTo(...to);
      context.stroke();
    }
  }

  /**
   * The fill goes over the outline, so that a building of several parts shows as one.
   * @param {CanvasRenderingContext2D} context
   * @param {number} pixelMetres
   */
  #drawBuildings(context, pixelMetres) {
    context.strokeStyle = `${OUTLINE_COLOR}a0`;
    context.lineWidth = 2 * pixelMetres;
    context.stroke(this.#buildings);
    context.fillStyle = BUILDING_COLOR;
    context.fill(this.#buildings);
  }

  /**
   * @param {CanvasRenderingContext2D} context
   * @param {number} pixelMetres
   */
  #drawFloorPlan(context, pixelMetres) {
    context.fillStyle = LOWER_FLOOR_COLOR;
    context.fill(this.#below);
    context.fillStyle = FLOOR_COLOR;
    context.fill(this.#floors);
    context.strokeStyle = this.#zoneMap.terrain ? WALL_COLORS.onTerrain : WALL_COLORS.inVoid;
    context.lineWidth = Math.min(WALL_WIDTH.maxPx * pixelMetres, WALL_WIDTH.maxMetres);
    context.stroke(this.#walls);
  }
}
