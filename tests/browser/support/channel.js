// Records what a page sends on its data channel, and can drop or inject messages.

import { until } from "../../support/wait.js";

/** Runs in the page, as one of its `initScripts`. */
export function tapChannel() {
  window.sent = [];
  window.dropped = [];
  const { send } = RTCDataChannel.prototype;
  RTCDataChannel.prototype.send = function (text) {
    const message = JSON.parse(text);
    window.channel = this;
    window.sent.push(message);
    if (!window.dropped.includes(message.type)) send.call(this, text);
  };
}

/** The messages of a type that the page has sent since `clearSent`. */
export function sentMessages({ page }, type) {
  return page.evaluate((wanted) => window.sent.filter((message) => message.type === wanted), type);
}

export function clearSent({ page }) {
  return page.evaluate(() => void window.sent.splice(0));
}

/** Waits until the page's latest controls message `matches`, and returns it. */
export function waitForControls(player, what, matches = () => true) {
  return until(`the controls to show ${what}`, async () => {
    const latest = (await sentMessages(player, "controls")).at(-1);
    return latest && matches(latest) && latest;
  });
}

export const isAtRest = ({ move, turn, skills }) => move.every((along) => along === 0) && !turn && skills.length === 0;

/** From now on, the page's messages of these types never reach the node. */
export function dropMessages({ page }, types) {
  return page.evaluate((dropped) => void (window.dropped = dropped), types);
}

/** Hands the page a message as if the node had sent it. */
export function injectMessage({ page }, message) {
  return page.evaluate((data) => {
    window.channel.dispatchEvent(new MessageEvent("message", { data }));
  }, JSON.stringify(message));
}
