// The player's frame, the target's frame, notices and death.

import { find, setText } from "./dom.js";
import { setEmblem } from "./icons.js";
import { Countdown } from "./time.js";

/** @import { HudState, Target, Welcome } from "./protocol.js" */

const NOTICE_MS = 3500;
const MAX_NOTICES = 3;

export class Hud {
  #player = find("#player");
  #target = find("#target");
  #maxHealth = 1;
  #respawn = new Countdown((leftMs) => {
    const seconds = Math.ceil(leftMs / 1000);
    setText(find("#death p"), seconds > 0 ? `You rise again in ${seconds}` : "You rise again…");
  });

  /** @param {Welcome} welcome */
  welcome(welcome) {
    this.#maxHealth = welcome.max_health;
    setEmblem(find(".portrait", this.#player), welcome.class);
    setText(find(".name", this.#player), welcome.name);
  }

  /** @param {HudState} state */
  update(state) {
    fill(this.#player, state.health / this.#maxHealth);
    setText(find(".amount", this.#player), `${Math.ceil(state.health)} / ${this.#maxHealth}`);
    setText(find("#kills"), String(state.kills));
    find("#in-combat").hidden = !state.in_combat;
    find("#slowed").hidden = !state.slowed;
    find("#stunned").hidden = !state.stunned;
    find("#death").hidden = state.respawn_ms === null;
    this.#respawn.set(state.respawn_ms ?? 0);
  }

  /** @param {Target | null} target */
  setTarget(target) {
    this.#target.hidden = !target;
    if (!target) return;
    this.#target.classList.toggle("hostile", target.hostile);
    setText(find(".name", this.#target), target.name);
    fill(this.#target, target.health);
  }

  /**
   * A repeat replaces the older copy, so that a held key cannot flood the screen.
   * @param {string} text
   */
  notify(text) {
    const list = find("#notices");
    const notice = document.createElement("p");
    notice.textContent = text;
    const others = [...list.children].filter((other) => other.textContent !== text);
    list.replaceChildren(...[...others, notice].slice(-MAX_NOTICES));
    setTimeout(() => notice.remove(), NOTICE_MS);
  }
}

/**
 * @param {HTMLElement} frame
 * @param {number} fraction
 */
function fill(frame, fraction) {
  const bar = find(".bar", frame);
  bar.style.setProperty("--fill", String(fraction));
  bar.ariaValueNow = String(Math.round(fraction * 100));
}
