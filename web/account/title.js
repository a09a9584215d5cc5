// The title screen: a guest picks a class, and a player who is signed in picks a character.

import { ApiError, deleteLogin, getAccount, getRealm, isSignedOut } from "../api.js";
import { bidiIsolated, compact, find, findAs, make, setText } from "../dom.js";
import { toSentence } from "../format.js";
import { retryBriefly, retryForever } from "../retry.js";
import { load, save } from "../storage.js";
import { characterCards, classCards } from "./cards.js";
import { describeExpiry, describeExpiryRule } from "./expiry.js";
import * as forms from "./forms.js";
import { Identity, accountToken, guestToken, pendingUsername, setAccountToken, setPendingUsername } from "./identity.js";

/** @import { Child } from "../dom.js" */
/** @import { Account, Character, RealmInfo } from "../generated/api.js" */

const GUEST_GONE_TEXT =
  "Your earlier guest has lapsed, or has joined an account. Playing as a guest starts a new character.";

const guestForm = findAs("#as-guest", HTMLFormElement);
const roster = findAs("#roster", HTMLFormElement);

/** Shows the title screen until the player has chosen whom to play. */
export async function chooseIdentity() {
  const realm = await retryWithNotice(getRealm);
  document.title = realm.name;
  setText(find("#title h1"), realm.name);
  const identity = await new TitleScreen(realm).chosen;
  find("#title").hidden = true;
  return identity;
}

/** @param {string} text */
export function showProblem(text) {
  setText(find("#title [role=alert]"), text);
}

class TitleScreen {
  #classes;
  #expirySeconds;
  #guestNote = make("p", "note");
  #codeNote = make("p", "note", "This account has no recovery code, so you could not replace a lost password.");
  #token = "";
  /** @type {Character[]} */
  #characters = [];
  /** @type {(identity: Identity) => void} */
  #choose = () => {};

