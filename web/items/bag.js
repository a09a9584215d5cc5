// The bag. A press on an item shows what can be done with it, and a second one does the usual thing.

import { labelled, showDialog } from "../dialog.js";
import { button, find, make } from "../dom.js";
import { Panel } from "../hud/panel.js";
import { countField, readCount } from "../input/count.js";
import { View } from "../view.js";
import { coins, describe, tile, unusableReason } from "./item.js";
import { byKind } from "./stacks.js";

/** @import { ItemCard, SheetCard, StackCard } from "../generated/channel.js" */
/** @import { IssueCommand } from "../stream/messages.js" */

export class Bag {
  panel = new Panel("bag");
  #view = new View(find(".body", this.panel.card));
  #issue;
  /** @type {SheetCard | null} */
  #sheet = null;
  /** @type {string | null} A kind and not a slot, since loot may move things along. */
  #picked = null;

  /** @param {IssueCommand} issue */
  constructor(issue) {
    this.#issue = issue;
    this.panel.onOpen = () => this.#pick(null);
  }

  /** @param {SheetCard} sheet */
  setSheet(sheet) {
    this.#sheet = sheet;
    find("[aria-controls=bag]").classList.toggle("alarm", sheet.bag.length > sheet.bag_slots);
    this.#draw();
  }

  /** @param {string | null} id */
  #pick(id) {
    this.#picked = id;
    this.#draw();
  }

  #draw() {
    const sheet = this.#sheet;
    if (!sheet || !this.panel.isOpen) return;
    const { bag, bag_slots: slots, gold, worn, level } = sheet;
    const picked = byKind(bag).get(this.#picked ?? "");
    this.#view.show([bag, slots, gold, worn, level, this.#picked], () => {
      const tiles = bag.map((stack, slot) => this.#tile(stack, slot, sheet));
      const empty = Array.from({ length: Math.max(0, slots - bag.length) }, () => make("span", "tile empty"));
      const overflows = bag.length > slots;
      const contents = make(
        "div",
        "contents scrolls",
        make("div", "tiles", ...tiles.slice(0, slots), ...empty),
        overflows &&
          make(
            "p",
            "worse",
            "Your bag overflows. Sell or discard something, or monsters will soon drop nothing for you.",
          ),
        overflows && make("div", { className: "tiles", role: "group", ariaLabel: "Overflow" }, ...tiles.slice(slots)),
        make("p", "spread", make("small", {}, `${bag.length} of ${slots} slots`), coins(gold)),
      );
      return [contents, picked && make("div", "picked", ...describe(picked.item, sheet), this.#actions(picked, sheet))];
    });
  }

  /**
   * @param {StackCard} stack
   * @param {number} slot
   * @param {SheetCard} sheet
   */
  #tile(stack, slot, sheet) {
    const { item } = stack;
    const isPicked = item.id === this.#picked;
    const onclick = () => (isPicked ? this.#use(item) : this.#pick(item.id));
    const earlierStacks = sheet.bag.slice(0, slot).filter((other) => other.item.id === item.id).length;
    return tile(stack, sheet, { name: `${item.id} ${earlierStacks}`, ariaPressed: String(isPicked), onclick });
  }

  /**
   * @param {StackCard} all
   * @param {SheetCard} sheet
   */
  #actions(all, sheet) {
    const { item } = all;
    const usual = item.slot ? "Equip" : item.heals > 0 && "Use";
    return make(
      "div",
      "actions",
      button("Discard", () => this.#discard(all)),
      usual &&
        button(usual, () => this.#use(item), { className: "primary", disabled: unusableReason(item, sheet) !== null }),
    );
  }

  /** @param {ItemCard} item */
  #use({ id: item, slot, heals }) {
    if (slot) this.#issue({ equip: { item } });
    else if (heals > 0) this.#issue({ use: { item } });
  }

  /** @param {StackCard} all */
  #discard({ item, count }) {
    const range = { min: 1, max: count };
    const quantity = countField(range, { name: "count", value: "1" });
    showDialog({
      title: `Discard ${item.name}`,
      content: [
        make("p", {}, "What you discard is gone for good."),
        count > 1 && labelled("How many", quantity, `You have ${count}.`),
      ],
      submitLabel: "Discard",
      kind: "destructive",
      onSubmit: () => {
        const chosen = readCount(quantity.value, range).count;
        if (chosen !== null) this.#issue({ discard: { item: item.id, count: chosen } });
      },
    });
  }
}
