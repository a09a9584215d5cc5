// The game is played from the page alone, and what was gained outlasts the server.

import assert from "node:assert/strict";
import { test } from "node:test";

import { until } from "../support/wait.js";
import { tapChannel, waitForControls } from "./support/channel.js";
import { startAtTitle, startInGame } from "./support/fixtures.js";
import { Player } from "./support/player.js";
import { teleport, walk } from "./support/walk.js";

// Places in content/zones/vale.toml.
const SMITH = [128, 178];
const BY_THE_GROCER = [125, 185];
const NORTH_OF_THE_PORTAL = [134, 199];
/** In content/zones/ring.toml, whose exit lies to the south of it. */
const RING_START = [28, 43];
/** As in web/input/mouse.js. */
const RADIANS_PER_PX = 0.006;

const PASSWORD = "a long enough password";

/** What the page shows of all that a character has. */
async function inventory(player) {
  const labels = (tiles) => tiles.map((tile) => tile.ariaLabel);
  const bag = await (await player.openPanel("bag")).locator("button.tile").evaluateAll(labels);
  const worn = await (await player.openPanel("character")).locator("button.tile").evaluateAll(labels);
  const finished = await (await player.openPanel("quests")).locator(".finished li").allTextContents();
  await player.page.keyboard.press("Escape");
  const gold = await player.page.locator("#gold").textContent();
  return {
    gold,
    experience: await player.page.locator("#experience").getAttribute("aria-valuetext"),
    bag,
    worn,
    finished,
  };
}

async function finishTheFirstQuest(realm, player) {
  await player.waitForText("#talk", "Talk to Elder Rowan");
  await player.press("Accept A Warm Welcome", await player.openPanel("npc"));
  await player.waitForText("#tracker", "A Warm Welcome");
  await player.page.keyboard.press("Escape");
  await walk(realm, player, SMITH, () =>
    player.page.getByRole("button", { name: "Talk to Brenna the Smith" }).isVisible(),
  );
  await player.press("Finish A Warm Welcome", await player.openPanel("npc"));
  await player.waitForText("#gold", "25");
}

test("a player registers, finishes a quest, wears its reward and trades, and a crash takes none of it", async (t) => {
  const { realm, browser, player: ann } = await startAtTitle(t);
  await ann.press("Register");
  await ann.submitDialog({ Username: "ann", Password: PASSWORD }, "Register");
  await ann.saveRecoveryCode();
  await ann.press("Create a character");
  await ann.submitDialog({ Name: "Ann Lee" }, "Create");
  await ann.press("Play");
  await ann.waitUntilPlaying();

  await finishTheFirstQuest(realm, ann);
  await ann.press("Leather Cap", await ann.openPanel("bag"));
  await ann.press("Equip");
  await ann.waitForText("#player", "235 / 235");

  const guest = await Player.open(browser, realm.url);
  await guest.join("ranger");
  await guest.sendChat("/trade Ann Lee");
  await ann.press("Accept", ann.page.locator("#trade-request"));
  await ann.press("Offer Healing Potion");
  await guest.page.locator("#trade").getByLabel("Gold").pressSequentially("12");
  await ann.waitForText("#trade [aria-label='Their offer']", "12 gold");
  await guest.waitForText("#trade [aria-label='Their offer']", "Healing Potion");
  await guest.press("Confirm");
  await ann.waitForText("#trade", "✓ Confirmed");
  assert.equal(await ann.page.locator("#gold").textContent(), "25", "one confirmation was enough");
  await ann.press("Confirm");
  await ann.waitForText("#gold", "37");
  await guest.waitForText("#gold", "8");

  await realm.crash(realm.server);
  await Promise.all([ann, guest].map((player) => player.waitForStatus("Disconnected")));
  await realm.restart();
  await Promise.all([ann, guest].map((player) => player.waitUntilPlaying()));

  // A page keeps what it last showed, so only a fresh one proves what the server has.
  await Promise.all([ann, guest].map((player) => player.page.reload()));
  await Promise.all([ann, guest].map((player) => player.waitUntilPlaying()));
  await ann.waitForText("#gold", "37");
  await guest.waitForText("#gold", "8");
  assert.deepEqual(await inventory(ann), {
    gold: "37",
    experience: "40 / 100 experience",
    bag: ["Healing Potion × 2"],
    worn: ["Leather Cap"],
    finished: ["A Warm Welcome"],
  });
  assert.deepEqual((await inventory(guest)).bag, ["Healing Potion × 4"]);
  const { ok, trades } = await realm.resultOf(["admin", "audit"]);
  assert.deepEqual({ ok, trades }, { ok: true, trades: 1 });
  assert.deepEqual([...ann.errors, ...guest.errors], []);
});

test("a player buys and sells by the quantity, and discards only after saying so twice", async (t) => {
  const { realm, player } = await startInGame(t);
  await teleport(realm, await player.name(), "vale", BY_THE_GROCER);
  await player.waitForText("#talk", "Talk to Marigold the Grocer");
  const shop = await player.openPanel("npc");

  await shop.getByLabel("How many Healing Potion to buy").fill("2");
  await player.press("Buy Healing Potion");
  await player.waitForText("#gold", "4");
  await shop.getByLabel("How many Healing Potion to sell").fill("3");
  await player.press("Sell Healing Potion");
  await player.waitForText("#gold", "10");

  await player.press("Healing Potion × 2", await player.openPanel("bag"));
  await player.press("Discard");
  await player.submitDialog({ "How many": "2" }, "Cancel");
  await player.press("Discard");
  await player.submitDialog({ "How many": "1" }, "Discard");
  await player.waitForText("#potion .count", "1");
  assert.deepEqual(player.errors, []);
});

test("a player walks into the Ring holding W, and plays on in it", async (t) => {
  const { realm, player } = await startInGame(t, { initScripts: [tapChannel] });
  const { mouse } = player.page;
  const character = await player.name();
  const { ssrc } = await player.inbound("video");
  await player.waitForText("#zone", "Greenhollow Vale");
  await teleport(realm, character, "vale", NORTH_OF_THE_PORTAL);
  await mouse.move(20, 150);
  await mouse.down();
  await mouse.move(20 + Math.PI / RADIANS_PER_PX, 150);
  await mouse.up();
  await waitForControls(player, "south", ({ yaw }) => Math.cos(yaw) < -0.99);

  await player.whileHolding("KeyW", () =>
    until("a walk into the Ring", async () => {
      const { zone, position } = await realm.sessionOf(character);
      return zone === "ring" && position[1] < RING_START[1] - 4;
    }),
  );

  await player.waitForText("#zone", "The Ring of Blades");
  await player.page.locator("#travel").waitFor({ state: "hidden" });
  await player.waitForFrames();
  assert.equal((await player.inbound("video")).ssrc, ssrc, "the page had to reconnect");
  assert.deepEqual(player.errors, []);
});
