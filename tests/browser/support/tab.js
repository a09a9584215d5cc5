// A tab's visibility, autoplay, connection and settings.

import { until } from "../../support/wait.js";

/** Runs in the page. `window.peer.channel` is then the data channel in use. */
export function exposeChannel() {
  const { createDataChannel } = RTCPeerConnection.prototype;
  RTCPeerConnection.prototype.createDataChannel = function (...options) {
    return (this.channel = createDataChannel.apply(this, options));
  };
}

/** Runs in the page, and refuses sound until the page is touched, as Safari does. */
export function refuseAutoplay() {
  let isTouched = false;
  addEventListener("pointerdown", () => (isTouched = true), true);
  const { play } = HTMLMediaElement.prototype;
  HTMLAudioElement.prototype.play = function () {
    return isTouched ? play.call(this) : Promise.reject(new DOMException("no gesture", "NotAllowedError"));
  };
}

/** A tab that Playwright drives always counts as visible, so this tells the page otherwise. */
export function setHidden({ page }, isHidden) {
  return page.evaluate((value) => {
    Object.defineProperty(document, "hidden", { value, configurable: true });
    document.dispatchEvent(new Event("visibilitychange"));
  }, isHidden);
}

/** Tells one connection from the next. */
export async function streamId(player) {
  return (await player.inbound("video")).ssrc;
}

/** Waits for pictures on a connection other than `oldId`. */
export async function waitForReconnect(player, oldId) {
  await until("a new connection", async () => ![oldId, undefined].includes(await streamId(player).catch(() => {})));
  await player.page.locator("#status").waitFor({ state: "hidden" });
  await player.waitForFrames();
}

/** Opens the settings, unless they are open. */
export async function openSettings(player) {
  const panel = player.page.locator("#settings");
  if (await panel.isHidden()) await player.press("Settings");
  return panel;
}

/** Makes a watch link, and gives its address. */
export async function createWatchLink(player) {
  const settings = await openSettings(player);
  await player.press("Create a watch link", settings);
  const field = settings.getByLabel("Watch link");
  // It is hidden and empty until the node has answered.
  await field.waitFor();
  return field.inputValue();
}
