// The maze, from the village's portal to the table of high scores.

import assert from "node:assert/strict";
import { test } from "node:test";

import { Pack } from "../support/pack.js";
import { until } from "../support/wait.js";
import { startInGame } from "./support/fixtures.js";
import { teleport, walk } from "./support/walk.js";

/** In content/zones/vale.toml. */
const PORTAL = [121.5, 203];
const BEFORE_THE_PORTAL = [124.5, 203];

test("a player enters the maze and scores, and the score outlasts the server", async (t) => {
  const pack = new Pack();
  pack.edit("zones/maze.toml", /lives = 3/, "lives = 1");
  pack.edit("zones/maze.toml", /scatter = "7s"/, 'scatter = "1s"');
  const { realm, player } = await startInGame(t, { flags: ["--content", pack.folder] });
  const name = await player.name();
  const shown = player.page.locator("#arcade-score");
  const score = async () => Number(await shown.textContent());
  const enter = async () => {
    await teleport(realm, name, "vale", BEFORE_THE_PORTAL);
    await walk(realm, player, PORTAL, () => shown.isVisible());
  };
  const entry = () => player.page.getByRole("row").filter({ hasText: name });

  await enter();
  // Left alone, the runner eats four biscuits and stops at a wall. A fifth takes a turn.
  await player.whileHolding("KeyS", () => until("more than 40 points", async () => (await score()) > 40));
  const { rgba } = await player.picture();
  const roofs = rgba.filter((red, index) => index % 4 === 0 && red > 120 && red > rgba[index + 1] * 1.5);
  assert.ok(roofs.length > 5000, "the picture shows no maze");

  await entry().waitFor();
  const final = String(await score());
  assert.ok((await entry().textContent()).includes(final));
  await player.press("Leave");
  await until("the village", async () => (await realm.sessionOf(name)).zone === "vale");
  await shown.waitFor({ state: "hidden" });

  await realm.stop();
  await realm.restart(["--content", pack.folder]);
  await player.waitUntilPlaying();
  await enter();
  await entry().waitFor();
  assert.ok((await entry().textContent()).includes(final));
  assert.deepEqual(player.errors, []);
});

test("a player who comes back after their game has ended is told that this one is new", async (t) => {
  const { realm, player } = await startInGame(t);
  const shown = player.page.locator("#arcade-score");
  await teleport(realm, await player.name(), "vale", BEFORE_THE_PORTAL);
  await walk(realm, player, PORTAL, () => shown.isVisible());

  await realm.stop();
  await realm.restart();

  await player.page.getByText("Your last game ended").waitFor();
});

test("a player who leaves in the middle of a game sees its score in the table", async (t) => {
  const { realm, player } = await startInGame(t);
  const name = await player.name();
  const shown = player.page.locator("#arcade-score");
  await teleport(realm, name, "vale", BEFORE_THE_PORTAL);
  await walk(realm, player, PORTAL, () => shown.isVisible());
  await until("a score", async () => Number(await shown.textContent()) > 0);

  await player.press("Leave the maze");

  await player.waitForText("#zone", "Greenhollow Vale");
  await player.page.locator("#arcade-left").getByRole("row").filter({ hasText: name }).waitFor();
  assert.deepEqual(player.errors, []);
});
