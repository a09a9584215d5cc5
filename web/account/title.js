// The title screen: a guest picks a class, and a player who is signed in picks a character.

import { ApiError, deleteLogin, getAccount, getRealm, isSignedOut } from "../api.js";
import { find, findAs, setText } from "../dom.js";
import { load, save } from "../storage.js";
import { sleep } from "../time.js";
import { sentence } from "../words.js";
import { characterCards, classCards } from "./cards.js";
import * as forms from "./forms.js";
import { Identity, accountToken, guestToken, setAccountToken } from "./identity.js";

/** @import { Character, CharacterClass } from "../api.js" */

const RETRY_MS = 2000;

const guestForm = findAs("#as-guest", HTMLFormElement);
const roster = findAs("#roster", HTMLFormElement);

/** Shows the title screen until the player has chosen whom to play. */
export async function chooseIdentity() {
  const { name, classes } = await patiently(getRealm);
  document.title = name;
  setText(find("#title h1"), name);
  const identity = await new Title(classes).chosen;
  find("#title").hidden = true;
  return identity;
}

/** @param {string} text */
export function showProblem(text) {
  setText(find("#title [role=alert]"), text);
}

class Title {
  #classes;
  #token = "";
  /** @type {Character[]} */
  #characters = [];
  /** @type {(identity: Identity) => void} */
  #choose = () => {};

  /** @type {Promise<Identity>} */
  chosen = new Promise((resolve) => (this.#choose = resolve));

  /** @param {CharacterClass[]} classes */
  constructor(classes) {
    this.#classes = classes;
    // A guest has a character in each class, so a returning one must not land in another unawares.
    find("#classes").append(...classCards(classes, load("class")));
    findAs(".primary", HTMLButtonElement, guestForm).disabled = false;
    find(".links", guestForm).hidden = false;

    for (const form of [guestForm, roster]) form.addEventListener("submit", (event) => event.preventDefault());
    guestForm.addEventListener("submit", () => this.#playAsGuest());
    find("[name=guest]", roster).addEventListener("click", () => this.#playAsGuest());
    roster.addEventListener("submit", () => this.#play());
    roster.addEventListener("change", () => save("character", this.#character?.id));

    this.#offer("sign-in", forms.signIn);
    this.#offer("recover", forms.recover);
    this.#offer("register", async () => forms.register(await this.#guest()));
    this.#offer("create", () => this.#create());
    this.#offer("delete", async () => this.#character && forms.deleteCharacter(this.#token, this.#character));
    this.#offer("close-account", () => forms.deleteAccount(this.#token));
    this.#offer("password", () => forms.changePassword(this.#token), "Your password is changed.");
    this.#offer("sign-out", async () => {
      setAccountToken(null);
      // This browser forgets the token even when the server cannot be told.
      await deleteLogin(this.#token).catch(() => {});
    });
    this.#refresh();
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
  #offer(name, task, success) {
    let busy = false;
    find(`#title .links [name=${name}]`).addEventListener("click", async () => {
      if (busy) return;
      busy = true;
      const done = await task().finally(() => (busy = false));
      await this.#refresh();
      if (done && success) showProblem(success);
    });
  }

  #playAsGuest() {
    save("class", this.#classId);
    this.#choose(Identity.guest(this.#classId));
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

  /** This browser's guest of the chosen class, if the realm knows them. */
  async #guest() {
    const [classId, token] = [this.#classId, guestToken(this.#classId)];
    const account = token === null ? null : await getAccount(token).catch(() => null);
    const name = account?.characters[0]?.name;
    return token && name ? { classId, token, name, optional: true } : null;
  }

  async #refresh() {
    const account = await this.#account();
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
      return token ? await patiently(() => getAccount(token)) : null;
    } catch (error) {
      if (!(error instanceof ApiError)) throw error;
      if (isSignedOut(error)) setAccountToken(null);
      showProblem(isSignedOut(error) ? "You were signed out." : sentence(error.message));
      return null;
    }
  }
}

/**
 * Calls until the server answers, if only to refuse a token.
 * @template T
 * @param {() => Promise<T>} call
 */
async function patiently(call) {
  for (;;) {
    try {
      const answer = await call();
      showProblem("");
      return answer;
    } catch (error) {
      if (error instanceof ApiError && (isSignedOut(error) || error.code === "banned")) throw error;
      showProblem("The server cannot be reached. Trying again…");
      await sleep(RETRY_MS);
    }
  }
}
