// How long the largest zone takes to serve its first player, with a cold cache and a warm one, and in what memory.
//
//   REALMCAST_BIN=target/release/realmcast npm run --silent bench:zones -- [PIXELS]

import { readFileSync } from "node:fs";

import { launchChromium } from "../browser/support/chromium.js";
import { Player } from "../browser/support/player.js";
import { Pack } from "../support/pack.js";
import { Realm } from "../support/realm.js";
import { scratchFolder } from "../support/scratch.js";

const PIXELS = Number(process.argv[2] ?? 4097);

const ZONE = `name = "The Range"
metres = 8192
heightmap = { file = "range.r16", metres = 2000 }
start = { at = [4096, 4096], spread = 10 }
clearings = [{ at = [4096, 4096], radius = 30 }]
portals = [{ to = "vale", at = [4116, 4096] }]
scatter = [{ model = "pine", spacing = 9, cover = 0.4 }, { model = "grass", spacing = 2.2, cover = 0.5 }]
camps = [{ monster = "wolf", count = 2000 }]`;

/** Ridges of several sizes, with a valley in the middle. */
function heightmap() {
  const waves = (share) => [1, 3.7, 13, 47].map((count) => Math.sin((share - 0.5) * Math.PI * 2 * count) ** 2);
  const along = Array.from({ length: PIXELS }, (_, pixel) => waves(pixel / (PIXELS - 1)));
  const levels = new Uint16Array(PIXELS ** 2).map((_, index) => {
    const [x, z] = [along[index % PIXELS], along[Math.floor(index / PIXELS)]];
    return 65535 * (0.88 * x[0] * z[0] + 0.1 * x[1] * z[1] + 0.017 * x[2] * z[2] + 0.003 * x[3] * z[3]);
  });
  return Buffer.from(levels.buffer);
}

/** `start` gives the realm once it is ready. */
async function measure(browser, start) {
  const began = performance.now();
  const seconds = () => Number(((performance.now() - began) / 1000).toFixed(1));
  const realm = await start();
  try {
    const ready_s = seconds();
    const player = await Player.open(browser, realm.url);
    await player.join();
    await player.waitForFrames(1);
    const first_picture_s = seconds();
    await player.whileHolding("KeyW", () => player.waitForFrames(300));
    const [, kibibytes] = /^VmHWM:\s*(\d+)/m.exec(readFileSync(`/proc/${realm.server.pid}/status`, "utf8"));
    await player.leave();
    return { ready_s, first_picture_s, peak_mb: Math.round((kibibytes * 1024) / 1e6) };
  } finally {
    await realm.stop();
  }
}

const pack = new Pack({ "zones/range.toml": ZONE, "range.r16": heightmap() });
pack.edit("pack.toml", /start_zone = "vale"/, 'start_zone = "range"');
const flags = ["--content", pack.folder, "--cache", scratchFolder(), "--calibrate", "once", "--risk", "1%"];
const browser = await launchChromium();
try {
  let realm;
  const cold = await measure(browser, async () => (realm = await Realm.start({ flags })));
  const warm = await measure(browser, () => realm.restart(flags).then(() => realm));
  const new_realm = await measure(browser, () => Realm.start({ flags }));
  console.log(JSON.stringify({ pixels: PIXELS, cold, warm, new_realm }, null, 2));
} finally {
  await browser.close();
}
