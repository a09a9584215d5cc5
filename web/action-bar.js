// The row of skills, with their cooldowns.

import { find, instantiate, setText } from "./dom.js";
import { setIcon } from "./icons.js";
import { Countdown } from "./time.js";

/** @import { Send, Skill } from "./protocol.js" */

export class ActionBar {
  #send;
  /** @type {Countdown[]} */
  #cooldowns = [];

  /** @param {Send} send */
  constructor(send) {
    this.#send = send;
  }

  /** @param {Skill[]} skills */
  setSkills(skills) {
    const slots = skills.map((skill, slot) => {
      const button = skillButton(skill, slot);
      button.addEventListener("click", () => this.#send({ type: "skill", slot }));
      return { button, cooldown: cooldownOn(button, skill.cooldown_ms) };
    });
    this.#cooldowns = slots.map(({ cooldown }) => cooldown);
    find("#action-bar").replaceChildren(...slots.map(({ button }) => button));
  }

  /** @param {number[]} leftMs For each slot. */
  setCooldowns(leftMs) {
    this.#cooldowns.forEach((cooldown, slot) => cooldown.set(leftMs[slot] ?? 0));
  }
}

/**
 * @param {Skill} skill
 * @param {number} slot
 */
function skillButton(skill, slot) {
  const button = instantiate("#skill-template");
  const tooltip = find(".tooltip", button);
  tooltip.id = `skill-tooltip-${slot}`;
  button.setAttribute("aria-label", skill.name);
  button.setAttribute("aria-describedby", tooltip.id);
  button.setAttribute("aria-keyshortcuts", String(slot + 1));
  button.style.setProperty("--tint", skill.color);
  setIcon(button, skill.icon);
  setText(find(".digit", button), String(slot + 1));
  setText(find("strong", tooltip), skill.name);
  setText(find("span", tooltip), skill.description);
  setText(find("small", tooltip), `Cooldown ${Math.round(skill.cooldown_ms / 100) / 10} s`);
  return button;
}

/**
 * @param {HTMLElement} button
 * @param {number} totalMs
 */
function cooldownOn(button, totalMs) {
  const sweep = find(".sweep", button);
  return new Countdown((leftMs) => {
    sweep.hidden = leftMs === 0;
    if (sweep.hidden) return;
    sweep.style.setProperty("--left", String(leftMs / Math.max(totalMs, leftMs)));
    setText(sweep, leftMs < 1000 ? (leftMs / 1000).toFixed(1) : String(Math.ceil(leftMs / 1000)));
  });
}
