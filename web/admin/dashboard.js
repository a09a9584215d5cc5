// Keeps the console's sections up to date.

import { ApiError, isSignedOut } from "../api.js";
import { find, findAs } from "../dom.js";
import { toSentence } from "../format.js";
import { sleep } from "../time.js";
import { View } from "../view.js";
import { read } from "./api.js";
import { downloadCalls, drawCalls } from "./calls.js";
import { drawDecisions } from "./decisions.js";
import { drawDevices } from "./devices.js";
import { History } from "./history.js";
import { drawModules } from "./modules.js";
import { alarmsIn, drawAlarms, drawFigures } from "./overview.js";
import { drawQueue, drawScale } from "./scale.js";
import { drawSessions } from "./sessions.js";
import { drawZones } from "./zones.js";

/** @import { DashboardData } from "./api.js" */

const PERIOD_MS = 1000;

/** A response that takes longer is reported as slow, long before its request times out. */
const SLOW_RESPONSE_MS = 4000;

/** @type {(keyof DashboardData)[]} */
const ENDPOINTS = ["farm", "sessions", "queue", "zones", "decisions", "modules"];

export class Dashboard {
  /** @type {Partial<DashboardData>} The latest response from each endpoint. */
  #data = {};
  /** @type {Map<keyof DashboardData, string>} Why an endpoint's data is out of date. */
  #failures = new Map();
  #isPressed = false;
  #history = new History();
  #filter = findAs("#sessions input", HTMLInputElement);
  #placements = findAs("#decisions input", HTMLInputElement);
  #views = {
    alarms: new View(find("#alarms")),
    figures: new View(find("#figures")),
    devices: new View(find("#devices .body")),
    sessions: new View(find("#sessions .body")),
    zones: new View(find("#zones .body")),
    scale: new View(find("#scale .body")),
    queue: new View(find("#queue .body")),
    decisions: new View(find("#decisions .body")),
    modules: new View(find("#engines")),
    calls: new View(find("#calls")),
  };

  /** Runs until the server refuses the token. */
  async run() {
    this.#filter.oninput = this.#placements.oninput = () => this.#draw();
    addEventListener("pointerdown", ({ button }) => (this.#isPressed = button === 0));
    for (const end of ["pointerup", "pointercancel", "blur"]) addEventListener(end, () => (this.#isPressed = false));
    find("#download").onclick = async () => (find("#modules [role=alert]").textContent = await downloadCalls());
    this.#history.search();
    await Promise.race(ENDPOINTS.map((endpoint) => this.#poll(endpoint)));
  }

  /**
   * Each endpoint is polled separately, so that a dead world does not hide the devices.
   * @param {keyof DashboardData} endpoint
   */
  async #poll(endpoint) {
    for (; ; await sleep(PERIOD_MS)) {
      if (document.hidden) continue;
      const slowTimer = setTimeout(() => this.#fail(endpoint, "The server is slow to answer."), SLOW_RESPONSE_MS);
      try {
        Object.assign(this.#data, { [endpoint]: await read(endpoint) });
        this.#failures.delete(endpoint);
        this.#draw();
      } catch (error) {
        if (isSignedOut(error)) return;
        this.#fail(endpoint, error instanceof ApiError ? toSentence(error.message) : "The answer cannot be read.");
      } finally {
        clearTimeout(slowTimer);
      }
    }
  }

  /**
   * @param {keyof DashboardData} endpoint
   * @param {string} reason
   */
  #fail(endpoint, reason) {
    this.#failures.set(endpoint, reason);
    this.#draw();
  }

  #draw() {
    // Drawing would take a button from under the pointer, or an id from someone about to copy it.
    const isSelecting = getSelection()?.isCollapsed === false;
    this.#drawFreshness(isSelecting);
    if (this.#isPressed || isSelecting) return;

    const { farm, sessions, queue, zones, decisions, modules } = this.#data;
    const views = this.#views;
    const alarms = alarmsIn(this.#data, this.#describeFailures());
    if (farm || alarms.length > 0) views.alarms.show(alarms, () => drawAlarms(alarms));
    if (farm) {
      views.figures.show(farm, () => drawFigures(farm));
      views.devices.show([farm.devices, farm.risk], () => drawDevices(farm));
      views.scale.show(farm.scale, () => drawScale(farm.scale));
    }
    if (sessions) {
      const filter = this.#filter.value;
      views.sessions.show([sessions, filter, farm?.devices.flatMap(({ nodes }) => nodes.map(({ id }) => id))], () =>
        drawSessions(sessions, farm, filter, (id) => this.#history.showSession(id)),
      );
    }
    if (queue) views.queue.show([queue, farm?.queued], () => drawQueue(queue, farm?.queued ?? 0));
    if (zones) views.zones.show(zones, () => drawZones(zones));
    const withPlacements = this.#placements.checked;
    if (decisions) views.decisions.show([decisions, withPlacements], () => drawDecisions(decisions, withPlacements));
    if (modules) {
      views.modules.show(modules, () => drawModules(modules));
      views.calls.show(modules, () => drawCalls(modules));
    }
  }

  /** @param {boolean} isPaused */
  #drawFreshness(isPaused) {
    const isStale = this.#failures.size > 0;
    Object.assign(find("#freshness"), {
      className: isStale ? "bad" : isPaused ? "warning" : "good",
      textContent: isStale ? "Out of date" : isPaused ? "Paused while text is selected" : "Live",
    });
    for (const endpoint of ENDPOINTS) {
      for (const section of document.querySelectorAll(endpoint === "farm" ? "#figures, #devices, #scale" : `#${endpoint}`)) {
        section.classList.toggle("stale", this.#failures.has(endpoint));
      }
    }
  }

  /** One line for each cause, however many endpoints it affects. */
  #describeFailures() {
    return [...new Set(this.#failures.values())].map((reason) => {
      const endpoints = ENDPOINTS.filter((endpoint) => this.#failures.get(endpoint) === reason);
      return `${reason} Out of date: ${endpoints.length === ENDPOINTS.length ? "everything" : endpoints.join(", ")}.`;
    });
  }
}
