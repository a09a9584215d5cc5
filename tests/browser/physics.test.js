// Loose objects, from a key in Chromium through physics and back as pixels.

import assert from "node:assert/strict";
import { test } from "node:test";

import { Pack } from "../support/pack.js";
import { until } from "../support/wait.js";
import { startInGame } from "./support/fixtures.js";
import { findColour } from "./support/picture.js";
import { teleport } from "./support/walk.js";

/** In content/zones/vale.toml: two metres from them, which is too far to push. */
const WEST_OF_THE_BOULDERS = [148, 208];

/** Nothing else in the vale is magenta, in light or in shade. */
const isMagenta = ({ red, green, blue }) => red > 100 && green < red * 0.4 && blue > red * 0.45 && blue < red;

test("a whirlwind sends boulders flying, and they come back once left alone", async (t) => {
  const pack = new Pack();
  pack.edit("models/loose_boulder.toml", /#[0-9a-f]{6}/g, "#ff10a8");
  pack.edit("zones/vale.toml", /gap = 0.3/, 'gap = 0.3, returns = "10s"');
  const { realm, player } = await startInGame(t, { classId: "warrior", flags: ["--content", pack.folder] });
  const boulders = async () => findColour(await player.picture(), isMagenta);
  const areBeside = async () => {
    const position = await boulders();
    return position > 0.52 && position < 0.68 && position;
  };

  await teleport(realm, await player.name(), "vale", WEST_OF_THE_BOULDERS);
  await until("the boulders to be in view", areBeside);
  await player.waitForFrames();
  const home = await until("the boulders to lie beside the warrior", areBeside);

  await player.whileHolding("Digit2", () =>
    until("the boulders to fly east", async () => (await boulders()) > home + 0.05),
  );
  await until("the boulders to return", async () => Math.abs((await boulders()) - home) < 0.015);

  assert.deepEqual(player.errors, []);
});
