// The target's frame, with what can be asked of another player.

import { find, setText } from "../dom.js";
import { MARKERS, markerIcon } from "../map/markers.js";
import { fill } from "./bars.js";

/** @import { TargetCard } from "../generated/channel.js" */
/** @import { IssueCommand } from "../stream/messages.js" */

export class TargetFrame {
  /** @type {string | null} The target's name, if it is another player. */
  player = null;
  #frame = find("#target");

  /**
   * @param {IssueCommand} issue
   * @param {(name: string) => void} whisper
   */
  constructor(issue, whisper) {
    /** @type {Record<string, (name: string) => void>} */
    const actions = {
      trade: (name) => issue({ trade: { with: name } }),
      invite: (name) => issue({ company: { invite_to_party: { name } } }),
      whisper,
    };
    for (const [name, act] of Object.entries(actions)) {
      find(`[name=${name}]`, this.#frame).addEventListener("click", () => this.player && act(this.player));
    }
  }

  /**
   * @param {TargetCard | null} target
   * @param {string} ownName
   */
  show(target, ownName) {
    this.player = target?.is_player && target.name !== ownName ? target.name : null;
    this.#frame.hidden = !target;
    if (!target) return;
    this.#frame.classList.toggle("hostile", target.hostile);
    const stance = find(".stance", this.#frame);
    const label = target.hostile ? "Foe" : "Friend";
    const marker = target.hostile ? MARKERS.foe : MARKERS.friend;
    if (stance.textContent !== label) stance.replaceChildren(markerIcon(marker), label);
    find(".actions", this.#frame).hidden = this.player === null;
    setText(find(".name", this.#frame), target.name);
    fill(find(".bar", this.#frame), target.health);
  }
}
