// The minimap, and the map of the whole zone.

import { find, findAs, make, setText } from "../dom.js";
import { Panel } from "../hud/panel.js";
import { drawMap, layOutNames } from "./drawing.js";
import { MARKS, markIcon } from "./marks.js";

/** @import { ZoneMap } from "../generated/channel.js" */
/** @import { MapMessage, WelcomeMessage } from "../stream/messages.js" */
/** @import { Label } from "./names.js" */

/** As far as a player can see, to either side. */
const MINIMAP_METRES = 80;
/** Each drawing is blended into the video, which costs a machine with no GPU dearly. */
const REDRAW_MS = 80;

export class Maps {
  panel = new Panel("map");
  #small = findAs("#minimap canvas", HTMLCanvasElement);
  #large = findAs("canvas", HTMLCanvasElement, this.panel.card);
  /** @type {ZoneMap | null} */
  #chart = null;
  /** @type {MapMessage | null} */
  #sightings = null;
  /** @type {{size: string, labels: Label[]} | null} Kept while the map has that size, since finding places is slow. */
  #names = null;
  #yaw = 0;
  #isDue = false;

  constructor() {
    const sizes = new ResizeObserver(() => this.#draw());
    for (const canvas of [this.#small, this.#large]) sizes.observe(canvas);
    const legend = Object.values(MARKS).map((mark) => make("li", {}, markIcon(mark), mark.name));
    find(".legend", this.panel.card).append(...legend);
  }

  /** @param {WelcomeMessage} welcome */
  welcome({ zone, chart }) {
    this.#chart = chart;
    this.#sightings = this.#names = null;
    setText(find("#zone"), zone);
    setText(find("h2", this.panel.card), zone);
    find("#minimap").classList.toggle("hostile", chart.hostile_players);
    const signs = [
      ...chart.villagers.map(({ name, vendor }) => (vendor ? `${name} (vendor)` : name)),
      ...chart.portals.map(({ name }) => `the way to ${name}`),
    ];
    this.#large.ariaLabel = [`A map of ${zone}`, ...signs].join(", ");
  }

  /** @param {MapMessage} sightings */
  setSightings(sightings) {
    this.#sightings = sightings;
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
    const chart = this.#chart;
    const sightings = this.#sightings;
    if (!chart || !sightings) return;
    const rem = parseFloat(getComputedStyle(document.documentElement).fontSize) * devicePixelRatio;
    const scene = { chart, sightings, yaw: this.#yaw };
    const small = penOf(this.#small);
    if (small) drawMap(small, scene, { centre: sightings.position, metres: MINIMAP_METRES, labels: null, rem });
    const large = penOf(this.#large);
    if (!large) return;
    const { metres } = chart;
    drawMap(large, scene, { centre: [metres / 2, metres / 2], metres, labels: this.#labels(large, chart, rem), rem });
  }

  /**
   * @param {CanvasRenderingContext2D} pen
   * @param {ZoneMap} chart
   * @param {number} rem
   */
  #labels(pen, chart, rem) {
    const size = `${pen.canvas.width} ${rem}`;
    if (this.#names?.size === size) return this.#names.labels;
    const { labels, key } = layOutNames(pen, chart, rem);
    find(".key", this.panel.card).replaceChildren(...key.map((name) => make("li", {}, name)));
    this.#names = { size, labels };
    return labels;
  }
}

/**
 * Gives a canvas as many pixels as it covers. Null while it is out of sight.
 * @param {HTMLCanvasElement} canvas
 */
function penOf(canvas) {
  const side = Math.round(canvas.clientWidth * devicePixelRatio);
  if (side === 0) return null;
  if (canvas.width !== side || canvas.height !== side) canvas.width = canvas.height = side;
  return canvas.getContext("2d");
}