  /** @type {Promise<Identity>} */
  chosen = new Promise((resolve) => (this.#choose = resolve));

  /** @param {RealmInfo} realm */
  constructor({ classes, guest_expiry_seconds: expirySeconds }) {
    this.#classes = classes;
    this.#expirySeconds = expirySeconds;
    // A guest has a character in each class, so a returning one must not land in another unawares.
    find("#classes").append(...classCards(classes, load("class")));
    findAs(".primary", HTMLButtonElement, guestForm).disabled = false;
    find(".links", guestForm).hidden = false;
    this.#guestNote.textContent = describeExpiryRule(expirySeconds);
    // The form grows upwards, so here a longer note moves no button.
    guestForm.prepend(this.#guestNote);
    roster.append(this.#codeNote);
    find("[name=password]", roster).after(make("button", { type: "button", name: "recovery-code" }, "New recovery code"));

    for (const form of [guestForm, roster]) form.addEventListener("submit", (event) => event.preventDefault());
    guestForm.addEventListener("submit", () => this.#playAsGuest());
    guestForm.addEventListener("change", () => this.#describeGuest());
    find("[name=guest]", roster).addEventListener("click", () => this.#playAsGuest());
    roster.addEventListener("submit", () => this.#play());
    roster.addEventListener("change", () => save("character", this.#character?.id));

    this.#bindLink("sign-in", forms.signIn);
    this.#bindLink("recover", forms.recover);
    this.#bindLink("register", () => this.#register());
    this.#bindLink("create", () => this.#create());
    this.#bindLink("delete", async () => this.#character && forms.deleteCharacter(this.#token, this.#character));
    this.#bindLink("close-account", () => forms.deleteAccount(this.#token));
    this.#bindLink("password", () => forms.changePassword(this.#token), "Your password is changed.");
    this.#bindLink("recovery-code", () => forms.replaceRecoveryCode(this.#token));
    this.#bindLink("sign-out", async () => {
      const token = this.#token;
      setAccountToken(null);
      // This browser forgets the token even when the server cannot be told.
      await retryBriefly(() => deleteLogin(token)).catch(() => {});
    });
    this.#refresh().then(() => this.#finishRegistering());
  }

  get #classId() {
    return String(new FormData(guestForm).get("class"));
  }

  get #character() {
    return this.#characters.find(({ id }) => id === new FormData(roster).get("character"));
  }

  /**
   * @param {string} name The button's.
   * @param {() => Promise<unknown>} task
   * @param {string} [success] For a task whose effect does not show.
   */
  #bindLink(name, task, success) {
    let busy = false;
    find(`#title .links [name=${name}]`).addEventListener("click", async () => {
      if (busy) return;
      busy = true;
      const done = await task().finally(() => (busy = false));
      await this.#refresh();
      if (done && success) showProblem(success);
    });
  }

  async #playAsGuest() {
    const classId = this.#classId;
    save("class", classId);
    if (await this.#finishRegistering()) return;
    // The guest is still one, so no registration went through.
    setPendingUsername(classId, null);
    this.#choose(Identity.guest(classId));
  }

  #play() {
    const character = this.#character?.id;
    if (character) this.#choose(new Identity({ token: this.#token, character }, null));
    else find("[name=create]", roster).click();
  }

  async #create() {
    const character = await forms.createCharacter(this.#token, this.#classes);
    if (character) save("character", character.id);
  }

  async #register() {
    if (await this.#finishRegistering()) return;
    const classId = this.#classId;
    // After a reload the title screen looks at this class for a registration to finish.
    save("class", classId);
    const guest = await findGuest(classId);
    const expiry = describeExpiry(this.#expirySeconds);
    await forms.register(guest?.name ? { ...guest, name: guest.name, expiry, optional: true } : null);
  }

  /** Whether the chosen guest turned out to have registered with no answer, and the player was asked about it. */
  async #finishRegistering() {
    const username = pendingUsername(this.#classId);
    const guest = username === null ? null : await findGuest(this.#classId);
    if (username === null || !guest?.isGone) return false;
    if (document.querySelector("dialog")) return true;
    await forms.finishRegistering(guest, username);
    await this.#refresh();
    return true;
  }

  /**
   * Signing in is a way to finish too.
   * @param {Account} account
   */
  #dropFinishedRegistrations({ username }) {
    for (const { id } of this.#classes) {
      if (pendingUsername(id)?.trim() === username) setPendingUsername(id, null);
    }
  }

  async #describeGuest() {
    const classId = this.#classId;
    const guest = await findGuest(classId);
    if (classId !== this.#classId) return;
    /** @type {Child[]} */
    let note = [describeExpiryRule(this.#expirySeconds)];
    if (guest?.name) {
      // Asking for the name was a use of the token, so the time runs from now.
      note = ["Your guest is ", bidiIsolated(guest.name), ". ", describeExpiry(this.#expirySeconds)];
    } else if (guest?.isGone) {
      const isPending = pendingUsername(classId) !== null;
      note = [isPending ? "Your guest has yet to finish registering." : GUEST_GONE_TEXT];
    }
    this.#guestNote.replaceChildren(...compact(note));
  }

  async #refresh() {
    const account = await this.#account();
    if (account) this.#dropFinishedRegistrations(account);
    else this.#describeGuest();
    this.#codeNote.hidden = account?.has_recovery_code ?? true;
    guestForm.hidden = account !== null;
    roster.hidden = account === null;
    this.#characters = account?.characters ?? [];
    const isEmpty = this.#characters.length === 0;
    setText(find("bdi", roster), account?.username ?? "");
    find("#characters").replaceChildren(...characterCards(this.#characters, this.#classes, load("character")));
    setText(find(".primary", roster), isEmpty ? "Create a character" : "Play");
    for (const name of ["create", "delete"]) find(`[name=${name}]`, roster).hidden = isEmpty;
    find(".primary", account ? roster : guestForm).focus();
  }

  async #account() {
    const token = (this.#token = accountToken() ?? "");
    showProblem("");
    try {
      return token ? await retryWithNotice(() => getAccount(token)) : null;
    } catch (error) {
      if (!(error instanceof ApiError)) throw error;
      if (isSignedOut(error)) setAccountToken(null);
      showProblem(isSignedOut(error) ? "You were signed out." : toSentence(error.message));
      return null;
    }
  }
}

/**
 * This browser's guest of a class, if it has one. A guest who is banned or gone has no name.
 * @param {string} classId
 */
async function findGuest(classId) {
  const token = guestToken(classId);
  if (token === null) return null;
  try {
    const { characters } = await retryWithNotice(() => getAccount(token));
    return { classId, token, name: characters[0]?.name, isGone: false };
  } catch (error) {
    return { classId, token, name: undefined, isGone: isSignedOut(error) };
  }
}

/**
 * Calls until the server answers, if only to refuse a token, and says so meanwhile.
 * @template T
 * @param {() => Promise<T>} call
 */
export async function retryWithNotice(call) {
  let hasFailed = false;
  try {
    return await retryForever(call, (error) => {
      if (error instanceof ApiError && (isSignedOut(error) || error.code === "banned")) throw error;
      hasFailed = true;
      showProblem("The server cannot be reached. Trying again…");
    });
  } finally {
    if (hasFailed) showProblem("");
  }
}
