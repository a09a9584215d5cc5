// What the player has asked to have done with items. A sheet shows only that they came or went, and only once
// that is stored, which may be well after the command was confirmed.

/** @import { Command, Lot } from "../generated/channel.js" */

/** @typedef {{verb: string, item: string, change: number}} Intent */

const GAVE = "Gave";
/** More than can be under way at once. */
const MAX_PENDING = 64;

export class Intents {
  /** @type {Intent[]} Oldest first. */
  #pending = [];

  /** @param {Command} command One that is being issued. */
  record(command) {
    const replacesOffer = command === "cancel_trade" || (typeof command === "object" && "offer" in command);
    const kept = this.#pending.filter(({ verb }) => !replacesOffer || verb !== GAVE);
    this.#pending = [...kept, ...intentsOf(command)].slice(-MAX_PENDING);
  }

  /** Something was refused or called off, and must not explain a later change. */
  clear() {
    this.#pending = [];
  }

  /**
   * The verb for a change in the number of an item, if the player asked for it.
   * @param {string} item
   * @param {number} change
   */
  explain(item, change) {
    const matching = this.#pending.filter((intent) => intent.item === item && intent.change * change > 0);
    let left = Math.abs(change);
    for (const intent of matching) {
      if (left > 0) this.#pending.splice(this.#pending.indexOf(intent), 1);
      left -= Math.abs(intent.change);
    }
    return matching[0]?.verb ?? null;
  }
}

/**
 * @param {Command} command
 * @returns {Intent[]}
 */
function intentsOf(command) {
  /** @type {(verb: string, sign: number, lot: Lot) => Intent} */
  const intent = (verb, sign, { item, count }) => ({ verb, item, change: sign * count });
  if (typeof command === "string") return [];
  if ("buy" in command) return [intent("Bought", 1, command.buy.lot)];
  if ("buy_back" in command) return [intent("Bought back", 1, command.buy_back.lot)];
  if ("sell" in command) return [intent("Sold", -1, command.sell.lot)];
  if ("discard" in command) return [intent("Discarded", -1, command.discard)];
  if ("use" in command) return [intent("Used", -1, { item: command.use.item, count: 1 })];
  if ("offer" in command) return command.offer.items.map((lot) => intent(GAVE, -1, lot));
  return [];
}
