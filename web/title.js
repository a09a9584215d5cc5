// The title screen.

import { getRealm } from "./api.js";
import { find, findAs, instantiate, setText } from "./dom.js";
import { setEmblem } from "./icons.js";
import { load, save } from "./storage.js";
import { sleep } from "./time.js";

/** @import { CharacterClass } from "./api.js" */

const RETRY_MS = 2000;

/** Shows the realm's classes, and resolves to the id of the one that the player starts with. */
export async function chooseClass() {
  const { name, classes } = await waitForRealm();
  document.title = name;
  setText(find("#title h1"), name);

  // A guest has a character in each class, so a returning one must not land in another unawares.
  const chosen = classes.find(({ id }) => id === load("class")) ?? classes[0];
  find("#classes").append(...classes.map((each) => classCard(each, each === chosen)));

  const form = findAs("#title form", HTMLFormElement);
  const play = findAs("button", HTMLButtonElement, form);
  play.disabled = false;
  play.focus();
  await new Promise((resolve) => {
    form.addEventListener("submit", (event) => resolve(event.preventDefault()));
  });

  const classId = String(new FormData(form).get("class"));
  save("class", classId);
  find("#title").hidden = true;
  return classId;
}

/** @param {string} text */
export function showProblem(text) {
  setText(find("#title [role=alert]"), text);
}

async function waitForRealm() {
  for (;;) {
    try {
      const realm = await getRealm();
      showProblem("");
      return realm;
    } catch {
      showProblem("The server cannot be reached. Trying again…");
      await sleep(RETRY_MS);
    }
  }
}

/**
 * @param {CharacterClass} characterClass
 * @param {boolean} checked
 */
function classCard({ id, name, description }, checked) {
  const card = instantiate("#class-template");
  Object.assign(findAs("input", HTMLInputElement, card), { value: id, checked });
  setEmblem(card, id);
  setText(find("strong", card), name);
  setText(find("small", card), description);
  return card;
}
