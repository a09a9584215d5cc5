// How a quest reads, wherever it is shown.

import { make } from "../dom.js";
import { formatNumber } from "../format.js";
import { coins, tile } from "../items/item.js";

/** @import { QuestCard } from "../generated/channel.js" */
/** @import { Wearer } from "../items/item.js" */

/**
 * What is left to do.
 * @param {QuestCard} quest
 */
export function objectives({ objectives: all, ready, receiver }) {
  if (ready) return make("ul", "objectives", make("li", "ready", `Go to ${receiver} for your reward`));
  const lines = all.map(({ text, have, need }) => {
    const count = have >= need ? "✓" : need > 1 && `${have}/${need}`;
    return make("li", have >= need ? "met" : "", make("span", {}, text), count && make("b", {}, count));
  });
  return make("ul", "objectives", ...lines);
}

/**
 * @param {QuestCard} quest
 * @param {Wearer} wearer
 * @param {{text: string, showsObjectives: boolean, action: HTMLElement | null}} parts
 */
export function questCard(quest, wearer, { text, showsObjectives, action }) {
  const reward = make(
    "div",
    { className: "reward", role: "group", ariaLabel: "Reward" },
    ...quest.items.map((stack) => tile(stack, wearer, { name: `${quest.id} ${stack.item.id}` })),
    quest.experience > 0 && make("span", "experience", `${formatNumber(quest.experience)} experience`),
    quest.gold > 0 && coins(quest.gold),
  );
  return make(
    "article",
    { className: "quest", ariaLabel: quest.name },
    make("h3", {}, quest.name),
    make("p", "story", text),
    showsObjectives && objectives(quest),
    make("div", "spread", reward, action),
  );
}
