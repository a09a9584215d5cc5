// A target to click on: a mage, whose robe can be found in any picture.

import { until } from "../../support/wait.js";
import { findRobe } from "./picture.js";
import { Player } from "./player.js";
import { teleport } from "./walk.js";

/** In content/zones/vale.toml: in view of the start, and off the path. */
const POSITION = [129.6, 168];
/** A press that has shown nothing by now has missed, as when the picture was changing its size. */
const RESPONSE_TIMEOUT_MS = 5000;

/** Their window is tiny, so that they cost little to draw for. */
export async function spawnTarget(browser, realm) {
  const mage = await Player.open(browser, realm.url, { viewport: { width: 320, height: 180 } });
  await mage.join("mage");
  await teleport(realm, await mage.name(), "vale", POSITION);
  return mage;
}

/** Clears the target, and then makes the mage the target, by `press(x, y)` on the window. */
export async function selectTarget(player, mage, press) {
  const name = await mage.name();
  const isTarget = () => player.page.locator("#target").getByText(name).isVisible();
  const pressOn = async (point) => point && press(...Object.values(await player.onScreen(point)));
  await pressOn({ x: 0.5, y: 0.02 });
  await until("the target to clear", async () => !(await isTarget()));
  await until(`${name} to be the target`, async () => {
    await pressOn(findRobe(await player.picture()));
    // A second press would attack, and so pick a foe instead.
    return until("the answer", isTarget, RESPONSE_TIMEOUT_MS).catch(() => false);
  });
}
