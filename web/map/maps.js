// The minimap, and the map of the whole zone.

import { find, findAs, make, setText } from "../dom.js";
import { Panel } from "../hud/panel.js";
import { drawMap, layOutLabels } from "./drawing.js";
import { Ground } from "./ground.js";
import { MARKERS, markerIcon } from "./markers.js";

/** @import { FloorPlan, ZoneMap } from "../generated/channel.js" */
/** @import { MapMessage, WelcomeMessage } from "../stream/messages.js" */
/** @import { Label } from "./labels.js" */

/** As far as a player can see, to either side. */
const MINIMAP_METRES = 80;
/** Each drawing is blended into the video, which costs a machine with no GPU dearly. */
const REDRAW_MS = 80;

export class Maps {
  panel = new Panel("map");
  #small = findAs("#minimap canvas", HTMLCanvasElement);
  #large = findAs("canvas", HTMLCanvasElement, this.panel.card);
  /** @type {ZoneMap | null} */
  #zoneMap = null;
  /** @type {Ground | null} */
  #ground = null;
  /** @type {MapMessage | null} */
  #nearby = null;
  /** @type {{size: string, labels: Label[]} | null} Kept while the map has that size, since label placement is slow. */
  #names = null;
  #yaw = 0;
  #isDue = false;

  constructor() {
    const sizes = new ResizeObserver(() => this.#draw());
    for (const canvas of [this.#small, this.#large]) sizes.observe(canvas);
    const legend = Object.values(MARKERS).map((marker) => make("li", {}, markerIcon(marker), marker.name));
    find(".legend", this.panel.card).append(...legend);
  }

  /** @param {WelcomeMessage} welcome */
  welcome({ zone, chart: zoneMap }) {
    this.#zoneMap = zoneMap;
    this.#ground = new Ground(zoneMap);
    this.#nearby = this.#names = null;
    setText(find("#zone"), zone);
    setText(find("h2", this.panel.card), zone);
    find("#minimap").classList.toggle("hostile", zoneMap.hostile_players);
    const landmarks = [
      ...zoneMap.villagers.map(({ name, vendor }) => (vendor ? `${name} (vendor)` : name)),
      ...zoneMap.portals.map(({ name }) => `the way to ${name}`),
    ];
    this.#large.ariaLabel = [`A map of ${zone}`, ...landmarks].join(", ");
  }

  /** @param {MapMessage} nearby */
  setNearby(nearby) {
    this.#nearby = nearby;
    this.#drawSoon();
  }

  /** @param {FloorPlan} plan */
  setFloorPlan(plan) {
    this.#ground?.setFloorPlan(plan);
    this.#drawSoon();
  }

  /** @param {number} yaw */
  setYaw(yaw) {
    if (yaw === this.#yaw) return;
    this.#yaw = yaw;
    this.#drawSoon();
  }

  #drawSoon() {
    if (this.#isDue) return;
    this.#isDue = true;
    setTimeout(() => {
      this.#isDue = false;
      this.#draw();
    }, REDRAW_MS);
  }

  #draw() {
    const zoneMap = this.#zoneMap;
    const ground = this.#ground;
    const nearby = this.#nearby;
    if (!zoneMap || !ground || !nearby) return;
    const rem = parseFloat(getComputedStyle(document.documentElement).fontSize) * devicePixelRatio;
    const scene = { chart: zoneMap, ground, nearby, yaw: this.#yaw };
    const small = contextOf(this.#small);
    if (small) drawMap(small, scene, { centre: nearby.position, metres: MINIMAP_METRES, labels: null, rem });
    const large = contextOf(this.#large);
    if (!large) return;
    const { metres } = zoneMap;
    drawMap(large, scene, { centre: [metres / 2, metres / 2], metres, labels: this.#labels(large, zoneMap, rem), rem });
  }

  /**
   * @param {CanvasRenderingContext2D} context
   * @param {ZoneMap} zoneMap
   * @param {number} rem
   */
  #labels(context, zoneMap, rem) {
    const size = `${context.canvas.width} ${rem}`;
    if (this.#names?.size === size) return this.#names.labels;
    const { labels, key } = layOutLabels(context, zoneMap, rem);
    find(".key", this.panel.card).replaceChildren(...key.map((name) => make("li", {}, name)));
    this.#names = { size, labels };
    return labels;
  }
}

/**
 * Gives a canvas as many pixels as it covers. Null while it is out of sight.
 * @param {HTMLCanvasElement} canvas
 */
function contextOf(canvas) {
  const side = Math.round(canvas.clientWidth * devicePixelRatio);
  if (side === 0) return null;
  if (canvas.width !== side || canvas.height !== side) canvas.width = canvas.height = side;
  return canvas.getContext("2d");
}
