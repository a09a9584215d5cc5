// How the last week's streams went, for answering "it lagged last night".

import { ApiError } from "../api.js";
import { bidiIsolated, compact, find, findAs, make } from "../dom.js";
import { formatNumber, toSentence } from "../format.js";
import { getHistory } from "./api.js";
import { badge, formatSeconds, note, percent, shortId, table, timestamp, twoLines } from "./widgets.js";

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
    const result = await getHistory(filters).then(drawSessions, (error) => {
      if (!(error instanceof ApiError)) throw error;
      return [make("p", { className: "bad", role: "alert" }, toSentence(error.message))];
    });
    // A slow answer must not replace that of a later search.
    if (search === this.#searches) find(".body", this.#section).replaceChildren(...compact(result));
  }
}

/** @param {PlaySession[]} sessions */
function drawSessions(sessions) {
  if (sessions.length === 0) return [note("Nothing in the last week. A stream is listed once it ends or moves.")];
  return [table(HEADINGS, sessions.map(drawSession))];
}

/** @param {PlaySession} session */
function drawSession(session) {
  const { began, ended, frames, late_frames: late, loss, round_trip_ms: roundTripMs, end } = session;
  /** @type {(text: string, isNoticeable: boolean) => Node | string} */
  const marked = (text, isNoticeable) => (isNoticeable ? badge(text, "warning") : text);
  const lateShare = late / Math.max(frames, 1);
  const id = make("span", { className: "hash", title: session.session }, shortId(session.session));
  return [
    twoLines(timestamp(began), `for ${formatSeconds(Math.max(0, ended - began))}`),
    twoLines(bidiIsolated(session.character), id),
    twoLines(session.node, session.device),
    session.encoder,
    twoLines(marked(percent(lateShare), lateShare >= NOTICEABLE.late), `${formatNumber(late)} of ${formatNumber(frames)}`),
    marked(percent(loss), loss >= NOTICEABLE.loss),
    marked(`${roundTripMs.toFixed(0)} ms`, roundTripMs >= NOTICEABLE.roundTripMs),
    `${formatNumber(session.bitrate_kbps)} kbit/s`,
    badge(end.replace("_", " "), FAULTS.includes(end) ? "bad" : "quiet"),
  ];
}
