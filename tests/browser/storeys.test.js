// A yard built from an artist's kit, played by keys in Chromium. SCREENSHOTS names a folder to keep pictures in.

import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";

import { Pack, readSample, withoutSamples } from "../support/pack.js";
import { until } from "../support/wait.js";
import { startInGame } from "./support/fixtures.js";
import { findMage } from "./support/picture.js";
import { Player } from "./support/player.js";
import { teleport, waitUntilStill } from "./support/walk.js";

const viewport = { width: 960, height: 540 };

const KIT = { kit_stairs: "stairs_wood_decorated", kit_floor: "floor_wood_large_dark", kit_wall: "wall_scaffold" };

/** The stairs rise northwards to a bridge that is 4 m up, from z = 40 to 24. A parapet ends it. */
const YARD = `name = "The Yard"
metres = 64
hostile_players = true
start = { at = [32, 50] }
props = [
  { model = "kit_stairs", at = [32, 40] },
  ${[38, 34, 30, 26].map((z) => `{ model = "kit_floor", at = [32, 4, ${z}] },`).join("\n")}
  { model = "kit_wall", at = [32, 4, 23.5] },
  { model = "kit_wall", at = [32, 23.5] },
  { model = "pillar", at = [46, 30], scale = 1.5 },
]`;

function packWithYard() {
  const files = Object.values(KIT).map((name) => [`kit/${name}.glb`, readSample(`models/kit/${name}.glb`)]);
  const pack = new Pack({ ...Object.fromEntries(files), "zones/yard.toml": YARD });
  const models = Object.entries(KIT).map(([id, name]) => `\n[${id}]\nfile = "kit/${name}.glb"\n`);
  writeFileSync(pack.path("models.toml"), readFileSync(pack.path("models.toml"), "utf8") + models.join(""));
  pack.edit("zones/vale.toml", /portals = \[/, 'portals = [{ to = "yard", at = [128, 150] },');
  return pack;
}

async function keepPicture(player, name) {
  if (!process.env.SCREENSHOTS) return;
  await player.waitForFrames(120);
  await player.page.screenshot({ path: join(process.env.SCREENSHOTS, `${name}.png`) });
}

test("a player climbs stairs, crosses over another, jumps down and takes cover", { skip: withoutSamples }, async (t) => {
  const flags = ["--content", packWithYard().folder];
  const { realm, browser, player: mage } = await startInGame(t, { classId: "mage", flags, viewport });
  const ranger = await Player.open(browser, realm.url, { viewport });
  await ranger.join("ranger");
  for (const { page } of [mage, ranger]) await page.keyboard.press("Escape");
  const [mageName, rangerName] = [await mage.name(), await ranger.name()];
  const walk = (player, name, key, what, hasArrived) =>
    player.whileHolding(key, () => until(what, async () => hasArrived(await realm.sessionOf(name))));
  const health = () => mage.page.locator("#player .amount").textContent();

  await teleport(realm, mageName, "yard", [32, 49]);
  await teleport(realm, rangerName, "yard", [26, 28]);
  await keepPicture(mage, "stairs");
  await walk(mage, mageName, "KeyW", "the bridge's far end", ({ position }) => position[1] < 25);
  assert.ok(Math.abs((await realm.sessionOf(mageName)).elevation - 4.05) < 0.1);
  await until("the mage to be in view on the bridge", async () => findMage(await mage.picture()));

  await teleport(realm, mageName, "yard", [32, 4, 28]);
  await walk(ranger, rangerName, "KeyD", "the ranger to pass beneath", ({ position, elevation }) => {
    assert.ok(elevation < 0.1);
    return position[0] > 35;
  });
  await teleport(realm, rangerName, "yard", [32, 28]);
  await keepPicture(mage, "bridge");
  await keepPicture(ranger, "beneath");
  assert.deepEqual(await waitUntilStill(realm, mageName), [32, 28]);

  await until("a jump", async () => {
    await mage.page.keyboard.press("Space");
    return (await realm.sessionOf(mageName)).elevation > 4.3;
  });
  await walk(mage, mageName, "KeyD", "the mage to land", ({ elevation }) => elevation < 0.1);
  await keepPicture(mage, "landed");

  await teleport(realm, mageName, "yard", [46, 27.5]);
  await teleport(realm, rangerName, "yard", [46, 39]);
  const unhurt = await health();
  await ranger.waitForFrames();
  await ranger.page.keyboard.press("Tab");
  await ranger.whileHolding("Digit1", async () => {
    await ranger.waitForFrames(60);
    await keepPicture(ranger, "cover");
    assert.equal(await health(), unhurt);
    await teleport(realm, mageName, "yard", [50, 27.5]);
    await until("an arrow to hit in the open", async () => (await health()) !== unhurt);
  });

  assert.deepEqual([...mage.errors, ...ranger.errors], []);
});

test("the camera follows a player onto a gallery and beneath it", async (t) => {
  const { realm, player } = await startInGame(t, { classId: "mage", viewport });
  const character = await player.name();
  await player.page.keyboard.press("Escape");

  for (const [name, at] of Object.entries({ gallery: [44, 5, 81], undercroft: [44, 0, 81] })) {
    await teleport(realm, character, "depths", at);
    await until(`the ${name}`, async () => Math.abs((await realm.sessionOf(character)).elevation - at[1]) < 0.2);
    await player.waitForFrames();
    await until(`the mage to be in view in the ${name}`, async () => findMage(await player.picture()));
    await keepPicture(player, name);
  }

  assert.deepEqual(player.errors, []);
});
