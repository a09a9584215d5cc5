// Plain words for every time that the player is not playing.
// A function that offers a button resolves when the button is pressed.

import { find, setText } from "./dom.js";

/** @typedef {{reason: string, detail: string | undefined, hasPlayed: boolean}} Trouble */

/** @type {Record<string, string>} */
const CAUSES = {
  shutdown: "The server is shutting down.",
  world_lost: "The server lost touch with the world.",
  failed: "The video stream failed.",
};

const card = find("#status");
const button = find("button", card);

export function playing() {
  card.hidden = true;
  find("#hud").inert = false;
  document.body.classList.add("entered");
}

export function isPlaying() {
  return card.hidden && document.body.classList.contains("entered");
}

export function connecting() {
  show("Connecting", "Opening the way into the realm…");
}

export function full() {
  show("The realm is full", "Keep this page open, and you will enter as soon as there is room.");
}

export function noPicture() {
  const words = "The server answered, but its video has not arrived. A firewall or VPN may be blocking UDP.";
  return ask("No picture", words, "Try again");
}

export function replaced() {
  return ask("Playing elsewhere", "Another tab took over this character.", "Play here");
}

/** @param {Trouble} trouble */
export function retrying(trouble) {
  show(heading(trouble), `${cause(trouble)} Trying again…`);
}

/** @param {Trouble} trouble */
export function gaveUp(trouble) {
  return ask(heading(trouble), cause(trouble), trouble.hasPlayed ? "Reconnect" : "Try again");
}

/** @param {Trouble} trouble */
function heading({ hasPlayed }) {
  return hasPlayed ? "Disconnected" : "Cannot join";
}

/** @param {Trouble} trouble */
function cause({ reason, detail }) {
  const words = detail || CAUSES[reason] || "The connection was lost.";
  // The API's details are written for logs too, and need not be whole sentences.
  return words.replace(/^./, (first) => first.toUpperCase()).replace(/[^.!?]$/, "$&.");
}

/**
 * @param {string} title
 * @param {string} words
 */
function show(title, words) {
  setText(find("h2", card), title);
  setText(find("p", card), words);
  button.hidden = true;
  card.hidden = false;
  find("#hud").inert = true;
}

/**
 * @param {string} title
 * @param {string} words
 * @param {string} label
 * @returns {Promise<void>}
 */
function ask(title, words, label) {
  show(title, words);
  setText(button, label);
  button.hidden = false;
  button.focus();
  return new Promise((resolve) => (button.onclick = () => resolve()));
}
