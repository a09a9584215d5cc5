// A trade with another player: the request for one, and the window in which both confirm.

import { button, find, isolated, make } from "../dom.js";
import { Panel } from "../hud/panel.js";
import { Redrawn, View } from "../view.js";
import { coins, tile } from "./item.js";
import { byKind } from "./stacks.js";

/** @import { Offer, OpenTrade, Sheet, Stack, Trade } from "../cards.js" */
/** @import { Goods, Issue } from "../protocol.js" */

/** The kinds that one side may offer. */
const MOST_LOTS = 12;
/** Confirming rests this long after the other side changes, so that no swap slips in under a click. */
const SECOND_LOOK_MS = 1000;
/** An offer that has not come back by now was refused. */
const ECHO_MS = 2000;

export class TradeWindow {
  #panel = new Panel("trade");
  #view = new View(find(".body", this.#panel.card));
  #request = new View(find("#trade-request"));
  #issue;
  /** @type {Sheet | null} */
  #sheet = null;
  /** @type {OpenTrade | null} */
  #trade = null;
  /** @type {Goods | null} An offer on its way, which the next change must build on. */
  #sent = null;
  #echoTimer = 0;
  #lookTimer = 0;
  #wholeStacks = make("input", { type: "checkbox", name: "whole stacks" });

  /** @param {Issue} issue */
  constructor(issue) {
    this.#issue = issue;
    // A trade that is out of sight must not stay confirmed.
    this.#panel.onClose = () => this.#trade && issue("cancel_trade");
  }

  /** @param {Sheet} sheet */
  setSheet(sheet) {
    this.#sheet = sheet;
    this.#draw();
  }

  /** @param {Trade | null} trade */
  setTrade(trade) {
    const [before, open] = [this.#trade, trade?.state === "open" ? trade : null];
    this.#trade = open;
    this.#request.show(open ? null : trade, () => [trade && !open && this.#requestCard(trade)]);
    if (!open || (this.#sent && areSame(this.#sent, goodsOf(open.mine)))) this.#sent = null;
    if (open && before && !areSame(goodsOf(before.theirs), goodsOf(open.theirs))) {
      clearTimeout(this.#lookTimer);
      this.#lookTimer = setTimeout(() => {
        this.#lookTimer = 0;
        this.#draw();
      }, SECOND_LOOK_MS);
    }
    if (!open || !before) this.#panel.toggle(open !== null);
    this.#draw();
  }

  /** @param {Trade} trade */
  #requestCard({ state, with: other }) {
    const cancel = () => this.#issue("cancel_trade");
    if (state === "asking") {
      return make(
        "div",
        "request",
        make("p", {}, "Waiting for ", isolated(other), " to trade"),
        button("Withdraw", cancel),
      );
    }
    return make(
      "div",
      "request",
      make("p", {}, isolated(other), " wants to trade"),
      button("Accept", () => this.#issue({ trade: { with: other } }), { className: "primary" }),
      button("Decline", cancel),
    );
  }

  #draw() {
    const [trade, sheet] = [this.#trade, this.#sheet];
    if (!trade || !sheet) return this.#view.show(null, () => []);
    const { mine, theirs, revision } = trade;
    const isSettling = this.#sent !== null || this.#lookTimer !== 0;
    const offered = byKind(mine.items);
    const spare = [...byKind(sheet.bag).values()]
      .map(({ item, count }) => ({ item, count: count - (offered.get(item.id)?.count ?? 0) }))
      .filter(({ item, count }) => count > 0 && !item.bound);

    /** @type {(stack: Stack, verb: string, sign: number) => HTMLElement} */
    const mover = (stack, verb, sign) => {
      const name = `${verb} ${stack.item.name}`;
      const onclick = (/** @type {MouseEvent} */ event) =>
        this.#move(stack.item.id, sign * (event.shiftKey || this.#wholeStacks.checked ? stack.count : 1));
      return tile(stack, sheet, { name, ariaLabel: name, onclick });
    };
    const confirm = () => this.#issue({ confirm_trade: { revision } });

    this.#view.show([trade, spare, sheet.gold, isSettling], () => [
      side("Their offer", [isolated(trade.with), " gives"], theirs, [
        ...theirs.items.map((stack) => make("div", "row", tile(stack, sheet), make("span", "label", stack.item.name))),
        coins(theirs.gold),
      ]),
      side("Your offer", ["You give"], mine, [
        make("div", "tiles", ...[...offered.values()].map((stack) => mover(stack, "Take back", -1))),
        make("label", "spread", "Gold", this.#goldField(mine.gold, sheet.gold)),
      ]),
      make(
        "div",
        "actions",
        button("Cancel", () => this.#issue("cancel_trade")),
        button("Confirm", confirm, { className: "primary", disabled: mine.confirmed || isSettling }),
      ),
      make(
        "p",
        "spread",
        make("small", {}, spare.length > 0 ? "Press an item to offer it." : "You have no more items to offer."),
        make("label", "row whole", this.#wholeStacks, "Whole stacks"),
      ),
      make("div", "tiles", ...spare.map((stack) => mover(stack, "Offer", 1))),
    ]);
  }

  /**
   * It offers at every key, so that what it shows is what a confirmation agrees to.
   * @param {number} offered
   * @param {number} purse
   */
  #goldField(offered, purse) {
    const input = make("input", { type: "number", name: "gold", min: "0", max: String(purse), placeholder: "0" });
    input.defaultValue = String((this.#sent?.gold ?? offered) || "");
    input.oninput = (event) => {
      if (event instanceof Redrawn) return;
      const gold = Math.min(purse, Math.max(0, Math.floor(input.valueAsNumber) || 0));
      input.value = input.defaultValue = String(gold || "");
      this.#offer((goods) => ({ ...goods, gold }));
    };
    return input;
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
      return { gold, items: lots.slice(0, MOST_LOTS) };
    });
  }

  /** @param {(goods: Goods) => Goods} change */
  #offer(change) {
    if (!this.#trade) return;
    const before = this.#sent ?? goodsOf(this.#trade.mine);
    const offer = change(before);
    if (areSame(offer, before)) return;
    this.#issue({ offer });
    this.#sent = offer;
    clearTimeout(this.#echoTimer);
    this.#echoTimer = setTimeout(() => {
      this.#sent = null;
      this.#draw();
    }, ECHO_MS);
    this.#draw();
  }
}

/**
 * @param {string} label
 * @param {(Node | string)[]} heading
 * @param {Offer} offer
 * @param {HTMLElement[]} content
 */
function side(label, heading, { confirmed }, content) {
  const state = make("small", confirmed ? "better" : "", confirmed ? "✓ Confirmed" : "Deciding");
  const className = confirmed ? "side confirmed" : "side";
  return make(
    "section",
    { className, ariaLabel: label },
    make("p", "spread", make("b", {}, ...heading), state),
    ...content,
  );
}

/**
 * @param {Offer} offer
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
  const words = ({ gold, items }) => JSON.stringify([gold, items.map(({ item, count }) => `${count} ${item}`).sort()]);
  return words(one) === words(other);
}
