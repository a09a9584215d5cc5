// What a player can choose about their bandwidth.

import assert from "node:assert/strict";
import { test } from "node:test";

import { until } from "../support/wait.js";
import { startInGame } from "./support/fixtures.js";

const CAP_KBPS = 500;
const FRAMES_PER_SECOND = 30;

test("a bandwidth cap lowers the stream's bitrate and size, and the statistics name it", async (t) => {
  // The risk is high so that a busy machine still starts the view at its full size.
  const { realm, player } = await startInGame(t, { flags: ["--risk", "100%"], viewport: { width: 960, height: 540 } });
  const character = await player.name();
  const width = async () => (await player.inbound("video")).frameWidth;
  // By the frame, so that a machine which drops frames does not pass for a cap.
  const kbps = async () => {
    const { bitrate_kbps, fps } = await realm.sessionOf(character);
    return (bitrate_kbps / fps) * FRAMES_PER_SECOND;
  };
  const whileTurning = (what, check) => player.whileHolding("ArrowLeft", () => until(what, check));
  await until("a picture that fills the window", async () => (await width()) === 960);
  await whileTurning("more than the cap", async () => (await kbps()) > CAP_KBPS);
  const { ssrc } = await player.inbound("video");

  await player.page.getByRole("button", { name: "Settings" }).click();
  await player.page.getByLabel("Bandwidth limit").selectOption(String(CAP_KBPS));
  // The arrow keys would otherwise go to the list.
  await player.page.getByLabel("Bandwidth limit").blur();

  await whileTurning("a smaller picture within the cap", async () => {
    await player.waitForFrames(FRAMES_PER_SECOND);
    return (await width()) < 960 && (await kbps()) < CAP_KBPS;
  });
  assert.equal((await player.inbound("video")).ssrc, ssrc, "the page had to reconnect");

  await player.press("Statistics");
  await whileTurning("the cap to be named", () => player.page.locator("#node-stats").getByText("Your bandwidth limit").isVisible());
});

test("the choices are remembered, and the place and the connection are asked for with the same ones", async (t) => {
  const { player } = await startInGame(t);
  const { page } = player;
  const choicesAfterReload = async () => {
    const requests = Promise.all(["**/sessions", "**/connections"].map((url) => page.waitForRequest(url)));
    await page.reload();
    await player.waitUntilPlaying();
    const [reservation, connection] = (await requests).map((request) => request.postDataJSON().settings);
    assert.deepEqual(reservation, connection);
    return [reservation.max_kbps, reservation.holding, reservation.sharp_fight];
  };
  assert.deepEqual(await choicesAfterReload(), [null, true, false]);

  await page.getByRole("button", { name: "Settings" }).click();
  await page.getByLabel("Bandwidth limit").selectOption("2000");
  await page.getByRole("checkbox", { name: "Favour the fight" }).uncheck();
  await page.getByRole("checkbox", { name: "Sharpen the fight" }).check();

  assert.deepEqual(await choicesAfterReload(), [2000, false, true]);
  await player.waitForFrames();
  assert.deepEqual(player.errors, []);
});
