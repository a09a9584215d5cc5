// The questions about an account. Each resolves once it is settled, to null if the player backs out.

import * as api from "../api.js";
import { ask, askFirst, field } from "../dialog.js";
import { button, isolated, make } from "../dom.js";
import { classCards } from "./cards.js";
import * as credentials from "./credentials.js";
import { forgetGuest, setAccountToken } from "./identity.js";

/** @import { Character, ClassCard, Registration } from "../generated/api.js" */
/** @import { GuestToken } from "./credentials.js" */

/**
 * One whose character can be kept. `expiry` says when it would lapse otherwise.
 * @typedef {GuestToken & {name: string, expiry: string, optional: boolean}} Guest
 */

const username = (value = "") =>
  field("Username", { name: "username", autocomplete: "username", autocapitalize: "none", value });

/** @param {string} label */
const knownPassword = (label) => field(label, { name: "known", type: "password", autocomplete: "current-password" });

/** @param {string} label */
const newPassword = (label) =>
  field(label, { name: "new", type: "password", autocomplete: "new-password", minLength: 8 }, "At least 8 characters.");

export function signIn() {
  return ask({
    title: "Sign in",
    content: [username(), knownPassword("Password")],
    answer: "Sign in",
    act: async (value) => setAccountToken((await api.createLogin(value("username"), value("known"))).token),
  });
}

/**
 * @param {Guest | null} guest
 * @param {(enrolment: Registration) => void} [onRegistered] Called at once, since the guest's token has ended.
 */
export async function register(guest, onRegistered) {
  const keep = make("input", { type: "checkbox", checked: true });
  const enrolment = await ask({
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
          make("span", {}, "Your guest ", isolated(guest.name), " joins the account."),
        ),
    ],
    answer: "Register",
    async act(value) {
      const made = await credentials.register(value("username"), value("new"), keep.checked ? guest : null);
      onRegistered?.(made);
      return made;
    },
  });
  return enrolment && showCode(enrolment.recovery_code);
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
  const code = await ask({
    title: "Finish registering",
    content: [
      make("p", {}, "The server's answer was lost while you registered. Give the same password again to get your character."),
      username(name),
      knownPassword("Password"),
      giveUp,
    ],
    answer: "Finish",
    act: (value) => credentials.finishRegistering(value("username"), value("known"), guest),
  });
  return code && showCode(code);
}

export async function recover() {
  const code = await ask({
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
    answer: "Set the password",
    act: (value) => credentials.recover(value("username"), value("code").trim(), value("new")),
  });
  return code && showCode(code);
}

/** @param {string} token */
export async function changePassword(token) {
  const changed = await ask({
    title: "Change password",
    content: [
      make("p", {}, "Every other browser will be signed out, and you will get a new recovery code."),
      knownPassword("Current password"),
      newPassword("New password"),
    ],
    answer: "Change password",
    act: (value) => credentials.changePassword(token, value("known"), value("new")),
  });
  if (changed?.code) await showCode(changed.code);
  return changed;
}

/** @param {string} token */
export async function replaceRecoveryCode(token) {
  const code = await ask({
    title: "New recovery code",
    content: [make("p", {}, "Any earlier code will stop working."), knownPassword("Password")],
    answer: "Make a new code",
    act: (value) => credentials.newRecoveryCode(token, value("known")),
  });
  return code && showCode(code);
}

/** @param {string} token */
export function deleteAccount(token) {
  return ask({
    title: "Delete account",
    content: [make("p", {}, "Its characters and all that they own will be gone for good."), knownPassword("Password")],
    answer: "Delete for good",
    manner: "grave",
    act: (value) => api.deleteAccount(token, value("known")).then(() => setAccountToken(null)),
  });
}

/**
 * @param {string} token
 * @param {ClassCard[]} classes
 */
export function createCharacter(token, classes) {
  return ask({
    title: "New character",
    content: [
      field("Name", { name: "name", autocomplete: "off" }, "Other players see this name."),
      make("div", { className: "cards", role: "radiogroup", ariaLabel: "Class" }, ...classCards(classes, null)),
    ],
    answer: "Create",
    act: (value) => api.createCharacter(token, value("name"), value("class")),
  });
}

/**
 * @param {string} token
 * @param {Character} character
 */
export function deleteCharacter(token, { id, name, level }) {
  const words = `This character of level ${level} and all that it owns will be gone for good.`;
  return askFirst(`Delete ${name}`, words, "Delete for good", () => api.deleteCharacter(token, id));
}

/**
 * The server keeps only a hash of the code, so this is the one time that anyone sees it.
 * @param {string} code
 */
function showCode(code) {
  const copy = button("Copy", () =>
    navigator.clipboard.writeText(code).then(
      () => (copy.textContent = "Copied"),
      () => (copy.textContent = "Copy it by hand"),
    ),
  );
  return ask({
    title: "Your recovery code",
    content: [
      make("p", {}, "It sets a new password if you lose yours. Write it down now: it will not be shown again."),
      // A page that is not served securely has no clipboard.
      make("div", "secret", make("code", {}, code), "clipboard" in navigator && copy),
    ],
    answer: "I have saved it",
    manner: "insistent",
    act: () => true,
  });
}
