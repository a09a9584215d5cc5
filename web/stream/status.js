// The status messages for when the player is not playing.
// A function that asks something of them resolves when they press its button.

import { find } from "../dom.js";
import { toSentence } from "../format.js";
import { ROOT } from "../root.js";
import * as overlay from "./overlay.js";

/** @typedef {{reason: string, detail: string | undefined, hasPlayed: boolean}} ConnectionProblem */

/** @type {Record<string, string>} */
const CAUSES = {
  shutdown: "The server is shutting down.",
  world_lost: "The server lost touch with the world.",
  failed: "The video stream failed.",
  flooding: "This page sent the server too much at once.",
  unreachable: "The server's video cannot get through.",
};

export function playing() {
  overlay.hide();
  find("#hud").inert = false;
  document.body.classList.add("entered");
}

export function isPlaying() {
  return !overlay.isShown() && document.body.classList.contains("entered");
}

export function connecting() {
  show("Connecting", "Opening the way into the realm…");
}

export function full() {
  show("The realm is full", "Keep this page open, and you will enter as soon as there is room.");
}

/**
 * The button takes no focus, so that a key which is still down cannot cost the player their place.
 * @param {number} position From 1.
 * @param {() => void} onLeave
 */
export function queued(position, onLeave) {
  const place = position === 1 ? "next" : `number ${position.toLocaleString("en")}`;
  const text = `You are ${place} in the queue. Keep this page open, and you will enter when your turn comes.`;
  show("The realm is full", text, { label: "Leave the queue", onPress: onLeave });
}

export function leftQueue() {
  return ask("You left the queue", "Come back whenever you like.", "Join again");
}

export function cannotConnect() {
  return ask("Cannot connect", overlay.BLOCKED, "Try again");
}

export function noPicture() {
  return ask("No picture", "The server is connected, but its video has not arrived. It may be overloaded.", "Try again");
}

export function idle() {
  return ask("Away for too long", "Your place was released for someone else. Your character is safe.", "Play again");
}

export function replaced() {
  return ask("Playing elsewhere", "Another tab took over this character.", "Play here");
}

export function kicked() {
  return ask("Removed from the game", "A game master removed you, or your account was changed from elsewhere.", "Join again");
}

/** @param {string} detail Why, and for how long. */
export function banned(detail) {
  return ask("Banned", toSentence(detail), "Try again");
}

/**
 * Only the title screen can mend this, so it never resolves.
 * @returns {Promise<void>}
 */
export function signedOut() {
  const text = "You signed out or registered in another tab, the password was changed, or this sign-in has lapsed.";
  return ask("Signed out", text, "Sign in again").then(() => new Promise(() => location.assign(ROOT)));
}

/**
 * @param {ConnectionProblem} problem
 * @returns {Promise<void>}
 */
export function awaitingServer(problem) {
  const text = `${cause(problem)} Keep this page open, and you will return as soon as it is back.`;
  return new Promise((resolve) => show(heading(problem), text, { label: "Reconnect", onPress: () => resolve() }));
}

/** @param {ConnectionProblem} problem */
export function retrying(problem) {
  show(heading(problem), `${cause(problem)} Trying again…`);
}

/** @param {ConnectionProblem} problem */
export function gaveUp(problem) {
  return ask(heading(problem), cause(problem), problem.hasPlayed ? "Reconnect" : "Try again");
}

/** @param {ConnectionProblem} problem */
function heading({ hasPlayed }) {
  return hasPlayed ? "Disconnected" : "Cannot join";
}

/** @param {ConnectionProblem} problem */
function cause({ reason, detail }) {
  if (reason === "unavailable" && !navigator.onLine) return "This device is offline.";
  return toSentence(detail || CAUSES[reason] || "The connection was lost.");
}

/** @type {typeof overlay.show} */
function show(title, text, action) {
  find("#hud").inert = true;
  overlay.show(title, text, action);
}

/** @type {typeof overlay.ask} */
function ask(title, text, label) {
  find("#hud").inert = true;
  return overlay.ask(title, text, label);
}
