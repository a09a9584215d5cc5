// The account dialogs. Each resolves when it closes, to null if the player cancels.

import * as api from "../api.js";
import { confirmAction, field, showDialog } from "../dialog.js";
import { bidiIsolated, button, make } from "../dom.js";
import { classCards } from "./cards.js";
import * as credentials from "./credentials.js";
import { forgetGuest, setAccountToken } from "./identity.js";

/** @import { Character, ClassCard, Registration } from "../generated/api.js" */
/** @import { GuestToken } from "./credentials.js" */

/**
 * A guest whose character can join an account. `expiry` says when it would be deleted otherwise.
 * @typedef {GuestToken & {name: string, expiry: string, optional: boolean}} UpgradableGuest
 */

const username = (value = "") =>
  field("Username", { name: "username", autocomplete: "username", autocapitalize: "none", value });

/** @param {string} label */
const currentPassword = (label) => field(label, { name: "known", type: "password", autocomplete: "current-password" });

/** @param {string} label */
const newPassword = (label) =>
  field(label, { name: "new", type: "password", autocomplete: "new-password", minLength: 8 }, "At least 8 characters.");

export function signIn() {
  return showDialog({
    title: "Sign in",
    content: [username(), currentPassword("Password")],
    submitLabel: "Sign in",
    onSubmit: async (value) => setAccountToken((await api.createLogin(value("username"), value("known"))).token),
  });
}

/**
 * @param {UpgradableGuest | null} guest
 * @param {(registration: Registration) => void} [onRegistered] Called at once, since the guest's token has ended.
 */
export async function register(guest, onRegistered) {
  const keep = make("input", { type: "checkbox", checked: true });
  const registration = await showDialog({
    title: "Register",
    content: [
      make("p", {}, "With an account you can play from any browser, and have several characters."),
      guest && make("p", {}, guest.expiry),
      username(),
      newPassword("Password"),
      guest &&
        make(
          "label",
          "choice",
          guest.optional && keep,
          make("span", {}, "Your guest ", bidiIsolated(guest.name), " joins the account."),
        ),
    ],
    submitLabel: "Register",
    async onSubmit(value) {
      const created = await credentials.register(value("username"), value("new"), keep.checked ? guest : null);
      onRegistered?.(created);
      return created;
    },
  });
  return registration && showRecoveryCode(registration.recovery_code);
}

/**
 * For a guest whose token ended in a registration that got no answer. The password is never stored, so it is asked for.
 * @param {GuestToken} guest
 * @param {string} name The username that was sent.
 */
export async function finishRegistering(guest, name) {
  const giveUp = button("Start a new guest instead", () => {
    forgetGuest(guest.classId);
    giveUp.closest("dialog")?.close();
  });
  const code = await showDialog({
    title: "Finish registering",
    content: [
      make("p", {}, "The server's answer was lost while you registered. Give the same password again to get your character."),
      username(name),
      currentPassword("Password"),
      giveUp,
    ],
    submitLabel: "Finish",
    onSubmit: (value) => credentials.finishRegistering(value("username"), value("known"), guest),
  });
  return code && showRecoveryCode(code);
}

export async function recover() {
  const code = await showDialog({
    title: "Lost password",
    content: [
      make(
        "p",
        {},
        "Use the latest recovery code that you were given. If that is lost too, ask a game master for another.",
      ),
      username(),
      field("Recovery code", { name: "code", autocomplete: "off", autocapitalize: "none" }),
      newPassword("New password"),
    ],
    submitLabel: "Set the password",
    onSubmit: (value) => credentials.recover(value("username"), value("code").trim(), value("new")),
  });
  return code && showRecoveryCode(code);
}

/** @param {string} token */
export async function changePassword(token) {
  const changed = await showDialog({
    title: "Change password",
    content: [
      make("p", {}, "Every other browser will be signed out, and you will get a new recovery code."),
      currentPassword("Current password"),
      newPassword("New password"),
    ],
    submitLabel: "Change password",
    onSubmit: (value) => credentials.changePassword(token, value("known"), value("new")),
  });
  if (changed?.code) await showRecoveryCode(changed.code);
  return changed;
}

/** @param {string} token */
export async function replaceRecoveryCode(token) {
  const code = await showDialog({
    title: "New recovery code",
    content: [make("p", {}, "Any earlier code will stop working."), currentPassword("Password")],
    submitLabel: "Make a new code",
    onSubmit: (value) => credentials.newRecoveryCode(token, value("known")),
  });
  return code && showRecoveryCode(code);
}

/** @param {string} token */
export function deleteAccount(token) {
  return showDialog({
    title: "Delete account",
    content: [make("p", {}, "Its characters and all that they own will be gone for good."), currentPassword("Password")],
    submitLabel: "Delete for good",
    kind: "destructive",
    onSubmit: (value) => api.deleteAccount(token, value("known")).then(() => setAccountToken(null)),
  });
}

/**
 * @param {string} token
 * @param {ClassCard[]} classes
 */
export function createCharacter(token, classes) {
  return showDialog({
    title: "New character",
    content: [
      field("Name", { name: "name", autocomplete: "off" }, "Other players see this name."),
      make("div", { className: "cards", role: "radiogroup", ariaLabel: "Class" }, ...classCards(classes, null)),
    ],
    submitLabel: "Create",
    onSubmit: (value) => api.createCharacter(token, value("name"), value("class")),
  });
}

/**
 * @param {string} token
 * @param {Character} character
 */
export function deleteCharacter(token, { id, name, level }) {
  const text = `This character of level ${level} and all that it owns will be gone for good.`;
  return confirmAction(`Delete ${name}`, text, "Delete for good", () => api.deleteCharacter(token, id));
}

/**
 * The server keeps only a hash of the code, so this is the one time that anyone sees it.
 * @param {string} code
 */
function showRecoveryCode(code) {
  const copy = button("Copy", () =>
    navigator.clipboard.writeText(code).then(
      () => (copy.textContent = "Copied"),
      () => (copy.textContent = "Copy it by hand"),
    ),
  );
  return showDialog({
    title: "Your recovery code",
    content: [
      make("p", {}, "It sets a new password if you lose yours. Write it down now: it will not be shown again."),
      // A page that is not served securely has no clipboard.
      make("div", "secret", make("code", {}, code), "clipboard" in navigator && copy),
    ],
    submitLabel: "I have saved it",
    kind: "required",
    onSubmit: () => true,
  });
}
