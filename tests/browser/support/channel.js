// Listens in on a page's data channel, and can speak for either end.

import { until } from "../../support/wait.js";

/** Runs in the page, as one of its `initScripts`. */
export function tapChannel() {
  window.told = [];
  window.lost = [];
  const { send } = RTCDataChannel.prototype;
  RTCDataChannel.prototype.send = function (text) {
    const message = JSON.parse(text);
    window.channel = this;
    window.told.push(message);
    if (!window.lost.includes(message.type)) send.call(this, text);
  };
}

/** The messages of a type that the page has sent since `forget`. */
export function told({ page }, type) {
  return page.evaluate((wanted) => window.told.filter((message) => message.type === wanted), type);
}

export function forget({ page }) {
  return page.evaluate(() => void window.told.splice(0));
}

/** Waits until the page's latest word on its controls `matches`, and returns it. */
export function controlsShow(player, what, matches = () => true) {
  return until(`the controls to show ${what}`, async () => {
    const latest = (await told(player, "controls")).at(-1);
    return latest && matches(latest) && latest;
  });
}

export const isAtRest = ({ move, turn, skills }) => move.every((along) => along === 0) && !turn && skills.length === 0;

/** From now on, the page's messages of these types never reach the node. */
export function lose({ page }, types) {
  return page.evaluate((lost) => void (window.lost = lost), types);
}

/** Hands the page a message as if the node had sent it. */
export function hear({ page }, message) {
  return page.evaluate((data) => {
    window.channel.dispatchEvent(new MessageEvent("message", { data }));
  }, JSON.stringify(message));
}
