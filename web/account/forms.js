// The questions about an account. Each resolves once it is settled, to null if the player backs out.

import * as api from "../api.js";
import { ask, askFirst, field } from "../dialog.js";
import { button, isolated, make } from "../dom.js";
import { classCards } from "./cards.js";
import { setAccountToken, setGuestToken } from "./identity.js";

/** @import { Character, CharacterClass, Enrolment } from "../api.js" */

/** @typedef {{classId: string, token: string, name: string, optional: boolean}} Guest One whose character can be kept. */

const username = () => field("Username", { name: "username", autocomplete: "username", autocapitalize: "none" });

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
 * @param {(enrolment: Enrolment) => void} [onRegistered] Called at once, since the guest's token has ended.
 */
export async function register(guest, onRegistered) {
  const keep = make("input", { type: "checkbox", checked: true });
  const enrolment = await ask({
    title: "Register",
    content: [
      make("p", {}, "With an account you can play from any browser, and have several characters."),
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
      const kept = keep.checked ? guest : null;
      const made = await api.createAccount(value("username"), value("new"), kept?.token ?? null);
      setAccountToken(made.token);
      if (kept) setGuestToken(kept.classId, null);
      onRegistered?.(made);
      return made;
    },
  });
  return enrolment && showCode(enrolment.recovery_code);
}

export async function recover() {
  const code = await ask({
    title: "Lost password",
    content: [
      make(
        "p",
        {},
        "Use the code that you were given when you registered. If that is lost too, ask a game master for another.",
      ),
      username(),
      field("Recovery code", { name: "code", autocomplete: "off", autocapitalize: "none" }),
      newPassword("New password"),
    ],
    answer: "Set the password",
    async act(value) {
      const made = await api.createRecovery(value("username"), value("code").trim(), value("new"));
      setAccountToken(made.token);
      return made.recovery_code;
    },
  });
  return code && showCode(code);
}

/** @param {string} token */
export function changePassword(token) {
  return ask({
    title: "Change password",
    content: [
      make("p", {}, "Every other browser will be signed out."),
      knownPassword("Current password"),
      newPassword("New password"),
    ],
    answer: "Change password",
    act: (value) => api.setPassword(token, value("known"), value("new")).then(() => true),
  });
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
 * @param {CharacterClass[]} classes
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
