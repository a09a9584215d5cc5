// Talking to the NPC who is within reach: their quests, and their wares.

import { button, find, make, setText } from "../dom.js";
import { Panel } from "../hud/panel.js";
import { shop } from "../items/shop.js";
import { View } from "../view.js";
import { questCard } from "./quest.js";

/** @import { Command, NpcCard, SheetCard } from "../generated/channel.js" */
/** @import { IssueCommand } from "../stream/messages.js" */

export class NpcPanel {
  #panel = new Panel("npc");
  #view = new View(find(".body", this.#panel.card));
  #prompt = find("#talk");
  #issue;
  /** @type {NpcCard | null} */
  #npc = null;
  /** @type {SheetCard | null} */
  #sheet = null;

  /** @param {IssueCommand} issue */
  constructor(issue) {
    this.#issue = issue;
    this.#prompt.addEventListener("click", () => this.toggle());
    this.#panel.onClose = () => this.#draw();
    this.#panel.onOpen = () => {
      if (this.#npc) issue({ talk: { villager: this.#npc.id } });
      this.#draw();
      this.#panel.card.scrollTop = 0;
    };
  }

  toggle() {
    if (this.#npc) this.#panel.toggle();
  }

  /** @param {NpcCard | null} npc */
  setNpc(npc) {
    if (npc?.id !== this.#npc?.id) this.#panel.close();
    this.#npc = npc;
    this.#draw();
  }

  /** @param {SheetCard} sheet */
  setSheet(sheet) {
    this.#sheet = sheet;
    this.#draw();
  }

  #draw() {
    const npc = this.#npc;
    const sheet = this.#sheet;
    this.#prompt.hidden = !npc || this.#panel.isOpen;
    if (!npc) return;
    setText(find("span", this.#prompt), `Talk to ${npc.name}`);
    if (!sheet || !this.#panel.isOpen) return;
    setText(find("h2", this.#panel.card), npc.name);

    /** @type {(verb: string, name: string, command: Command) => HTMLElement} */
    const action = (verb, name, command) =>
      button(verb, () => this.#issue(command), { className: "primary", ariaLabel: `${verb} ${name}` });
    this.#view.show([npc, sheet.bag, sheet.sold, sheet.gold, sheet.worn, sheet.level], () => [
      make("p", "lore", npc.greeting),
      ...npc.awaits.map((quest) =>
        questCard(quest, sheet, {
          text: quest.ready ? quest.thanks : quest.story,
          showsObjectives: !quest.ready,
          action: quest.ready ? action("Finish", quest.name, { finish_quest: { quest: quest.id } }) : null,
        }),
      ),
      ...npc.offers.map((quest) =>
        questCard({ ...quest, ready: false }, sheet, {
          text: quest.story,
          showsObjectives: true,
          action: action("Accept", quest.name, { accept_quest: { quest: quest.id } }),
        }),
      ),
      ...(npc.wares.length > 0 ? shop(npc, sheet, this.#issue) : []),
    ]);
  }
}
