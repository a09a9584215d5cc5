// A trade with another player: the request for one, and the window in which both confirm.

import { bidiIsolated, button, find, make } from "../dom.js";
import { formatNumber } from "../format.js";
import { Panel } from "../hud/panel.js";
import { countField, readCount } from "../input/count.js";
import { Redrawn, View } from "../view.js";
import { coins, describe, tile } from "./item.js";
import { byKind } from "./stacks.js";

/** @import { Goods, ItemCard, OfferCard, SheetCard, StackCard, TradeCard } from "../generated/channel.js" */
/** @import { IssueCommand, OpenTrade } from "../stream/messages.js" */

/** The kinds that one side may offer. */
const MAX_LOTS = 12;
/** Confirming is disabled for this long after the other side changes, so that no swap slips in under a click. */
const CONFIRM_DELAY_MS = 1000;
/** An offer that has not come back by now was refused. */
const ECHO_TIMEOUT_MS = 2000;

export class TradeWindow {
  #panel = new Panel("trade");
  #view = new View(find(".body", this.#panel.card));
  #request = new View(find("#trade-request"));
  #issue;
  /** @type {SheetCard | null} */
  #sheet = null;
  /** @type {OpenTrade | null} */
  #trade = null;
  /** @type {Goods | null} An offer on its way, which the next change must build on. */
  #sent = null;
  #echoTimer = 0;
  #confirmDelayTimer = 0;
  #wholeStacks = false;
  /** What the gold field holds, which only the player changes. */
  #typedGold = "";
  /** @type {ItemCard | null} The last of the player's own that was pressed. */
  #picked = null;

  /**
   * @param {IssueCommand} issue
   * @param {(text: string) => void} notify
   */
  constructor(issue, notify) {
    this.#issue = issue;
    // A trade that is out of sight must not stay confirmed, so it gives way to no other panel.
    this.#panel.onBlocking = () => notify("Finish or cancel the trade first");
    this.#panel.onClose = () => {
      if (this.#trade && issue("cancel_trade")) notify("You called the trade off");
    };
  }

  /** @param {SheetCard} sheet */
  setSheet(sheet) {
    this.#sheet = sheet;
    this.#draw();
  }

