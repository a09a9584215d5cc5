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
    const text = `Level ${each.level} ${classes.find(({ id }) => id === each.class)?.name ?? each.class}`;
    return card({ name: "character", value: each.id, checked: each === checked }, each.class, each.name, text);
  });
}

/**
 * @param {Partial<HTMLInputElement>} radio
 * @param {string} classId
 * @param {string} title
 * @param {string} text
 */
function card(radio, classId, title, text) {
  const element = instantiate("#class-template");
  Object.assign(findAs("input", HTMLInputElement, element), radio);
  setEmblem(element, classId);
  setText(find("strong", element), title);
  setText(find("small", element), text);
  return element;
}
