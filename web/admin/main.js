// The admin's console: asks for the token, and then shows the farm.

import { ApiError, isSignedOut } from "../api.js";
import { find, findAs } from "../dom.js";
import { toSentence } from "../format.js";
import { clearToken, restoreToken, signIn } from "./api.js";
import { Dashboard } from "./dashboard.js";

const WRONG_TOKEN = "That is not this realm's admin token.";

const signInForm = findAs("#sign-in", HTMLFormElement);
const input = findAs("input", HTMLInputElement, signInForm);

/** Reloading leaves nothing of the farm in the page. */
function signOut() {
  clearToken();
  location.reload();
}

async function open() {
  signInForm.remove();
  find("#console").hidden = false;
  find("#sign-out").onclick = signOut;
  await new Dashboard().run();
  signOut();
}

/**
 * Signs in, or says why the token was refused.
 * @param {string} token
 */
async function trySignIn(token) {
  // No other characters can be sent in a header.
  if (!/^[ -~]+$/.test(token)) return WRONG_TOKEN;
  try {
    await signIn(token);
    return null;
  } catch (error) {
    if (!(error instanceof ApiError)) throw error;
    return isSignedOut(error) ? WRONG_TOKEN : toSentence(error.message);
  }
}

signInForm.addEventListener("submit", async (event) => {
  event.preventDefault();
  const problem = await trySignIn(input.value.trim());
  find("[role=alert]", signInForm).textContent = problem;
  if (!problem && signInForm.isConnected) open();
});

if (restoreToken()) {
  open();
} else {
  signInForm.hidden = false;
  input.focus();
}
