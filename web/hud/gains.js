// Tells the player what has come and gone. It compares sheets, so it tells only of what is stored.

import { make } from "../dom.js";
import { icon } from "../icons.js";
import { byKind } from "../items/stacks.js";
import { counted, signed } from "../words.js";
import { Feed } from "./feed.js";
import { Intents } from "./intents.js";

/** @import { SheetCard } from "../generated/channel.js" */
/** @import { WelcomeMessage } from "../stream/messages.js" */

export class Gains {
  intents = new Intents();
  #lines = new Feed("#gains", 6, 5000);
  #banner = new Feed("#banner", 2, 4000);
  /** @type {WelcomeMessage | null} */
  #welcome = null;
  /** @type {SheetCard | null} */
  #sheet = null;

  /** @param {WelcomeMessage} welcome */
  welcome(welcome) {
    if (welcome.name !== this.#welcome?.name) this.#sheet = null;
    if (welcome.zone !== this.#welcome?.zone) {
      this.#proclaim(welcome.zone, welcome.chart.hostile_players ? "Players may attack each other here" : "");
    }
    this.#welcome = welcome;
  }

  /** @param {SheetCard} sheet */
  setSheet(sheet) {
    const before = this.#sheet;
    this.#sheet = sheet;
    if (!before) return;
    this.#tellOfQuests(before, sheet);
    this.#tellOfGoods(before, sheet);
    if (sheet.level <= before.level) return;
    const learnt = this.#welcome?.skills.filter(({ level }) => level > before.level && level <= sheet.level) ?? [];
    this.#proclaim(`Level ${sheet.level}`, learnt.map(({ name }) => `You have learnt ${name}.`).join(" "));
  }

  /**
   * @param {SheetCard} before
   * @param {SheetCard} after
   */
  #tellOfGoods(before, after) {
    const experience = after.experience - before.experience;
    const gold = after.gold - before.gold;
    if (experience > 0) this.#tell("nova", "#b9a2ff", `${signed(experience)} experience`);
    if (gold !== 0) this.#tell("coin", "var(--gold)", `${signed(gold)} gold`);
    const had = owned(before);
    const has = owned(after);
    const hasFinishedQuest = after.finished_quests.length > before.finished_quests.length;
    for (const [id, { item }] of new Map([...had, ...has])) {
      const change = (has.get(id)?.count ?? 0) - (had.get(id)?.count ?? 0);
      if (change === 0) continue;
      const verb = this.intents.explain(id, change) ?? (change > 0 ? "Got" : hasFinishedQuest ? "Handed in" : "Lost");
      this.#tell(item.icon, item.color, `${verb} ${counted(item.name, Math.abs(change))}`);
    }
  }

  /**
   * @param {SheetCard} before
   * @param {SheetCard} after
   */
  #tellOfQuests(before, after) {
    for (const name of after.finished_quests) {
      if (!before.finished_quests.includes(name)) this.#proclaim("Quest complete", name);
    }
    for (const quest of after.quests) {
      const earlier = before.quests.find(({ id }) => id === quest.id);
      if (!earlier) this.#tell("scroll", "var(--gold)", `New quest: ${quest.name}`);
      quest.objectives.forEach(({ text, have, need }, place) => {
        if (have > (earlier?.objectives[place]?.have ?? have)) {
          this.#tell("scroll", "var(--gold)", `${text} ${have}/${need}`);
        }
      });
    }
  }

  /**
   * @param {string} drawing
   * @param {string} color
   * @param {string} text
   */
  #tell(drawing, color, text) {
    const line = make("p", {}, icon(drawing, "bag"), text);
    line.style.setProperty("--tint", color);
    this.#lines.add(line);
  }

  /**
   * @param {string} heading
   * @param {string} words
   */
  #proclaim(heading, words) {
    this.#banner.add(make("p", {}, make("strong", {}, heading), words));
  }
}

/**
 * What is worn counts too, so that taking something off is no gain.
 * @param {SheetCard} sheet
 */
function owned({ bag, worn }) {
  return byKind([...bag, ...worn.map((item) => ({ item, count: 1 }))]);
}
