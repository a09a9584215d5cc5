// The quests under way: in short beside the minimap, and in full in the log.

import { confirmAction } from "../dialog.js";
import { button, find, make } from "../dom.js";
import { Panel } from "../hud/panel.js";
import { View } from "../view.js";
import { objectives, questCard } from "./quest.js";

/** @import { QuestCard, SheetCard } from "../generated/channel.js" */
/** @import { IssueCommand } from "../stream/messages.js" */

const MAX_TRACKED = 4;

export class QuestLog {
  panel = new Panel("quests");
  #log = new View(find(".body", this.panel.card));
  #tracker = new View(find("#tracker"));
  #issue;

  /** @param {IssueCommand} issue */
  constructor(issue) {
    this.#issue = issue;
  }

  /** @param {SheetCard} sheet */
  setSheet(sheet) {
    const { quests, finished_quests: finished } = sheet;
    this.#tracker.show(quests, () => [
      ...quests
        .slice(0, MAX_TRACKED)
        .map((quest) => make("li", {}, make("strong", {}, quest.name), objectives(quest))),
      quests.length > MAX_TRACKED &&
        make("li", {}, make("small", {}, `${quests.length - MAX_TRACKED} more in your log`)),
    ]);
    this.#log.show([quests, finished, sheet.level, sheet.worn], () => [
      quests.length === 0 &&
        make("p", "lore", "None is under way. A villager with work for you is marked ! on the map."),
      ...quests.map((quest) =>
        questCard(quest, sheet, { text: quest.story, showsObjectives: true, action: this.#abandon(quest) }),
      ),
      finished.length > 0 && make("h3", {}, "Finished"),
      finished.length > 0 && make("ul", "finished", ...finished.map((name) => make("li", {}, name))),
    ]);
  }

  /** @param {QuestCard} quest */
  #abandon({ id, name }) {
    const text = "Your progress is lost, but you can take the quest again.";
    const abandon = () => this.#issue({ abandon_quest: { quest: id } });
    return button("Abandon", () => confirmAction(`Abandon ${name}`, text, "Abandon", abandon), {
      ariaLabel: `Abandon ${name}`,
    });
  }
}