  /** @param {TradeCard | null} trade */
  setTrade(trade) {
    const before = this.#trade;
    const open = trade?.state === "open" ? trade : null;
    this.#trade = open;
    if (!before) {
      this.#typedGold = String(open?.mine.gold || "");
      this.#picked = null;
      find("h2", this.#panel.card).replaceChildren("Trade with ", bidiIsolated(open?.with ?? ""));
    }
    this.#request.show(open ? null : trade, () => [trade && !open && this.#requestCard(trade)]);
    if (!open || (this.#sent && areSame(this.#sent, goodsOf(open.mine)))) this.#sent = null;
    if (open && before && !areSame(goodsOf(before.theirs), goodsOf(open.theirs))) {
      clearTimeout(this.#confirmDelayTimer);
      this.#confirmDelayTimer = setTimeout(() => {
        this.#confirmDelayTimer = 0;
        this.#draw();
      }, CONFIRM_DELAY_MS);
    }
    if (!open || !before) this.#panel.toggle(open !== null);
    this.#draw();
  }

  /** @param {TradeCard} trade */
  #requestCard({ state, with: other }) {
    const cancel = () => this.#issue("cancel_trade");
    if (state === "asking") {
      return make(
        "div",
        "request",
        make("p", {}, "Waiting for ", bidiIsolated(other), " to trade"),
        button("Withdraw", cancel),
      );
    }
    return make(
      "div",
      "request",
      make("p", {}, bidiIsolated(other), " wants to trade"),
      button("Accept", () => this.#issue({ trade: { with: other } }), { className: "primary" }),
      button("Decline", cancel),
    );
  }

  #draw() {
    const trade = this.#trade;
    const sheet = this.#sheet;
    if (!trade || !sheet) return this.#view.show(null, () => []);
    const { mine, theirs, revision } = trade;
    const picked = this.#picked;
    const problem = this.#goldProblem(mine.gold, sheet.gold);
    const canConfirm = !mine.confirmed && !problem && this.#sent === null && this.#confirmDelayTimer === 0;
    const offered = byKind(mine.items);
    const spare = [...byKind(sheet.bag).values()]
      .map(({ item, count }) => ({ item, count: count - (offered.get(item.id)?.count ?? 0) }))
      .filter(({ item, count }) => count > 0 && !item.bound);

    /** @type {(stack: StackCard, verb: string, sign: number) => HTMLElement} */
    const offerTile = (stack, verb, sign) => {
      const name = `${verb} ${stack.item.name}`;
      const onclick = (/** @type {MouseEvent} */ event) => {
        this.#picked = stack.item;
        this.#move(stack.item.id, sign * (event.shiftKey || this.#wholeStacks ? stack.count : 1));
        this.#draw();
      };
      return tile(stack, sheet, { name, ariaLabel: name, onclick });
    };
    /** @param {StackCard} stack */
    const lot = (stack) => make("div", "row", tile(stack, sheet), make("span", "label", stack.item.name));
    const confirm = () => this.#issue({ confirm_trade: { revision } });

    this.#view.show([trade, spare, sheet.gold, canConfirm, problem, picked], () => [
      make(
        "div",
        "terms",
        side("Their offer", theirs, [
          make("p", "spread", make("b", {}, "They give"), make("small", {}, kindCount(theirs))),
          make("p", "spread", coins(theirs.gold), confirmationLabel(theirs)),
          make("div", "lots scrolls", ...theirs.items.map(lot)),
        ]),
        make(
          "div",
          "actions",
          button("Cancel", () => this.#issue("cancel_trade")),
          button("Confirm", confirm, { className: "primary", disabled: !canConfirm }),
        ),
      ),
      make(
        "div",
        "own",
        side("Your offer", mine, [
          make("p", "spread", make("b", {}, "You give"), confirmationLabel(mine)),
          make("div", "tiles", ...[...offered.values()].map((stack) => offerTile(stack, "Take back", -1))),
          make(
            "div",
            "row gold",
            make("label", "row", "Gold", this.#goldField(sheet.gold, problem)),
            make("small", { id: "gold-problem", className: "worse", role: "alert" }, problem),
          ),
        ]),
        make(
          "p",
          "spread",
          make("small", {}, spare.length > 0 ? "Press an item to offer it." : "You have no more items."),
          make("label", "row whole", this.#wholeStacksBox(), "Whole stacks"),
        ),
        make("div", "tiles", ...spare.map((stack) => offerTile(stack, "Offer", 1))),
        picked && make("div", "picked", ...describe(picked, sheet)),
      ),
    ]);
  }

  #wholeStacksBox() {
    const box = make("input", { type: "checkbox", name: "whole stacks", checked: this.#wholeStacks });
    box.onchange = () => (this.#wholeStacks = box.checked);
    return box;
  }

  /**
   * It offers at every key, so that what it shows is what a confirmation agrees to. What is no amount offers none.
   * @param {number} ownedGold
   * @param {string | null} problem
   */
  #goldField(ownedGold, problem) {
    const range = { min: 0, max: ownedGold };
    const properties = { name: "gold", placeholder: "0", ariaInvalid: String(problem !== null) };
    const input = countField(range, { ...properties, defaultValue: this.#typedGold });
    input.setAttribute("aria-describedby", "gold-problem");
    input.oninput = (event) => {
      if (event instanceof Redrawn) return;
      this.#typedGold = input.value;
      this.#offer((goods) => ({ ...goods, gold: readCount(input.value, range).count ?? 0 }));
      this.#draw();
    };
    return input;
  }

  /**
   * Why the gold that was typed is not the gold on offer.
   * @param {number} offered
   * @param {number} ownedGold
   */
  #goldProblem(offered, ownedGold) {
    const { count, problem } = readCount(this.#typedGold, { min: 0, max: ownedGold });
    const isOffered = count === (this.#sent?.gold ?? offered);
    return problem ?? (isOffered ? null : `Your offer is still ${formatNumber(offered)}.`);
  }

  /**
   * @param {string} id
   * @param {number} change
   */
  #move(id, change) {
    const owned = byKind(this.#sheet?.bag ?? []).get(id)?.count ?? 0;
    this.#offer(({ gold, items }) => {
      const counts = new Map(items.map(({ item, count }) => [item, count]));
      counts.set(id, Math.min(owned, (counts.get(id) ?? 0) + change));
      const lots = [...counts].filter(([, count]) => count > 0).map(([item, count]) => ({ item, count }));
      return { gold, items: lots.slice(0, MAX_LOTS) };
    });
  }

  /** @param {(goods: Goods) => Goods} change */
  #offer(change) {
    if (!this.#trade) return;
    const before = this.#sent ?? goodsOf(this.#trade.mine);
    const offer = change(before);
    if (areSame(offer, before)) return;
    if (!this.#issue({ offer })) return;
    this.#sent = offer;
    clearTimeout(this.#echoTimer);
    this.#echoTimer = setTimeout(() => {
      this.#sent = null;
      this.#draw();
    }, ECHO_TIMEOUT_MS);
  }
}

/**
 * @param {string} label
 * @param {OfferCard} offer
 * @param {HTMLElement[]} content
 */
function side(label, { confirmed }, content) {
  return make("section", { className: confirmed ? "side confirmed" : "side", ariaLabel: label }, ...content);
}

/** @param {OfferCard} offer */
function confirmationLabel({ confirmed }) {
  return make("small", confirmed ? "better" : "", confirmed ? "✓ Confirmed" : "Deciding");
}

/**
 * The list may hold more than shows of it.
 * @param {OfferCard} offer
 */
function kindCount({ items }) {
  return items.length > 1 && `${items.length} kinds`;
}

/**
 * @param {OfferCard} offer
 * @returns {Goods}
 */
function goodsOf({ gold, items }) {
  return { gold, items: [...byKind(items)].map(([item, { count }]) => ({ item, count })) };
}

/**
 * @param {Goods} one
 * @param {Goods} other
 */
function areSame(one, other) {
  /** @param {Goods} goods */
  const signature = ({ gold, items }) => JSON.stringify([gold, items.map(({ item, count }) => `${count} ${item}`).sort()]);
  return signature(one) === signature(other);
}
