// The page as an app: filling the screen, and being installed.

import { find } from "./dom.js";

/** @typedef {{keyboard?: {lock?: (codes: string[]) => Promise<void>}}} KeyboardLock */

export async function toggleFullScreen() {
  if (!document.fullscreenEnabled) return;
  if (document.fullscreenElement) return document.exitFullscreen();
  try {
    await document.documentElement.requestFullscreen({ navigationUI: "hide" });
    // Esc closes panels. Where the browser allows, it then takes a long press of it to leave full screen.
    await /** @type {KeyboardLock} */ (navigator).keyboard?.lock?.(["Escape"]);
  } catch {
    // Some browsers refuse when only a gamepad has asked.
  }
}

export function offerFullScreen() {
  for (const button of document.querySelectorAll("button[name=full-screen]")) {
    button.toggleAttribute("hidden", !document.fullscreenEnabled);
    button.addEventListener("click", toggleFullScreen);
    document.addEventListener("fullscreenchange", () => (button.ariaPressed = String(!!document.fullscreenElement)));
  }
}

export function offerToInstall() {
  const button = find("#install");
  addEventListener("beforeinstallprompt", (offer) => {
    offer.preventDefault();
    button.hidden = false;
    button.onclick = () => {
      button.hidden = true;
      /** @type {Event & {prompt: () => void}} */ (offer).prompt();
    };
  });
  // An iPhone has no such offer and no full screen for a page, but its home screen gives both.
  const { standalone } = /** @type {{standalone?: boolean}} */ (navigator);
  find("#home-screen").hidden = standalone !== false || document.fullscreenEnabled;
}
