// A player's game goes on while their session changes its node and its world.

import assert from "node:assert/strict";
import { test } from "node:test";

import { Farm } from "../support/farm.js";
import { assertExit } from "../support/program.js";
import { defer } from "../support/teardown.js";
import { until } from "../support/wait.js";
import { launchChromium } from "./support/chromium.js";
import { startInGame } from "./support/fixtures.js";
import { Player } from "./support/player.js";
import { metresBetween } from "./support/walk.js";

/** Runs in the page, and counts the times that it covers the game to say something. */
function countInterruptions() {
  window.interruptions = 0;
  const status = document.querySelector("#status");
  new MutationObserver(() => (window.interruptions += !status.hidden)).observe(status, { attributes: true });
}

async function assertCanWalk(realm, player, character) {
  const { position } = await realm.sessionOf(character);
  const hasWalked = async () => metresBetween((await realm.sessionOf(character)).position, position) > 2;
  await player.whileHolding("KeyA", () => until("a short walk", hasWalked));
}

test("a drain waits for somewhere to go, and then moves the player without an interruption", async (t) => {
  const { realm, player } = await startInGame(t, { flags: ["--no-render"], nodes: [[]] });
  const character = await player.name();
  const { id, node } = await realm.sessionOf(character);
  await player.page.evaluate(countInterruptions);

  const drain = realm.tool(["admin", "drain", node]);
  await until("the drain to say why it waits", () => drain.log.includes("there is no other node"));
  await realm.add("render");
  assertExit(await drain.ended(), 0);

  const after = await realm.sessionOf(character);
  assert.deepEqual([after.id, after.node === node], [id, false]);
  await until("the old picture to go", async () => (await player.page.locator("video").count()) === 1);
  await player.waitForFrames();
  await assertCanWalk(realm, player, character);
  await player.sendChat("Still here");
  await until("the line", async () => (await player.page.locator("#chat .lines p").getByText("Still here").count()) === 1);
  assert.deepEqual([await player.page.evaluate(() => window.interruptions), player.errors], [0, []]);
  const shown = await player.page.locator("#session-id").textContent();
  const [summary] = await until("a summary", async () => {
    const summaries = await realm.resultOf(["admin", "history", shown]);
    return summaries.length > 0 && summaries;
  });
  assert.deepEqual([summary.character, summary.end, summary.frames > 0], [character, "moved", true]);
});

test("a party keeps its streams and its chat across two worlds, and when one of those stops", async (t) => {
  const browser = await launchChromium();
  defer(t, () => browser.close());
  const farm = await Farm.during(t, { flags: ["--risk", "100%"], worlds: [["--zone", "ring"], []], nodes: [[]] });
  const viewport = { width: 640, height: 360 };
  const ada = await Player.open(browser, farm.url, { viewport });
  const bea = await Player.open(browser, farm.url, { viewport });
  for (const player of [ada, bea]) await player.join();
  const name = await bea.name();
  await ada.sendChat(`/invite ${name}`);
  await bea.page.getByRole("button", { name: /^(Accept|Join)/ }).click();
  const waitForChatText = (player, line) =>
    until(`"${line}"`, async () => (await player.page.locator("#chat .lines").textContent()).includes(line));
  await waitForChatText(ada, "has joined the party");
  const { id } = await farm.sessionOf(name);
  const { ssrc } = await bea.inbound("video");
  const [ringWorld, valeWorld] = farm.roles.world;

  await farm.resultOf(["admin", "teleport", name, "ring"]);
  await bea.waitForText("#zone", "The Ring of Blades");
  assert.equal(await farm.worldOf("ring"), ringWorld);
  await assertCanWalk(farm, bea, name);
  await bea.sendChat("/party Over here");
  await waitForChatText(ada, "Over here");

  await ada.page.evaluate(countInterruptions);
  assertExit(await farm.end(valeWorld, "SIGTERM"), 0);
  assert.equal(await farm.worldOf("vale"), ringWorld);
  await until("the party to be put together again", async () => {
    await ada.sendChat("/party Still a party");
    await ada.waitForFrames(30);
    return (await bea.page.locator("#chat .lines").textContent()).includes("Still a party");
  });

  assert.deepEqual([(await farm.sessionOf(name)).id, (await bea.inbound("video")).ssrc], [id, ssrc]);
  assert.deepEqual([await ada.page.evaluate(() => window.interruptions), ada.errors, bea.errors], [0, [], []]);
});
