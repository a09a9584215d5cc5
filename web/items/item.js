// How an item looks: its tile, and its description.

import { compact, find, make } from "../dom.js";
import { formatCount, formatNumber, formatSigned } from "../format.js";
import { CLOSED } from "../hud/layout-shift.js";
import { placeNextTo, placeOutside } from "../hud/positioning.js";
import { icon } from "../icons.js";
import { device } from "../input/device.js";

/** @import { Attributes, ItemCard, SheetCard, Slot, StackCard } from "../generated/channel.js" */

/** @typedef {Pick<SheetCard, "level" | "worn">} Wearer */

/** @type {[Slot, string][]} */
export const SLOTS = [
  ["weapon", "Weapon"],
  ["head", "Head"],
  ["body", "Body"],
];

/** @type {[keyof Attributes, string][]} */
const ATTRIBUTES = [
  ["health", "Health"],
  ["might", "Might"],
  ["armor", "Armor"],
];

/** One tooltip serves every tile, because a panel that scrolls would clip one of its own. */
const tooltip = find("#item-tooltip");
/** @type {WeakMap<Element, () => HTMLElement[]>} */
const tips = new WeakMap();

addEventListener("pointerover", ({ target, pointerType }) => pointerType === "mouse" && showTooltip(target));
addEventListener("focusin", ({ target }) => device.kind !== "touch" && showTooltip(target));
addEventListener("focusout", () => device.kind !== "touch" && showTooltip(null));
// A finger cannot hover, so it taps, and the next tap hides the tooltip. A tile that does something when
// it is pressed has its panel describe it.
addEventListener("click", ({ target, detail }) => {
  const pressed = target instanceof Element ? target.closest("button") : null;
  if (detail > 0 || device.kind === "touch") showTooltip(pressed?.onclick ? null : pressed);
});
addEventListener(CLOSED, () => showTooltip(null));
addEventListener("touchstart", ({ target }) => {
  if (!(target instanceof Node && tooltip.contains(target))) showTooltip(null);
});

/**
 * @param {StackCard} stack
 * @param {Wearer} wearer
 * @param {Partial<HTMLButtonElement>} [properties]
 */
export function tile({ item, count }, wearer, properties) {
  const element = make(
    "button",
    { type: "button", className: "tile gem", name: item.id, ariaLabel: formatCount(item.name, count), ...properties },
    icon(item.icon, "bag"),
    count > 1 && make("span", "count", formatNumber(count)),
  );
  element.style.setProperty("--tint", item.color);
  element.classList.toggle("unfit", unusableReason(item, wearer) !== null);
  element.setAttribute("aria-describedby", tooltip.id);
  tips.set(element, () => describe(item, wearer));
  return element;
}

/** @param {number} gold */
export function coins(gold) {
  return make("span", "coins", icon("coin"), formatNumber(gold), make("span", "visually-hidden", " gold"));
}

/**
 * @param {ItemCard} item
 * @param {Wearer} wearer
 * @returns {string | null} Why they cannot wear or use it.
 */
export function unusableReason(item, { level }) {
  if (!item.suits_class) return "For another class";
  return item.level > level ? `Needs level ${item.level}` : null;
}

/**
 * @param {ItemCard} item
 * @param {Wearer} wearer
 */
export function describe(item, wearer) {
  const kind = item.bound ? "Quest item" : SLOTS.find(([slot]) => slot === item.slot)?.[1];
  const bonuses = ATTRIBUTES.filter(([key]) => item.bonus[key] > 0).map(
    ([key, name]) => `${formatSigned(item.bonus[key])} ${name}`,
  );
  const reason = unusableReason(item, wearer);
  return [
    make("div", "heading", make("strong", {}, item.name), kind && make("small", {}, kind)),
    make(
      "div",
      "facts",
      item.description && make("p", "lore", item.description),
      bonuses.length > 0 && make("p", {}, bonuses.join(" · ")),
      item.heals > 0 && make("p", {}, `Restores ${formatNumber(item.heals)} health`),
      reason && make("p", "worse", reason),
      comparison(item, wearer),
      make("small", {}, ...(item.sells_for > 0 ? ["Sells for ", coins(item.sells_for)] : ["Cannot be sold"])),
    ),
  ];
}

/**
 * What would change if `item` took the place of what is worn.
 * @param {ItemCard} item
 * @param {Wearer} wearer
 */
function comparison(item, { worn }) {
  const equipped = worn.find(({ slot }) => slot === item.slot);
  if (!equipped || equipped.id === item.id || !item.suits_class) return null;
  const changes = ATTRIBUTES.map(([key, name]) => {
    const change = item.bonus[key] - equipped.bonus[key];
    return change !== 0 && make("span", change > 0 ? "better" : "worse", `${formatSigned(change)} ${name}`);
  });
  const shown = compact(changes);
  return make(
    "p",
    "comparison",
    make("small", {}, `Instead of ${equipped.name}:`),
    ...(shown.length > 0 ? shown : ["No change"]),
  );
}

/** @param {EventTarget | null} target */
function showTooltip(target) {
  const anchor = target instanceof Element ? target.closest(".tile") : null;
  // The bag already describes the tile that is picked.
  const tip = anchor?.ariaPressed === "true" ? null : anchor && tips.get(anchor);
  tooltip.hidden = !tip;
  if (!anchor || !tip) return;
  tooltip.replaceChildren(...tip());
  // On a touch screen it stays until the next tap, and outside the panel it would hide the feed.
  if (device.kind === "touch") placeNextTo(tooltip, anchor);
  else placeOutside(tooltip, anchor);
}
