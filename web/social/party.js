// The unit frames of the rest of the party, and the invitation that waits for an answer.

import { bidiIsolated, button, find, make } from "../dom.js";
import { meter } from "../hud/bars.js";
import { icon } from "../icons.js";
import { View } from "../view.js";

/** @import { Blip, Member, SocialStatus } from "../generated/channel.js" */
/** @import { IssueCommand } from "../stream/messages.js" */

export class Party {
  #frames = new View(find("#party"));
  #invitation = new View(find("#invitation"));
  #issue;
  /** @type {Member[]} */
  #others = [];
  /** @type {Map<string, number>} Of those who are near enough to be seen. */
  #health = new Map();

  /** @param {IssueCommand} issue */
  constructor(issue) {
    this.#issue = issue;
  }

  /**
   * @param {SocialStatus} status
   * @param {string} ownName
   */
  setSocialStatus({ party, invitation }, ownName) {
    this.#others = party.filter(({ name }) => name !== ownName);
    this.#draw();
    /** @param {boolean} accept */
    const answer = (accept) => () => this.#issue({ company: { answer: { accept } } });
    this.#invitation.show(invitation, () => {
      if (!invitation) return [];
      const to = invitation.guild === null ? ["a party"] : ["the guild ", bidiIsolated(invitation.guild)];
      const text = make("p", {}, bidiIsolated(invitation.from), " invites you to ", ...to);
      return [
        make(
          "div",
          "request",
          text,
          button("Accept", answer(true), { className: "primary" }),
          button("Decline", answer(false)),
        ),
      ];
    });
  }

  /** @param {Blip[]} blips */
  setBlips(blips) {
    this.#health = new Map(blips.flatMap((blip) => (blip.kind === "party" ? [[blip.name, blip.health]] : [])));
    this.#draw();
  }

  #draw() {
    const healths = this.#others.map(({ name }) => this.#health.get(name));
    this.#frames.show([this.#others, healths], () =>
      this.#others.map((member, index) => {
        const health = healths[index];
        const absence = !member.online ? "Offline" : health === undefined && "Far away";
        return make(
          "li",
          absence ? "frame absent" : "frame",
          make("p", "spread", memberName(member), absence && make("small", {}, absence)),
          meter(`${member.name}'s health`, health ?? 0),
        );
      }),
    );
  }
}

/** @param {Member} member */
export function memberName({ name, leader }) {
  return make(
    "span",
    "name",
    leader && make("span", { role: "img", ariaLabel: "Leader" }, icon("crown")),
    bidiIsolated(name),
  );
}
