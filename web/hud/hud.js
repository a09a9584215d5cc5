// The player's frame, notices, death and travel.

import { find, make, setText } from "../dom.js";
import { formatNumber } from "../format.js";
import { setEmblem } from "../icons.js";
import { Countdown } from "../time.js";
import { experienceText, fill, levelProgress } from "./bars.js";
import { Feed } from "./feed.js";

/** @import { SheetCard } from "../generated/channel.js" */
/** @import { HudMessage, WelcomeMessage } from "../stream/messages.js" */

export class Hud {
  #player = find("#player");
  #notices = new Feed("#notices", 3, 3500);
  #respawn = new Countdown((leftMs) => {
    const seconds = Math.ceil(leftMs / 1000);
    setText(find("#death p"), seconds > 0 ? `You rise again in ${seconds}` : "You rise again…");
  });

  /** @param {WelcomeMessage} welcome */
  welcome(welcome) {
    setEmblem(find(".portrait", this.#player), welcome.class);
    setText(find(".name", this.#player), welcome.name);
  }

  /** @param {HudMessage} state */
  update(state) {
    fill(find(".bar", this.#player), state.health / state.max_health);
    setText(find(".amount", this.#player), `${state.health} / ${state.max_health}`);
    find("#in-combat").hidden = !state.in_combat;
    find("#slowed").hidden = !state.slowed;
    find("#stunned").hidden = !state.stunned;
    find("#death").hidden = state.respawn_ms === null;
    find("#travel").classList.toggle("under-way", state.travelling);
    this.#respawn.set(state.respawn_ms ?? 0);
  }

  /** @param {SheetCard} sheet */
  setSheet(sheet) {
    setText(find("#level"), String(sheet.level));
    setText(find("#gold"), formatNumber(sheet.gold));
    setText(find("#kills"), String(sheet.kills));
    const bar = find("#experience");
    fill(bar, levelProgress(sheet));
    bar.title = bar.ariaValueText = experienceText(sheet);
  }

  /** @param {string} text */
  notify(text) {
    this.#notices.addOnce(make("p", {}, text));
  }
}
