// Which key does what. A key is a position (`event.code`), so it lies under the same finger on every layout.

import { load, save } from "../storage.js";
import { ACTIONS, EVERY_ACTION } from "./actions.js";

/** @import { Action } from "./actions.js" */

/** @typedef {Map<Action, (string | null)[]>} BindingTable */

/** Each action has room for a key and a spare. */
const SLOTS = [0, 1];
/** The browser or the system acts on these, and the way out of a menu must always be there. */
const RESERVED = /^(Escape|Control|Alt|Meta|OS|ContextMenu|CapsLock|F5$|F11$|F12$|Unidentified|$)/;

/** @param {string} code */
export function canBind(code) {
  return !RESERVED.test(code);
}

/** Fires "change". No key is ever in two places. */
class Bindings extends EventTarget {
  #table = restore(load("keys"));

  /** @param {Action} action */
  slotsOf(action) {
    return this.#table.get(action) ?? [];
  }

  /** @param {Action} action */
  keyOf(action) {
    return this.slotsOf(action).find((code) => code !== null) ?? null;
  }

  /** @param {string} code */
  actionOf(code) {
    return EVERY_ACTION.find((action) => this.slotsOf(action).includes(code));
  }

  /**
   * An action that had the key gets the displaced one in exchange, so that few are left with none.
   * @param {Action} action
   * @param {number} slot
   * @param {string | null} code
   */
  bind(action, slot, code) {
    const slots = this.slotsOf(action);
    const conflict = code && this.actionOf(code);
    if (conflict) this.slotsOf(conflict)[this.slotsOf(conflict).indexOf(code)] = slots[slot] ?? null;
    slots[slot] = code;
    save("keys", Object.fromEntries(this.#table));
    this.dispatchEvent(new Event("change"));
  }

  reset() {
    this.#table = restore(null);
    save("keys", null);
    this.dispatchEvent(new Event("change"));
  }
}

/**
 * What was saved, as far as it makes sense. An action that it does not name gets those of its
 * default keys that are free.
 * @param {unknown} saved
 * @returns {BindingTable}
 */
function restore(saved) {
  const chosen = new Map(Object.entries(saved ?? {}).filter(([, keys]) => Array.isArray(keys)));
  const taken = new Set();
  /** @param {unknown} code */
  const claim = (code) => {
    if (typeof code !== "string" || !canBind(code) || taken.has(code)) return null;
    taken.add(code);
    return code;
  };
  const chosenFirst = [...EVERY_ACTION].sort((one, other) => Number(chosen.has(other)) - Number(chosen.has(one)));
  return new Map(
    chosenFirst.map((action) => {
      const keys = chosen.get(action) ?? ACTIONS[action].keys;
      return [action, SLOTS.map((slot) => claim(keys[slot]))];
    }),
  );
}

export const bindings = new Bindings();
