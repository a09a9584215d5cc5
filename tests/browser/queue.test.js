// Waiting for a place in a full realm.

import assert from "node:assert/strict";
import { test } from "node:test";

import { until } from "../support/wait.js";
import { startInGame } from "./support/fixtures.js";
import { Player } from "./support/player.js";

const ONE_VIEW = { flags: ["--max-views", "1"] };

test("a full realm shows each player their place, and lets the first in when one leaves", async (t) => {
  const { realm, browser, player } = await startInGame(t, ONE_VIEW);
  const first = await Player.open(browser, realm.url);
  const second = await Player.open(browser, realm.url);

  await first.pressPlay();
  await first.waitForStatus("The realm is full");
  await first.waitForStatus("You are next in the queue");
  await second.pressPlay();
  await second.waitForStatus("You are number 2 in the queue");
  await player.leave();

  await first.waitUntilPlaying();
  await first.waitForFrames();
  await second.waitForStatus("You are next in the queue");
  assert.deepEqual([...first.errors, ...second.errors], []);
});

test("a player who leaves the queue gives up their place, and joins again at the back", async (t) => {
  const { realm, browser } = await startInGame(t, ONE_VIEW);
  const leaver = await Player.open(browser, realm.url);
  const stayer = await Player.open(browser, realm.url);
  await leaver.pressPlay();
  await leaver.waitForStatus("You are next in the queue");
  await stayer.pressPlay();
  await stayer.waitForStatus("You are number 2 in the queue");

  await leaver.page.getByRole("button", { name: "Leave the queue" }).click();

  await leaver.waitForStatus("You left the queue");
  await stayer.waitForStatus("You are next in the queue");
  await leaver.page.getByRole("button", { name: "Join again" }).click();
  await leaver.waitForStatus("You are number 2 in the queue");
  assert.deepEqual(leaver.errors, []);
});

test("a tab whose timers sleep, as a hidden one's do, is still let in", async (t) => {
  const { realm, browser, player } = await startInGame(t, ONE_VIEW);
  const sleeper = await Player.open(browser, realm.url, { initScripts: [stopTimers] });
  const events = [];
  sleeper.page.on("websocket", (socket) => socket.on("framereceived", ({ payload }) => events.push(JSON.parse(payload))));
  await sleeper.pressPlay();
  await until("a queue event", () => events.length > 0);

  await player.leave();

  await sleeper.waitUntilPlaying();
  assert.deepEqual(events, [{ type: "queued", position: 1 }, { type: "admitted" }]);
});

/** Runs in the page. */
function stopTimers() {
  window.setTimeout = () => 0;
}
