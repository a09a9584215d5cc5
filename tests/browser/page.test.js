// What the page does around the game: reconnecting, settings and sound.

import assert from "node:assert/strict";
import { test } from "node:test";

import { until } from "../support/wait.js";
import { startInGame } from "./support/fixtures.js";

test("the page says that it is disconnected when the server stops, and returns when the server does", async (t) => {
  const { realm, player } = await startInGame(t);

  await realm.stop();

  await player.waitForStatus("Disconnected");
  await player.page.getByRole("button", { name: "Reconnect" }).waitFor();
  await realm.restart();
  await player.waitUntilPlaying();
  await player.waitForFrames();
  assert.deepEqual(player.errors, []);
});

test("a player who is kicked or banned is told, and the page waits for them", async (t) => {
  const { realm, player } = await startInGame(t);
  const character = await player.name();

  await realm.resultOf(["admin", "kick", character]);

  await player.waitForStatus("Removed from the game");
  assert.deepEqual(await realm.sessions(), []);
  await realm.resultOf(["admin", "ban", character, "--reason", "feeding the slimes"]);
  await player.press("Join again");
  await player.waitForStatus("Banned");
  await player.waitForStatus("feeding the slimes");
  await realm.resultOf(["admin", "unban", character]);
  await player.press("Try again");
  await player.waitUntilPlaying();
  assert.equal(await player.name(), character);
});

test("nothing lies over the middle of the picture until it is opened", async (t) => {
  const { player } = await startInGame(t);
  await player.waitForText("#talk", "Talk to Elder Rowan");
  const inTheMiddle = () =>
    player.page.evaluate(() => {
      const shares = [0.4, 0.5, 0.6];
      const points = shares.flatMap((x) => shares.map((y) => [x * innerWidth, y * innerHeight]));
      return [...new Set(points.map(([x, y]) => document.elementFromPoint(x, y).tagName))];
    });

  assert.deepEqual(await inTheMiddle(), ["VIDEO"]);
  await player.page.keyboard.press("KeyM");
  assert.deepEqual(await inTheMiddle(), ["CANVAS"]);
});

test("a second tab takes over, and the first says so and leaves it be", async (t) => {
  const { player } = await startInGame(t);
  const secondTab = await player.openAnotherTab();

  await secondTab.join();

  await player.waitForStatus("Another tab took over");
  await secondTab.waitForFrames(60);
  assert.equal(await secondTab.name(), await player.name());
  assert.ok(await player.page.getByRole("button", { name: "Play here" }).isVisible());
});

test("changing the quality keeps frames coming, and shows in the statistics", async (t) => {
  const { player } = await startInGame(t);
  const { page } = player;
  await page.getByRole("button", { name: "Statistics" }).click();
  await page.getByRole("button", { name: "Settings" }).click();
  const { ssrc } = await player.inbound("video");

  for (const quality of ["high", "low"]) {
    await page.getByRole("radio", { name: quality }).check();

    await page.locator("#node-stats").getByText(quality, { exact: true }).waitFor();
    await player.waitForFrames();
  }
  assert.equal((await player.inbound("video")).ssrc, ssrc, "the page had to reconnect");
});

test("sound arrives, and nothing ties the picture to it", async (t) => {
  const { player } = await startInGame(t);

  await player.whileHolding("Digit1", () =>
    until("some sound", async () => (await player.inbound("audio")).totalAudioEnergy > 0),
  );

  const { played, signalled, extensions } = await player.page.evaluate(() => ({
    played: ["video", "audio"].map((tag) =>
      document.querySelector(tag).srcObject.getTracks().map(({ kind }) => kind),
    ),
    signalled: window.peer.remoteStreams,
    extensions: window.peer
      .getReceivers()
      .find(({ track }) => track.kind === "video")
      .getParameters()
      .headerExtensions.map(({ uri }) => uri),
  }));
  assert.deepEqual(played, [["video"], ["audio"]]);
  // The browser lip-syncs tracks that the answer puts in one stream, however the page plays them.
  const shared = signalled.video.filter((id) => signalled.audio.includes(id));
  assert.deepEqual(shared, [], "the answer gives audio and video the same msid");
  assert.ok(extensions.some((uri) => uri.endsWith("/playout-delay")), `no playout-delay in ${extensions}`);
});
