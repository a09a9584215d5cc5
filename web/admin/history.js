// How the last week's streams went, for answering "it lagged last night".

import { ApiError } from "../api.js";
import { find, findAs, isolated, make, present } from "../dom.js";
import { figure, sentence } from "../words.js";
import { getHistory } from "./api.js";
import { badge, moment, note, percent, shortId, span, table, twoLines } from "./parts.js";

/** @import { PlaySession } from "../generated/api.js" */

/** From here on a player is likely to have noticed. */
const NOTICEABLE = { late: 0.02, loss: 0.02, roundTripMs: 100 };
const FAULTS = ["world_lost", "node_lost", "failed"];
const HEADINGS = ["Began", "Character", "Node", "Encoder", "Late frames", "Loss", "Round trip", "Bitrate", "End"];

export class History {
  #section = find("#history");
  #form = findAs("form", HTMLFormElement, this.#section);
  #searches = 0;

  constructor() {
    this.#form.onsubmit = (event) => {
      event.preventDefault();
      this.search();
    };
  }

  /** @param {string} id */
  async showSession(id) {
    this.#form.reset();
    findAs("[name=session]", HTMLInputElement, this.#form).value = id;
    await this.search();
    this.#section.focus();
  }

  async search() {
    const typed = [...this.#form.querySelectorAll("input")].map(({ name, value }) => [name, value.trim()]);
    const filters = new URLSearchParams(typed.filter(([, value]) => value));
    const search = ++this.#searches;
    const result = await getHistory(filters).then(drawStays, (error) => {
      if (!(error instanceof ApiError)) throw error;
      return [make("p", { className: "bad", role: "alert" }, sentence(error.message))];
    });
    // A slow answer must not replace that of a later search.
    if (search === this.#searches) find(".body", this.#section).replaceChildren(...present(result));
  }
}

/** @param {PlaySession[]} stays */
function drawStays(stays) {
  if (stays.length === 0) return [note("Nothing in the last week. A stream is listed once it ends or moves.")];
  return [table(HEADINGS, stays.map(drawStay))];
}

/** @param {PlaySession} stay */
function drawStay(stay) {
  const { began, ended, frames, late_frames: late, loss, round_trip_ms: roundTripMs, end } = stay;
  /** @type {(words: string, isNoticeable: boolean) => Node | string} */
  const marked = (words, isNoticeable) => (isNoticeable ? badge(words, "warning") : words);
  const lateShare = late / Math.max(frames, 1);
  return [
    twoLines(moment(began), `for ${span(Math.max(0, ended - began))}`),
    twoLines(isolated(stay.character), make("span", { className: "hash", title: stay.session }, shortId(stay.session))),
    twoLines(stay.node, stay.device),
    stay.encoder,
    twoLines(marked(percent(lateShare), lateShare >= NOTICEABLE.late), `${figure(late)} of ${figure(frames)}`),
    marked(percent(loss), loss >= NOTICEABLE.loss),
    marked(`${roundTripMs.toFixed(0)} ms`, roundTripMs >= NOTICEABLE.roundTripMs),
    `${figure(stay.bitrate_kbps)} kbit/s`,
    badge(end.replace("_", " "), FAULTS.includes(end) ? "bad" : "quiet"),
  ];
}
