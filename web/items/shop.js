// Buying from a vendor, selling to one, and buying back.

import { make } from "../dom.js";
import { countField, readCount } from "../input/count.js";
import { coins, tile } from "./item.js";
import { byKind } from "./stacks.js";

/** @import { Lot, NpcCard, SheetCard, StackCard } from "../generated/channel.js" */
/** @import { IssueCommand } from "../stream/messages.js" */

/** No bag holds more of a kind than this. */
const MOST_AT_ONCE = 9999;

/**
 * @param {NpcCard} vendor
 * @param {SheetCard} sheet
 * @param {IssueCommand} issue
 */
export function shop({ id: villager, wares }, sheet, issue) {
  const goods = [...byKind(sheet.bag).values()].filter(({ item }) => item.sells_for > 0);
  /** @param {number} price */
  const affordable = (price) => (price > 0 ? Math.min(Math.floor(sheet.gold / price), MOST_AT_ONCE) : MOST_AT_ONCE);
  return [
    make("h3", "spread", "For sale", make("small", {}, "You have ", coins(sheet.gold))),
    ...wares.map((item) => {
      const terms = { price: item.price, most: affordable(item.price) };
      return deal("Buy", { item, count: 1 }, terms, sheet, (lot) => issue({ buy: { villager, lot } }));
    }),
    make("h3", {}, "From your bag"),
    goods.length === 0 && make("small", {}, "You have nothing to sell."),
    ...goods.map((stack) => {
      const terms = { price: stack.item.sells_for, most: stack.count };
      return deal("Sell", stack, terms, sheet, (lot) => issue({ sell: { villager, lot } }));
    }),
    sheet.sold.length > 0 && make("h3", {}, "Lately sold"),
    ...sheet.sold.map((stack) => {
      const price = stack.item.sells_for;
      const terms = { price, most: Math.min(stack.count, affordable(price)) };
      return deal("Buy back", stack, terms, sheet, (lot) => issue({ buy_back: { villager, lot } }));
    }),
  ];
}

/**
 * @param {string} verb
 * @param {StackCard} stack
 * @param {{price: number, most: number}} terms
 * @param {SheetCard} sheet
 * @param {(lot: Lot) => void} strike
 */
function deal(verb, stack, { price, most }, sheet, strike) {
  const name = `${verb} ${stack.item.name}`;
  const range = { least: 1, most };
  const total = make("small", most === 0 ? "worse" : "", coins(price));
  const quantity = countField(range, {
    name: `${name} count`,
    ariaLabel: `How many ${stack.item.name} to ${verb.toLowerCase()}`,
    defaultValue: "1",
    disabled: most === 0,
  });
  quantity.oninput = () => {
    const { count } = readCount(quantity.value, { least: 1, most: MOST_AT_ONCE });
    total.replaceChildren(coins(price * (count ?? 1)));
  };
  const form = make(
    "form",
    "row",
    tile(stack, sheet, { name: `${name} tile` }),
    make("span", "label", stack.item.name, total),
    quantity,
    make("button", { name, ariaLabel: name, disabled: most === 0 }, verb),
  );
  form.onsubmit = (event) => {
    event.preventDefault();
    const { count } = readCount(quantity.value, range);
    if (count === null) return;
    strike({ item: stack.item.id, count });
    form.reset();
    total.replaceChildren(coins(price));
  };
  return form;
}
