// Buying from a vendor, selling to one, and buying back.

import { make } from "../dom.js";
import { countField, readCount } from "../input/count.js";
import { coins, tile } from "./item.js";
import { byKind } from "./stacks.js";

/** @import { Lot, NpcCard, SheetCard, StackCard } from "../generated/channel.js" */
/** @import { IssueCommand } from "../stream/messages.js" */

/** No bag holds more of a kind than this. */
const MAX_QUANTITY = 9999;

/**
 * @param {NpcCard} vendor
 * @param {SheetCard} sheet
 * @param {IssueCommand} issue
 */
export function shop({ id: npcId, wares }, sheet, issue) {
  const goods = [...byKind(sheet.bag).values()].filter(({ item }) => item.sells_for > 0);
  /** @param {number} price */
  const affordable = (price) => (price > 0 ? Math.min(Math.floor(sheet.gold / price), MAX_QUANTITY) : MAX_QUANTITY);
  return [
    make("h3", "spread", "For sale", make("small", {}, "You have ", coins(sheet.gold))),
    ...wares.map((item) => {
      const terms = { price: item.price, max: affordable(item.price) };
      return shopRow("Buy", { item, count: 1 }, terms, sheet, (lot) => issue({ buy: { villager: npcId, lot } }));
    }),
    make("h3", {}, "From your bag"),
    goods.length === 0 && make("small", {}, "You have nothing to sell."),
    ...goods.map((stack) => {
      const terms = { price: stack.item.sells_for, max: stack.count };
      return shopRow("Sell", stack, terms, sheet, (lot) => issue({ sell: { villager: npcId, lot } }));
    }),
    sheet.sold.length > 0 && make("h3", {}, "Lately sold"),
    ...sheet.sold.map((stack) => {
      const price = stack.item.sells_for;
      const terms = { price, max: Math.min(stack.count, affordable(price)) };
      return shopRow("Buy back", stack, terms, sheet, (lot) => issue({ buy_back: { villager: npcId, lot } }));
    }),
  ];
}

/**
 * @param {string} verb
 * @param {StackCard} stack
 * @param {{price: number, max: number}} terms
 * @param {SheetCard} sheet
 * @param {(lot: Lot) => void} onSubmit
 */
function shopRow(verb, stack, { price, max }, sheet, onSubmit) {
  const name = `${verb} ${stack.item.name}`;
  const range = { min: 1, max };
  const total = make("small", max === 0 ? "worse" : "", coins(price));
  const quantity = countField(range, {
    name: `${name} count`,
    ariaLabel: `How many ${stack.item.name} to ${verb.toLowerCase()}`,
    defaultValue: "1",
    disabled: max === 0,
  });
  quantity.oninput = () => {
    const { count } = readCount(quantity.value, { min: 1, max: MAX_QUANTITY });
    total.replaceChildren(coins(price * (count ?? 1)));
  };
  const form = make(
    "form",
    "row",
    tile(stack, sheet, { name: `${name} tile` }),
    make("span", "label", stack.item.name, total),
    quantity,
    make("button", { name, ariaLabel: name, disabled: max === 0 }, verb),
  );
  form.onsubmit = (event) => {
    event.preventDefault();
    const { count } = readCount(quantity.value, range);
    if (count === null) return;
    onSubmit({ item: stack.item.id, count });
    form.reset();
    total.replaceChildren(coins(price));
  };
  return form;
}
