// The minimap, and the map of the whole zone.

import { find, findAs, make, setText } from "../dom.js";
import { Panel } from "../hud/panel.js";
import { drawMap } from "./drawing.js";
import { MARKS, markIcon } from "./marks.js";

/** @import { Chart, Sightings } from "../cards.js" */
/** @import { Welcome } from "../protocol.js" */
/** @import { Framing } from "./drawing.js" */

/** As far as a player can see, to either side. */
const MINIMAP_METRES = 80;
/** Each drawing is blended into the video, which costs a machine with no GPU dearly. */
const REDRAW_MS = 80;

export class Maps {
  panel = new Panel("map");
  #small = findAs("#minimap canvas", HTMLCanvasElement);
  #large = findAs("canvas", HTMLCanvasElement, this.panel.card);
  /** @type {Chart | null} */
  #chart = null;
  /** @type {Sightings | null} */
  #sightings = null;
  #yaw = 0;
  #isDue = false;

  constructor() {
    const sizes = new ResizeObserver(() => this.#draw());
    for (const canvas of [this.#small, this.#large]) sizes.observe(canvas);
    const legend = Object.values(MARKS).map((mark) => make("li", {}, markIcon(mark), mark.name));
    find(".legend", this.panel.card).append(...legend);
  }

  /** @param {Welcome} welcome */
  welcome({ zone, chart }) {
    this.#chart = chart;
    this.#sightings = null;
    setText(find("#zone"), zone);
    setText(find("h2", this.panel.card), zone);
    find("#minimap").classList.toggle("hostile", chart.hostile_players);
    const signs = [
      ...chart.villagers.map(({ name }) => name),
      ...chart.portals.map(({ name }) => `the way to ${name}`),
    ];
    this.#large.ariaLabel = [`A map of ${zone}`, ...signs].join(", ");
  }

  /** @param {Sightings} sightings */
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
    const [chart, sightings] = [this.#chart, this.#sightings];
    if (!chart || !sightings) return;
    const rem = parseFloat(getComputedStyle(document.documentElement).fontSize) * devicePixelRatio;
    /** @type {(canvas: HTMLCanvasElement, framing: Framing) => void} */
    const paint = (canvas, framing) => {
      const side = Math.round(canvas.clientWidth * devicePixelRatio);
      const pen = canvas.getContext("2d");
      if (!pen || side === 0) return;
      if (canvas.width !== side || canvas.height !== side) canvas.width = canvas.height = side;
      drawMap(pen, { chart, sightings, yaw: this.#yaw }, framing);
    };
    paint(this.#small, { centre: sightings.position, metres: MINIMAP_METRES, isWhole: false, rem });
    paint(this.#large, { centre: [chart.metres / 2, chart.metres / 2], metres: chart.metres, isWhole: true, rem });
  }
}
