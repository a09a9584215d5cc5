// The cards that a class or a character is picked from.

import { find, findAs, instantiate, setText } from "../dom.js";
import { setEmblem } from "../icons.js";

/** @import { Character, ClassCard } from "../generated/api.js" */

/**
 * @param {ClassCard[]} classes
 * @param {unknown} chosen An id. The first is chosen if none has it.
 */
export function classCards(classes, chosen) {
  const checked = classes.find(({ id }) => id === chosen) ?? classes[0];
  return classes.map((each) => {
    return card({ name: "class", value: each.id, checked: each === checked }, each.id, each.name, each.description);
  });
}

/**
 * @param {Character[]} characters
 * @param {ClassCard[]} classes
 * @param {unknown} chosen An id. The first is chosen if none has it.
 */
export function characterCards(characters, classes, chosen) {
  const checked = characters.find(({ id }) => id === chosen) ?? characters[0];
  return characters.map((each) => {
    const words = `Level ${each.level} ${classes.find(({ id }) => id === each.class)?.name ?? each.class}`;
    return card({ name: "character", value: each.id, checked: each === checked }, each.class, each.name, words);
  });
}

/**
 * @param {Partial<HTMLInputElement>} radio
 * @param {string} classId
 * @param {string} title
 * @param {string} words
 */
function card(radio, classId, title, words) {
  const made = instantiate("#class-template");
  Object.assign(findAs("input", HTMLInputElement, made), radio);
  setEmblem(made, classId);
  setText(find("strong", made), title);
  setText(find("small", made), words);
  return made;
}
