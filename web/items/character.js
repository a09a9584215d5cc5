// The character's sheet: its level, its numbers and what it wears.

import { bidiIsolated, button, find, make } from "../dom.js";
import { formatNumber } from "../format.js";
import { skillDetails } from "../hud/action-bar.js";
import { experienceText, levelProgress, meter } from "../hud/bars.js";
import { Panel } from "../hud/panel.js";
import { icon } from "../icons.js";
import { View } from "../view.js";
import { SLOTS, tile } from "./item.js";

/** @import { SheetCard, SkillCard, Slot } from "../generated/channel.js" */
/** @import { IssueCommand, WelcomeMessage } from "../stream/messages.js" */

export class CharacterSheet {
  panel = new Panel("character");
  #view = new View(find(".body", this.panel.card));
  #issue;
  #class = "";
  /** @type {SkillCard[]} */
  #skills = [];
  /** @type {SheetCard | null} */
  #sheet = null;

  /** @param {IssueCommand} issue */
  constructor(issue) {
    this.#issue = issue;
    this.panel.onOpen = () => this.#draw();
  }

  /** @param {WelcomeMessage} welcome */
  welcome(welcome) {
    this.#class = welcome.class;
    this.#skills = welcome.skills;
    find("h2", this.panel.card).replaceChildren(bidiIsolated(welcome.name));
  }

  /** @param {SheetCard} sheet */
  setSheet(sheet) {
    this.#sheet = sheet;
    this.#draw();
  }

  #draw() {
    const sheet = this.#sheet;
    if (!sheet || !this.panel.isOpen) return;
    const { health, might, armor } = sheet.attributes;
    /** @type {(name: string, value: number, meaning?: string) => HTMLElement[]} */
    const row = (name, value, meaning) => [
      make("dt", {}, name),
      make("dd", {}, meaning && make("small", {}, `${meaning} `), make("b", {}, formatNumber(value))),
    ];
    this.#view.show([sheet.experience, sheet.attributes, sheet.worn, this.#skills], () => [
      make("p", "spread", `Level ${sheet.level} ${this.#class}`, make("small", {}, experienceText(sheet))),
      meter("Experience", levelProgress(sheet)),
      make(
        "dl",
        {},
        ...row("Health", health),
        ...row("Might", might, `${might}% more damage and healing`),
        ...row("Armor", armor, `${Math.round((100 * armor) / (100 + armor))}% less damage taken`),
      ),
      make("h3", {}, "Equipment"),
      ...SLOTS.map(([slot, name]) => this.#slot(slot, name, sheet)),
      button("Change character", () => location.assign("./")),
      make("h3", {}, "Skills"),
      ...this.#skills.map(skillRow),
    ]);
  }

  /**
   * @param {Slot} slot
   * @param {string} name
   * @param {SheetCard} sheet
   */
  #slot(slot, name, sheet) {
    const item = sheet.worn.find((each) => each.slot === slot);
    return make(
      "div",
      "row",
      item ? tile({ item, count: 1 }, sheet) : make("span", "tile empty"),
      make("span", "label", item?.name ?? "Nothing", make("small", {}, name)),
      item && button("Unequip", () => this.#issue({ unequip: { slot } }), { ariaLabel: `Unequip ${item.name}` }),
    );
  }
}

/**
 * What the action bar tells a mouse that hovers.
 * @param {SkillCard} skill
 */
function skillRow(skill) {
  const gem = make("span", "tile gem", icon(skill.icon));
  gem.style.setProperty("--tint", skill.color);
  const details = [skill.description, skillDetails(skill)].map((line) => make("small", {}, line));
  return make("div", "row", gem, make("span", "label", skill.name, ...details));
}
