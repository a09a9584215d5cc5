// The admin's console: asks for the token, and then shows the farm.

import { ApiError, isSignedOut } from "../api.js";
import { find, findAs } from "../dom.js";
import { sentence } from "../words.js";
import { forgetToken, recallToken, signIn } from "./api.js";
import { Board } from "./board.js";

const WRONG_TOKEN = "That is not this realm's admin token.";

const gate = findAs("#gate", HTMLFormElement);
const input = findAs("input", HTMLInputElement, gate);

/** Reloading leaves nothing of the farm in the page. */
function signOut() {
  forgetToken();
  location.reload();
}

async function open() {
  gate.remove();
  find("#console").hidden = false;
  find("#sign-out").onclick = signOut;
  await new Board().run();
  signOut();
}

/**
 * Why a token does not open the console, if it does not.
 * @param {string} token
 */
async function refusalOf(token) {
  // No other characters can be sent in a header.
  if (!/^[ -~]+$/.test(token)) return WRONG_TOKEN;
  try {
    await signIn(token);
    return null;
  } catch (error) {
    if (!(error instanceof ApiError)) throw error;
    return isSignedOut(error) ? WRONG_TOKEN : sentence(error.message);
  }
}

gate.addEventListener("submit", async (event) => {
  event.preventDefault();
  const refusal = await refusalOf(input.value.trim());
  find("[role=alert]", gate).textContent = refusal;
  if (!refusal && gate.isConnected) open();
});

if (recallToken()) {
  open();
} else {
  gate.hidden = false;
  input.focus();
}
