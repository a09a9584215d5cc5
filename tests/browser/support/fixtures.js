import { Realm } from "../../support/realm.js";
import { defer } from "../../support/teardown.js";
import { launchChromium } from "./chromium.js";
import { Player } from "./player.js";

/** A fresh realm with one player at its title screen, all of which ends with the test. */
export async function startAtTitle(t, { flags, nodes, viewport, initScripts } = {}) {
  const realm = await Realm.during(t, { flags, nodes });
  const browser = await launchChromium();
  defer(t, () => browser.close());
  const player = await Player.open(browser, realm.url, { viewport, initScripts });
  return { realm, browser, player };
}

/** The same, with the player in the world as a guest. */
export async function startInGame(t, { classId, ...options } = {}) {
  const fixture = await startAtTitle(t, options);
  await fixture.player.join(classId);
  return fixture;
}
