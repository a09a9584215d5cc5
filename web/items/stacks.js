// Counting items.

/** @import { StackCard } from "../generated/channel.js" */

/**
 * One stack for each kind, by its id. A kind may fill several slots of a bag.
 * @param {StackCard[]} stacks
 */
export function byKind(stacks) {
  /** @type {Map<string, StackCard>} */
  const kinds = new Map();
  for (const { item, count } of stacks) kinds.set(item.id, { item, count: count + (kinds.get(item.id)?.count ?? 0) });
  return kinds;
}
