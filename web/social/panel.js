// The panel that lists the party, the guild and those who are ignored.

import { confirmAction } from "../dialog.js";
import { bidiIsolated, button, find, make } from "../dom.js";
import { toWellFormed } from "../format.js";
import { Panel } from "../hud/panel.js";
import { View } from "../view.js";
import { memberName } from "./party.js";

/** @import { Member, SocialRequest, SocialStatus } from "../generated/channel.js" */
/** @import { IssueCommand } from "../stream/messages.js" */

/** In bytes on the server, so no name has more characters. */
const MAX_NAME_LENGTH = 48;

export class SocialPanel {
  panel = new Panel("social");
  #view = new View(find(".body", this.panel.card));
  #issue;
  #whisper;
  #ownName = "";

  /**
   * @param {IssueCommand} issue
   * @param {(name: string) => void} whisper
   */
  constructor(issue, whisper) {
    this.#issue = issue;
    this.#whisper = whisper;
  }

  /**
   * @param {SocialStatus} status
   * @param {string} ownName
   */
  setSocialStatus({ party, guild, ignored }, ownName) {
    this.#ownName = ownName;
    this.#view.show([party, guild, ignored, ownName], () => [
      make("h3", "spread", "Party", party.length > 0 && button("Leave party", () => this.#request("leave_party"))),
      this.#members(party, "party", (name) => this.#request({ remove_from_party: { name } })),
      this.#form("Invite", "Player to invite to the party", (name) => ({ invite_to_party: { name } })),
      ...this.#guild(guild),
      make("h3", {}, "Ignored"),
      make("ul", { className: "people", ariaLabel: "Ignored" }, ...ignored.map((name) => this.#ignored(name))),
      this.#form("Ignore", "Player to ignore", (name) => ({ ignore: { name } })),
    ]);
  }

  /** @param {SocialStatus["guild"]} guild */
  #guild(guild) {
    if (!guild) {
      return [
        make("h3", {}, "Guild"),
        this.#form("Found", "Name of a new guild", (name) => ({ found_guild: { name } })),
      ];
    }
    /** @type {(title: string, submitLabel: string, request: SocialRequest) => unknown} */
    const confirmRemoval = (title, submitLabel, request) =>
      confirmAction(title, "Only an invitation leads back in.", submitLabel, () => this.#request(request));
    return [
      make(
        "h3",
        "spread",
        bidiIsolated(guild.name),
        button("Leave guild", () => confirmRemoval("Leave the guild", "Leave", "leave_guild")),
      ),
      this.#members(guild.members, "guild", (name) =>
        confirmRemoval(`Remove ${name}`, "Remove", { remove_from_guild: { name } }),
      ),
      this.#form("Invite", "Player to invite to the guild", (name) => ({ invite_to_guild: { name } })),
    ];
  }

  /**
   * @param {Member[]} members
   * @param {string} group
   * @param {(name: string) => void} remove
   */
  #members(members, group, remove) {
    const isLeader = members.some(({ name, leader }) => leader && name === this.#ownName);
    const rows = members.map((member) => {
      const { name, online } = member;
      const isOther = name !== this.#ownName;
      return make(
        "li",
        online ? "" : "absent",
        memberName(member),
        !online && make("small", {}, "Offline"),
        isOther &&
          online &&
          button("Whisper", () => this.#whisper(name), { ariaLabel: `Whisper to ${name}`, name: `${group} ${name}` }),
        isOther && isLeader && button("Remove", () => remove(name), { ariaLabel: `Remove ${name} from the ${group}` }),
      );
    });
    return make("ul", { className: "people", ariaLabel: `Members of the ${group}` }, ...rows);
  }

  /** @param {string} name */
  #ignored(name) {
    const unignore = button("Unignore", () => this.#request({ unignore: { name } }), { ariaLabel: `Unignore ${name}` });
    return make("li", {}, make("span", "name", bidiIsolated(name)), unignore);
  }

  /**
   * @param {string} verb
   * @param {string} label
   * @param {(name: string) => SocialRequest} request
   */
  #form(verb, label, request) {
    const input = make("input", {
      type: "text",
      name: label,
      ariaLabel: label,
      placeholder: label,
      maxLength: MAX_NAME_LENGTH,
    });
    const form = make(
      "form",
      { className: "row", autocomplete: "off" },
      input,
      make("button", { name: `${label} button` }, verb),
    );
    form.onsubmit = (event) => {
      event.preventDefault();
      const name = toWellFormed(input.value).trim();
      if (name && this.#request(request(name))) form.reset();
    };
    return form;
  }

  /** @param {SocialRequest} request */
  #request(request) {
    return this.#issue({ company: request });
  }
}
