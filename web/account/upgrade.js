// Lets a guest register without leaving the game.

import { getRealm } from "../api.js";
import { find } from "../dom.js";
import { retryForever } from "../retry.js";
import { describeExpiry, describeExpiryRule } from "./expiry.js";
import { register } from "./forms.js";

/** @import { Identity } from "./identity.js" */

/** @param {Identity} identity */
export async function offerGuestUpgrade(identity) {
  const classId = identity.guestClass;
  if (classId === null) return;
  const { guest_expiry_seconds: expirySeconds } = await retryForever(getRealm);
  const offer = find("#upgrade");
  const button = find("button", offer);
  offer.hidden = false;
  button.title = describeExpiryRule(expirySeconds);
  button.addEventListener("click", () => {
    const guest = {
      classId,
      token: identity.auth.token,
      name: find("#player .name").textContent ?? "",
      expiry: describeExpiry(expirySeconds),
      optional: false,
    };
    // It resolves before the recovery code's dialog closes, so that the game goes on behind that.
    identity.registration = new Promise((resolve) => {
      register(guest, ({ token, account }) => {
        identity.auth = { token, character: account.characters[0]?.id };
        identity.guestClass = null;
        offer.hidden = true;
        resolve(null);
      }).then(resolve);
    });
  });
}
