// Waiting for a place in a full realm.

import assert from "node:assert/strict";
import { test } from "node:test";

import { until } from "../support/wait.js";
import { Player } from "./support/player.js";
import { playing } from "./support/visit.js";

const ONE_PLACE = { flags: ["--max-views", "1"] };

test("a full realm shows each player their place, and lets the first in when one leaves", async (t) => {
  const { realm, browser, player } = await playing(t, ONE_PLACE);
  const first = await Player.arrive(browser, realm.url);
  const second = await Player.arrive(browser, realm.url);

  await first.pressPlay();
  await first.reads("The realm is full");
  await first.reads("You are next in the queue");
  await second.pressPlay();
  await second.reads("You are number 2 in the queue");
  await player.leave();

  await first.entersTheWorld();
  await first.receivesMoreFrames();
  await second.reads("You are next in the queue");
  assert.deepEqual([...first.errors, ...second.errors], []);
});

test("a player who leaves the queue gives up their place, and joins again at the back", async (t) => {
  const { realm, browser } = await playing(t, ONE_PLACE);
  const leaver = await Player.arrive(browser, realm.url);
  const stayer = await Player.arrive(browser, realm.url);
  await leaver.pressPlay();
  await leaver.reads("You are next in the queue");
  await stayer.pressPlay();
  await stayer.reads("You are number 2 in the queue");

  await leaver.page.getByRole("button", { name: "Leave the queue" }).click();

  await leaver.reads("You left the queue");
  await stayer.reads("You are next in the queue");
  await leaver.page.getByRole("button", { name: "Join again" }).click();
  await leaver.reads("You are number 2 in the queue");
  assert.deepEqual(leaver.errors, []);
});

test("a tab whose timers sleep, as a hidden one's do, is still let in", async (t) => {
  const { realm, browser, player } = await playing(t, ONE_PLACE);
  const sleeper = await Player.arrive(browser, realm.url, { initScripts: [stopTimers] });
  const news = [];
  sleeper.page.on("websocket", (socket) => socket.on("framereceived", ({ payload }) => news.push(JSON.parse(payload))));
  await sleeper.pressPlay();
  await until("news of the queue", () => news.length > 0);

  await player.leave();

  await sleeper.entersTheWorld();
  assert.deepEqual(news, [{ type: "queued", position: 1 }, { type: "admitted" }]);
});

/** Runs in the page. */
function stopTimers() {
  window.setTimeout = () => 0;
}
