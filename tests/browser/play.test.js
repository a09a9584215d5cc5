// The whole path, from a key in Chromium to the world and back as pixels.

import assert from "node:assert/strict";
import { after, before, describe, test } from "node:test";

import { Realm } from "../support/realm.js";
import { defer } from "../support/teardown.js";
import { DEADLINE_MS, until } from "../support/wait.js";
import { launchChromium } from "./support/chromium.js";
import { countColours, findMage } from "./support/picture.js";
import { Player } from "./support/player.js";
import { teleport } from "./support/walk.js";

const ONE_VIEW = ["--max-views", "1"];
const LAYOUTS = {
  "everything in one process": {},
  "each render node in its own process": { flags: ["--no-render"], nodes: [ONE_VIEW, ONE_VIEW] },
};

/** In content/zones/vale.toml: the path north from here is clear. */
const START = [128, 170];

/** Weak slimes live from 12 to 24 m north of the start, and attack anyone near. */
const WALK_TO_SLIMES_M = 14;

for (const [name, layout] of Object.entries(LAYOUTS)) {
  // These tests share one session, and run in order.
  describe(name, () => {
    let realm, browser, mage;

    before(async () => {
      realm = await Realm.start(layout);
      browser = await launchChromium();
      mage = await Player.open(browser, realm.url);
    });

    after(async () => {
      await browser?.close();
      await realm?.stop();
    });

    test("a guest joins and sees the world", async () => {
      await mage.join("mage");

      await mage.waitForFrames();
      await until("a picture that is not flat", async () => countColours(await mage.picture()) > 20);
    });

    test("a second player sees the first one move", async (t) => {
      const warrior = await Player.open(browser, realm.url);
      defer(t, () => warrior.leave());
      await warrior.join("warrior");
      const mageOnScreen = async () => findMage(await warrior.picture());
      const start = await until("the warrior to see the mage", mageOnScreen);

      await mage.whileHolding("KeyD", () =>
        until("the mage to cross the warrior's screen", async () => (await mageOnScreen()) > start + 0.05),
      );

      assert.deepEqual(warrior.errors, []);
    });

    test("W walks north, to where holding 1 kills a monster", async () => {
      const character = await mage.name();
      await teleport(realm, character, "vale", START);
      const northing = async () => -(await realm.sessionOf(character)).position[1];
      const goal = (await northing()) + WALK_TO_SLIMES_M;

      await mage.whileHolding("KeyW", () => until("the mage to reach the slimes", async () => (await northing()) >= goal));
      await mage.whileHolding("Digit1", () => until("a kill", () => keepFighting(mage), 2 * DEADLINE_MS));

      assert.deepEqual(mage.errors, []);
    });
  });
}

/** Picks a target if there is none, and says whether anything has been killed yet. */
async function keepFighting(player) {
  if (await player.page.locator("#target").isHidden()) await player.page.keyboard.press("Tab");
  return (await player.kills()) >= 1;
}
