// An account's whole life, from the page.

import assert from "node:assert/strict";
import { test } from "node:test";

import { until } from "../support/wait.js";
import { startAtTitle, startInGame } from "./support/fixtures.js";
import { Player } from "./support/player.js";
import { streamId, waitForReconnect } from "./support/tab.js";

const FIRST = "the first password";
const SECOND = "the second password";
const THIRD = "the third password";

const characters = (player) => player.page.locator("#characters strong").allTextContents();

test("a guest registers without leaving the game, and finds the character from another browser", async (t) => {
  const { realm, browser, player } = await startInGame(t, { classId: "mage" });
  const character = await player.name();
  await realm.resultOf(["admin", "grant", character, "--gold", "100"]);
  await player.waitForText("#gold", "120");
  const { id } = await realm.sessionOf(character);
  const guestStream = await streamId(player);

  await player.press("Keep this character");
  await player.page.getByRole("dialog").getByText(/deleted after 30 days away: on \w+ \d+, \d{4}/).waitFor();
  await player.submitDialog({ Username: "wanda", Password: FIRST }, "Register");
  await player.saveRecoveryCode();

  // The guest's stream ends with the guest's token.
  await waitForReconnect(player, guestStream);
  assert.equal((await realm.sessionOf(character)).id, id);
  const elsewhere = await Player.open(browser, realm.url);
  await elsewhere.press("Sign in");
  await elsewhere.submitDialog({ Username: "wanda", Password: FIRST }, "Sign in");
  await elsewhere.press("Play");
  await elsewhere.waitUntilPlaying();
  await elsewhere.waitForText("#gold", "120");
  assert.equal(await elsewhere.name(), character);

  // The first page has the account's token now, and does not fall back to a new guest.
  await player.press("Play here");
  await elsewhere.waitForStatus("Another tab took over");
  assert.deepEqual([...player.errors, ...elsewhere.errors], []);
});

test("characters are made and deleted, the password is changed and recovered, and the account is deleted", async (t) => {
  const { player } = await startAtTitle(t, { flags: ["--no-render"] });
  const isRefused = (text) => player.page.getByRole("dialog").getByRole("alert").getByText(text).waitFor();
  await player.press("Register");
  await player.submitDialog({ Username: "wanda", Password: FIRST }, "Register");
  const firstCode = await player.saveRecoveryCode();

  await player.press("Create a character");
  await player.submitDialog({ Name: "Wanda" }, "Create");
  await player.press("New character");
  await player.submitDialog({ Name: "Tom!" }, "Create");
  await isRefused("A name cannot hold “!”.");
  await player.submitDialog({ Name: "Old Tom" }, "Create");
  await player.waitForText("#characters", "Old Tom");
  await player.press("Delete character");
  await player.submitDialog({}, "Delete for good");
  await until("one character", async () => (await characters(player)).length === 1);
  assert.deepEqual(await characters(player), ["Wanda"]);

  await player.press("Change password");
  await player.submitDialog({ "Current password": FIRST, "New password": SECOND }, "Change password");
  const secondCode = await player.saveRecoveryCode();
  await player.waitForText("#title", "Your password is changed.");
  await player.press("New recovery code");
  await player.submitDialog({ Password: SECOND }, "Make a new code");
  const code = await player.saveRecoveryCode();
  assert.equal(new Set([firstCode, secondCode, code]).size, 3);
  await player.press("Sign out");
  await player.press("Sign in");
  await player.submitDialog({ Username: "wanda", Password: FIRST }, "Sign in");
  await isRefused("wrong");
  await player.page.keyboard.press("Escape");

  await player.press("Lost password");
  await player.submitDialog({ Username: "wanda", "Recovery code": code, "New password": THIRD }, "Set the password");
  assert.notEqual(await player.saveRecoveryCode(), code);
  await player.waitForText("#characters", "Wanda");

  await player.press("Delete account");
  await player.submitDialog({ Password: THIRD }, "Delete for good");
  await player.press("Sign in");
  await player.submitDialog({ Username: "wanda", Password: THIRD }, "Sign in");
  await isRefused("wrong");
  assert.deepEqual(player.errors, []);
});
