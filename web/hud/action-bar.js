// The row of skills and the potion, with their cooldowns.

import { find, instantiate, setText } from "../dom.js";
import { setIcon } from "../icons.js";
import { SKILLS } from "../input/actions.js";
import { showHints } from "../input/hints.js";
import { Countdown } from "../time.js";

/** @import { SheetCard, SkillCard, StackCard } from "../generated/channel.js" */
/** @import { Action } from "../input/actions.js" */
/** @import { Controls } from "../input/controls.js" */
/** @import { HudMessage, IssueCommand } from "../stream/messages.js" */

const NO_POTION = {
  name: "Potion",
  description: "You have none. Vendors sell them.",
  icon: "potion",
  color: "#e0484f",
};

export class ActionBar {
  #controls;
  #issue;
  #notify;
  /** @type {{button: HTMLElement, cooldown: Countdown}[]} */
  #slots = [];
  #potion = slotButton("potion");
  #potionCooldown = cooldownOn(this.#potion, 0);
  /** @type {StackCard[]} The weakest first. */
  #potions = [];
  #missingHealth = 0;

  /**
   * @param {Controls} controls
   * @param {IssueCommand} issue
   * @param {(text: string) => void} notify
   */
  constructor(controls, issue, notify) {
    this.#controls = controls;
    this.#issue = issue;
    this.#notify = notify;
    this.#potion.id = "potion";
    this.#potion.addEventListener("click", () => this.drink());
    this.#showPotion();
    find("#action-bar").addEventListener("contextmenu", (event) => event.preventDefault());
    // Handled on the window, since a change of zone replaces the button under the finger.
    for (const end of /** @type {const} */ (["pointerup", "pointercancel"])) {
      addEventListener(end, ({ pointerId }) => controls.release(`pointer ${pointerId}`));
    }
  }

  /** @param {SkillCard[]} skills */
  setSkills(skills) {
    this.#slots = SKILLS.flatMap((action, slot) => {
      const skill = skills[slot];
      if (!skill) return [];
      const button = slotButton(action);
      describe(button, skill, skillDetails(skill));
      setText(find(".lock", button), `Level ${skill.level}`);
      this.#makeHoldable(button, action);
      return { button, cooldown: cooldownOn(button, skill.cooldown_ms) };
    });
    find("#action-bar").replaceChildren(...this.#slots.map(({ button }) => button), this.#potion);
    showHints(find("#action-bar"));
  }

  /** @param {HudMessage} state */
  update({ cooldowns_ms, potion_ms, health, max_health }) {
    this.#slots.forEach(({ button, cooldown }, slot) => {
      const isLocked = slot >= cooldowns_ms.length;
      button.ariaDisabled = String(isLocked);
      find(".lock", button).hidden = !isLocked;
      cooldown.set(cooldowns_ms[slot] ?? 0);
    });
    this.#potionCooldown.set(potion_ms);
    this.#missingHealth = max_health - health;
    this.#showPotion();
  }

  /** @param {SheetCard} sheet */
  setSheet({ bag, level }) {
    const potions = bag.filter(({ item }) => item.heals > 0 && item.level <= level && item.suits_class);
    this.#potions = potions.sort((one, other) => one.item.heals - other.item.heals);
    this.#showPotion();
  }

  drink() {
    if (this.#bestPotion) this.#issue({ use: { item: this.#bestPotion.id } });
    else this.#notify("You have no potion to drink");
  }

  /** The weakest that heals fully, or else the strongest. */
  get #bestPotion() {
    return (this.#potions.find(({ item }) => item.heals >= this.#missingHealth) ?? this.#potions.at(-1))?.item;
  }

  /**
   * A skill goes off as its button goes down, and repeats until it comes up, as with its key.
   * @param {HTMLElement} button
   * @param {typeof SKILLS[number]} action
   */
  #makeHoldable(button, action) {
    button.addEventListener("pointerdown", ({ pointerId, button: pressed }) => {
      if (pressed === 0) this.#controls.press(`pointer ${pointerId}`, action);
    });
    // Only a click that no pointer made is left to act on: a key's, a gamepad's or a screen reader's.
    button.addEventListener("touchend", (event) => event.cancelable && event.preventDefault());
    button.addEventListener("click", ({ detail }) => detail === 0 && this.#controls.useSkill(SKILLS.indexOf(action)));
  }

  #showPotion() {
    const potion = this.#bestPotion;
    describe(this.#potion, potion ?? NO_POTION, potion ? `Restores ${potion.heals} health` : "");
    this.#potion.ariaDisabled = String(!potion);
    setText(find(".count", this.#potion), String(this.#potions.reduce((sum, { count }) => sum + count, 0)));
  }
}

/** @param {SkillCard} skill */
export function skillDetails({ cooldown_ms, level }) {
  const cooldown = `Cooldown ${Math.round(cooldown_ms / 100) / 10} s`;
  return level > 1 ? `${cooldown} · From level ${level}` : cooldown;
}

/** @param {Action} action */
function slotButton(action) {
  const button = instantiate("#skill-template");
  const tooltip = find(".tooltip", button);
  tooltip.id = `skill-tooltip-${action}`;
  button.setAttribute("aria-describedby", tooltip.id);
  button.dataset.shortcut = find(".digit", button).dataset.hint = action;
  return button;
}

/**
 * @param {HTMLElement} button
 * @param {{name: string, description: string, icon: string, color: string}} what
 * @param {string} footnote
 */
function describe(button, { name, description, icon, color }, footnote) {
  if (button.ariaLabel !== name) {
    button.ariaLabel = name;
    button.style.setProperty("--tint", color);
    setIcon(button, icon);
  }
  setText(find(".tooltip strong", button), name);
  setText(find(".tooltip span", button), description);
  setText(find(".tooltip small", button), footnote);
}

/**
 * @param {HTMLElement} button
 * @param {number} totalMs It grows to the longest wait that is seen.
 */
function cooldownOn(button, totalMs) {
  const sweep = find(".sweep", button);
  return new Countdown((leftMs) => {
    sweep.hidden = leftMs === 0;
    if (sweep.hidden) return;
    totalMs = Math.max(totalMs, leftMs);
    sweep.style.setProperty("--left", String(leftMs / totalMs));
    setText(sweep, leftMs < 1000 ? (leftMs / 1000).toFixed(1) : String(Math.ceil(leftMs / 1000)));
  });
}
