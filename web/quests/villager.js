// Talking to the villager who is within reach: their quests, and their wares.

import { button, find, make, setText } from "../dom.js";
import { Panel } from "../hud/panel.js";
import { shop } from "../items/shop.js";
import { View } from "../view.js";
import { questCard } from "./quest.js";

/** @import { Command, NpcCard, SheetCard } from "../generated/channel.js" */
/** @import { IssueCommand } from "../stream/messages.js" */

export class Conversation {
  #panel = new Panel("villager");
  #view = new View(find(".body", this.#panel.card));
  #prompt = find("#talk");
  #issue;
  /** @type {NpcCard | null} */
  #villager = null;
  /** @type {SheetCard | null} */
  #sheet = null;

  /** @param {IssueCommand} issue */
  constructor(issue) {
    this.#issue = issue;
    this.#prompt.addEventListener("click", () => this.toggle());
    this.#panel.onClose = () => this.#draw();
    this.#panel.onOpen = () => {
      if (this.#villager) issue({ talk: { villager: this.#villager.id } });
      this.#draw();
      this.#panel.card.scrollTop = 0;
    };
  }

  toggle() {
    if (this.#villager) this.#panel.toggle();
  }

  /** @param {NpcCard | null} villager */
  setVillager(villager) {
    if (villager?.id !== this.#villager?.id) this.#panel.close();
    this.#villager = villager;
    this.#draw();
  }

  /** @param {SheetCard} sheet */
  setSheet(sheet) {
    this.#sheet = sheet;
    this.#draw();
  }

  #draw() {
    const villager = this.#villager;
    const sheet = this.#sheet;
    this.#prompt.hidden = !villager || this.#panel.isOpen;
    if (!villager) return;
    setText(find("span", this.#prompt), `Talk to ${villager.name}`);
    if (!sheet || !this.#panel.isOpen) return;
    setText(find("h2", this.#panel.card), villager.name);

    /** @type {(verb: string, name: string, command: Command) => HTMLElement} */
    const action = (verb, name, command) =>
      button(verb, () => this.#issue(command), { className: "primary", ariaLabel: `${verb} ${name}` });
    this.#view.show([villager, sheet.bag, sheet.sold, sheet.gold, sheet.worn, sheet.level], () => [
      make("p", "lore", villager.greeting),
      ...villager.awaits.map((quest) =>
        questCard(quest, sheet, {
          words: quest.ready ? quest.thanks : quest.story,
          showsObjectives: !quest.ready,
          action: quest.ready ? action("Finish", quest.name, { finish_quest: { quest: quest.id } }) : null,
        }),
      ),
      ...villager.offers.map((quest) =>
        questCard({ ...quest, ready: false }, sheet, {
          words: quest.story,
          showsObjectives: true,
          action: action("Accept", quest.name, { accept_quest: { quest: quest.id } }),
        }),
      ),
      ...(villager.wares.length > 0 ? shop(villager, sheet, this.#issue) : []),
    ]);
  }
}
