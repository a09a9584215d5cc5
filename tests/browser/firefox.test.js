// The README's first command, played in Firefox as it comes. The machine is one of the test's own,
// with a network that leads nowhere, so nothing that Firefox does by itself gets out.

import assert from "node:assert/strict";
import { test } from "node:test";

import { firefox } from "playwright-core";

import { Host, Switch, isolate } from "../support/namespaces.js";
import { installed } from "../support/program.js";
import { Realm } from "../support/realm.js";
import { scratchFolder } from "../support/scratch.js";
import { defer } from "../support/teardown.js";
import { until } from "../support/wait.js";
import { countColours } from "./support/picture.js";
import { Player } from "./support/player.js";
import { waitForRoute } from "./support/route.js";
import { metresBetween } from "./support/walk.js";

const skip = isolate();

const OWN_ADDRESS = "192.168.1.20";

/** The machine's own Firefox, or null if it lacks part of WebDriver BiDi. No preference for ICE is changed. */
async function launchFirefox() {
  const executablePath = process.env.FIREFOX || installed("firefox-esr", "firefox");
  try {
    return await firefox.launch({ channel: "moz-firefox", executablePath, env: { ...process.env, HOME: scratchFolder() } });
  } catch (error) {
    if (/Protocol error .*: unknown command/.test(error.message)) return null;
    throw error;
  }
}

test("a guest in Firefox sees the world and walks, on a realm that listens on loopback", { skip }, async (t) => {
  (await Switch.create("home")).plug(Host.own(), [`${OWN_ADDRESS}/24`], ["192.168.1.1"]);
  const browser = await launchFirefox();
  if (!browser) return t.skip("this Firefox is too old for Playwright to drive; update it");
  defer(t, () => browser.close());
  const realm = await Realm.during(t);
  const player = await Player.open(browser, realm.url);

  await player.join();

  // Firefox sends nothing to a loopback candidate.
  await waitForRoute(player, { to: OWN_ADDRESS, protocol: "udp" });
  await until("a picture that is not flat", async () => countColours(await player.picture()) > 20);
  const codecs = await player.page.evaluate(() => RTCRtpReceiver.getCapabilities("video").codecs.map(({ mimeType }) => mimeType));
  assert.equal(await player.videoCodec(), codecs.includes("video/H264") ? "video/H264" : "video/VP8");
  await until("sound", async () => (await player.inbound("audio")).packetsReceived > 0);

  const character = await player.name();
  const position = async () => (await realm.sessionOf(character)).position;
  const start = await position();
  await player.whileHolding("KeyW", () => until("a short walk", async () => metresBetween(await position(), start) > 3));
  assert.deepEqual(player.errors, []);
});
