// How long Chromium's picture freezes when its node is drained, and when it is killed.
// It fails over 150 ms and 2 s.

import { setTimeout as sleep } from "node:timers/promises";

import { launchChromium } from "../browser/support/chromium.js";
import { Player } from "../browser/support/player.js";
import { Realm } from "../support/realm.js";
import { until } from "../support/wait.js";

const ROUNDS = 5;
/** For the last event's effects to pass. */
const SETTLE_MS = 2000;

/** Runs in the page. `window.takeFreezeMs()` gives the longest gap between frames on screen since its last call. */
function timeFreezes() {
  let last = null;
  let longest = 0;
  const watched = new WeakSet();
  const watch = ({ target: video }) => {
    if (!(video instanceof HTMLVideoElement)) return;
    if (watched.has(video)) video.cancelVideoFrameCallback(video.freezeRequest);
    watched.add(video);
    const note = (now) => {
      // One that has another over it is not on screen.
      if (video.isConnected && !video.nextElementSibling) [last, longest] = [now, Math.max(longest, now - (last ?? now))];
      video.freezeRequest = video.requestVideoFrameCallback(note);
    };
    video.freezeRequest = video.requestVideoFrameCallback(note);
  };
  document.addEventListener("loadstart", watch, true);
  window.takeFreezeMs = () => {
    const result = Math.max(longest, performance.now() - last);
    longest = 0;
    return Math.round(result);
  };
}

const realm = await Realm.start({ flags: ["--no-render", "--risk", "1%", "--bots", 6], nodes: [[], []] });
const browser = await launchChromium();
try {
  const player = await Player.open(browser, realm.url, { viewport: { width: 960, height: 540 }, initScripts: [timeFreezes] });
  await player.join();
  const character = await player.name();
  const { id } = await realm.sessionOf(character);
  const freezeMs = () => player.page.evaluate(() => window.takeFreezeMs());
  const measure = async (act) => {
    const { node } = await realm.sessionOf(character);
    await sleep(SETTLE_MS);
    await freezeMs();
    await act(node);
    await sleep(2 * SETTLE_MS);
    const ms = await freezeMs();
    const after = await realm.sessionOf(character);
    if (after.id !== id || [node, null].includes(after.node)) throw new Error("the session did not move");
    return ms;
  };
  const token = realm.adminToken;
  const result = { drain_freeze_ms: [], kill_freeze_ms: [] };
  for (let round = 0; round < ROUNDS; round++) {
    let drained;
    result.drain_freeze_ms.push(await measure((node) => realm.api(`admin/nodes/${(drained = node)}/drain`, { token, method: "POST" })));
    await realm.api(`admin/nodes/${drained}/drain`, { token, method: "DELETE" });
    result.kill_freeze_ms.push(await measure((node) => realm.crash(realm.processOf(node))));
    await realm.add("render");
    await until("two nodes", async () => (await realm.api("admin/nodes", { token })).body.length === 2);
  }
  console.log(JSON.stringify(result));
  if (Math.max(...result.drain_freeze_ms) > 150 || Math.max(...result.kill_freeze_ms) > 2000) process.exitCode = 1;
} finally {
  await browser.close();
  await realm.stop();
}
