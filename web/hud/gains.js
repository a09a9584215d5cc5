// The feed of items, gold, experience and quest progress. It compares sheets, so it reports only what is stored.

import { make } from "../dom.js";
import { formatCount, formatSigned } from "../format.js";
import { icon } from "../icons.js";
import { byKind } from "../items/stacks.js";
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
      this.#showBanner(welcome.zone, welcome.chart.hostile_players ? "Players may attack each other here" : "");
    }
    this.#welcome = welcome;
  }

  /** @param {SheetCard} sheet */
  setSheet(sheet) {
    const before = this.#sheet;
    this.#sheet = sheet;
    if (!before) return;
    this.#reportQuests(before, sheet);
    this.#reportGoods(before, sheet);
    if (sheet.level <= before.level) return;
    const learnt = this.#welcome?.skills.filter(({ level }) => level > before.level && level <= sheet.level) ?? [];
    this.#showBanner(`Level ${sheet.level}`, learnt.map(({ name }) => `You have learnt ${name}.`).join(" "));
  }

  /**
   * @param {SheetCard} before
   * @param {SheetCard} after
   */
  #reportGoods(before, after) {
    const experience = after.experience - before.experience;
    const gold = after.gold - before.gold;
    if (experience > 0) this.#addLine("nova", "#b9a2ff", `${formatSigned(experience)} experience`);
    if (gold !== 0) this.#addLine("coin", "var(--gold)", `${formatSigned(gold)} gold`);
    const had = owned(before);
    const has = owned(after);
    const hasFinishedQuest = after.finished_quests.length > before.finished_quests.length;
    for (const [id, { item }] of new Map([...had, ...has])) {
      const change = (has.get(id)?.count ?? 0) - (had.get(id)?.count ?? 0);
      if (change === 0) continue;
      const verb = this.intents.explain(id, change) ?? (change > 0 ? "Got" : hasFinishedQuest ? "Handed in" : "Lost");
      this.#addLine(item.icon, item.color, `${verb} ${formatCount(item.name, Math.abs(change))}`);
    }
  }

  /**
   * @param {SheetCard} before
   * @param {SheetCard} after
   */
  #reportQuests(before, after) {
    for (const name of after.finished_quests) {
      if (!before.finished_quests.includes(name)) this.#showBanner("Quest complete", name);
    }
    for (const quest of after.quests) {
      const earlier = before.quests.find(({ id }) => id === quest.id);
      if (!earlier) this.#addLine("scroll", "var(--gold)", `New quest: ${quest.name}`);
      quest.objectives.forEach(({ text, have, need }, index) => {
        if (have > (earlier?.objectives[index]?.have ?? have)) {
          this.#addLine("scroll", "var(--gold)", `${text} ${have}/${need}`);
        }
      });
    }
  }

  /**
   * @param {string} iconName
   * @param {string} color
   * @param {string} text
   */
  #addLine(iconName, color, text) {
    const line = make("p", {}, icon(iconName, "bag"), text);
    line.style.setProperty("--tint", color);
    this.#lines.add(line);
  }

  /**
   * @param {string} heading
   * @param {string} text
   */
  #showBanner(heading, text) {
    this.#banner.add(make("p", {}, make("strong", {}, heading), text));
  }
}

/**
 * What is worn counts too, so that taking something off is no gain.
 * @param {SheetCard} sheet
 */
function owned({ bag, worn }) {
  return byKind([...bag, ...worn.map((item) => ({ item, count: 1 }))]);
}
