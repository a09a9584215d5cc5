// Lets a guest register without leaving the game.

import { find } from "../dom.js";
import { register } from "./forms.js";

/** @import { Identity } from "./identity.js" */

/** @param {Identity} identity */
export function offerToKeep(identity) {
  const offer = find("#keep");
  const classId = identity.guestClass;
  if (classId === null) return;
  offer.hidden = false;
  find("button", offer).addEventListener("click", () => {
    const guest = {
      classId,
      token: identity.seat.token,
      name: find("#player .name").textContent ?? "",
      optional: false,
    };
    register(guest, ({ token, account }) => {
      identity.seat = { token, character: account.characters[0]?.id };
      identity.guestClass = null;
      offer.hidden = true;
    });
  });
}
