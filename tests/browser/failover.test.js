// A player's game outlasts the processes that serve it, and is theirs alone.

import assert from "node:assert/strict";
import { test } from "node:test";

import { assertProblem } from "../support/problem.js";
import { until } from "../support/wait.js";
import { startInGame } from "./support/fixtures.js";
import { metresBetween } from "./support/walk.js";

test("Ctrl-C saves, and after a restart the character is where it stood", async (t) => {
  const { realm, player } = await startInGame(t);
  const character = await player.name();
  const position = async () => (await realm.sessionOf(character)).position;
  const start = await position();
  await player.whileHolding("KeyS", () => until("a short walk", async () => metresBetween(await position(), start) > 4));
  const stood = await until("the character to stand still", async () => {
    const before = await position();
    await player.waitForFrames(5);
    return metresBetween(await position(), before) === 0 && before;
  });

  await realm.stop();
  await realm.restart();
  await player.page.reload();
  await player.waitUntilPlaying();

  assert.equal(await player.name(), character);
  assert.ok(metresBetween(await position(), stood) < 0.1, `it stood at ${stood}, and is at ${await position()}`);
});

test("a player whose render node dies is placed on another, in the same session", async (t) => {
  const { realm, player } = await startInGame(t, { flags: ["--no-render"], nodes: [[], []] });
  const character = await player.name();
  const { id, node } = await realm.sessionOf(character);

  await realm.crash(realm.processOf(node));

  await until("another node", async () => ![node, null].includes((await realm.sessionOf(character)).node));
  await player.waitUntilPlaying();
  await player.waitForFrames();
  assert.equal((await realm.sessionOf(character)).id, id);
  await until("the dead node to be delisted", async () => (await realm.resultOf(["admin", "nodes"])).length === 1);
  assert.deepEqual(player.errors, []);
});

test("a ticket works once, and using it again does not disturb its player", async (t) => {
  const { realm, player } = await startInGame(t);
  const sent = player.page.waitForRequest("**/connections");
  await player.page.reload();
  await player.waitUntilPlaying();
  const { ssrc } = await player.inbound("video");

  const again = await realm.api("connections", { body: (await sent).postDataJSON() });

  assertProblem(again, 403, "bad_ticket");
  await player.waitForFrames(30);
  assert.equal((await player.inbound("video")).ssrc, ssrc, "the page had to reconnect");
  assert.equal((await realm.resultOf(["admin", "nodes"]))[0].sessions, 1);
});
