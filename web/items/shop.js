// Buying from a vendor and selling to one.

import { make } from "../dom.js";
import { coins, tile } from "./item.js";
import { byKind } from "./stacks.js";

/** @import { Sheet, Stack, Villager } from "../cards.js" */
/** @import { Issue } from "../protocol.js" */

/** No bag holds more of a kind than this. */
const MOST_AT_ONCE = 9999;

/**
 * @param {Villager} vendor
 * @param {Sheet} sheet
 * @param {Issue} issue
 */
export function shop({ id: villager, wares }, sheet, issue) {
  const goods = [...byKind(sheet.bag).values()].filter(({ item }) => item.sells_for > 0);
  return [
    make("h3", "spread", "For sale", make("small", {}, "You have ", coins(sheet.gold))),
    ...wares.map((item) => {
      const most = Math.min(Math.floor(sheet.gold / item.price), MOST_AT_ONCE);
      const buy = (/** @type {number} */ count) => issue({ buy: { villager, lot: { item: item.id, count } } });
      return deal("Buy", { item, count: 1 }, { price: item.price, most }, sheet, buy);
    }),
    make("h3", {}, "From your bag"),
    goods.length === 0 && make("small", {}, "You have nothing to sell."),
    ...goods.map((stack) => {
      const sell = (/** @type {number} */ count) => issue({ sell: { villager, lot: { item: stack.item.id, count } } });
      return deal("Sell", stack, { price: stack.item.sells_for, most: stack.count }, sheet, sell);
    }),
  ];
}

/**
 * @param {string} verb
 * @param {Stack} stack
 * @param {{price: number, most: number}} terms
 * @param {Sheet} sheet
 * @param {(count: number) => void} strike
 */
function deal(verb, stack, { price, most }, sheet, strike) {
  const name = `${verb} ${stack.item.name}`;
  const total = make("small", most === 0 ? "worse" : "");
  const quantity = make("input", {
    type: "number",
    name: `${name} count`,
    ariaLabel: `How many ${stack.item.name} to ${verb.toLowerCase()}`,
    required: true,
    min: "1",
    max: String(most),
    defaultValue: "1",
    disabled: most === 0,
  });
  const count = () => Math.max(1, Math.round(quantity.valueAsNumber) || 1);
  quantity.oninput = () => total.replaceChildren(coins(price * count()));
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
    strike(count());
    form.reset();
    total.replaceChildren(coins(price));
  };
  return form;
}
