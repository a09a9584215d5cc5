import { Realm } from "../../support/realm.js";
import { launchChromium } from "./chromium.js";
import { Player } from "./player.js";

/** A fresh realm with one player in it, all of which ends with the test. */
export async function playing(t, { flags, nodes, classId, viewport, initScripts } = {}) {
  const started = {};
  t.after(async () => {
    await started.browser?.close();
    await started.realm?.stop();
  });
  const realm = (started.realm = await Realm.start({ flags, nodes }));
  const browser = (started.browser = await launchChromium());
  const player = await Player.arrive(browser, realm.url, { viewport, initScripts });
  await player.join(classId);
  return { realm, browser, player };
}
