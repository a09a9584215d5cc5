// An account's whole life, from the page.

import assert from "node:assert/strict";
import { test } from "node:test";

import { until } from "../support/wait.js";
import { Player } from "./support/player.js";
import { reconnects, streamId } from "./support/tab.js";
import { arriving, playing } from "./support/visit.js";

const FIRST = "the first password";
const SECOND = "the second password";
const THIRD = "the third password";

const characters = (player) => player.page.locator("#characters strong").allTextContents();

test("a guest registers without leaving the game, and finds the character from another browser", async (t) => {
  const { realm, browser, player } = await playing(t, { classId: "mage" });
  const character = await player.name();
  await realm.resultOf(["admin", "grant", character, "--gold", "100"]);
  await player.sees("#gold", "120");
  const { id } = await realm.sessionOf(character);
  const guestStream = await streamId(player);

  await player.press("Keep this character");
  await player.page.getByRole("dialog").getByText(/deleted after 30 days away: on \w+ \d+, \d{4}/).waitFor();
  await player.answers({ Username: "wanda", Password: FIRST }, "Register");
  await player.savesTheCode();

  // The guest's stream ends with the guest's token.
  await reconnects(player, guestStream);
  assert.equal((await realm.sessionOf(character)).id, id);
  const elsewhere = await Player.arrive(browser, realm.url);
  await elsewhere.press("Sign in");
  await elsewhere.answers({ Username: "wanda", Password: FIRST }, "Sign in");
  await elsewhere.press("Play");
  await elsewhere.entersTheWorld();
  await elsewhere.sees("#gold", "120");
  assert.equal(await elsewhere.name(), character);

  // The first page has the account's token now, and does not fall back to a new guest.
  await player.press("Play here");
  await elsewhere.reads("Another tab took over");
  assert.deepEqual([...player.errors, ...elsewhere.errors], []);
});

test("characters are made and deleted, the password is changed and recovered, and the account is deleted", async (t) => {
  const { player } = await arriving(t, { flags: ["--no-render"] });
  const isRefused = (words) => player.page.getByRole("dialog").getByRole("alert").getByText(words).waitFor();
  await player.press("Register");
  await player.answers({ Username: "wanda", Password: FIRST }, "Register");
  const firstCode = await player.savesTheCode();

  await player.press("Create a character");
  await player.answers({ Name: "Wanda" }, "Create");
  await player.press("New character");
  await player.answers({ Name: "Tom!" }, "Create");
  await isRefused("A name cannot hold “!”.");
  await player.answers({ Name: "Old Tom" }, "Create");
  await player.sees("#characters", "Old Tom");
  await player.press("Delete character");
  await player.answers({}, "Delete for good");
  await until("one character", async () => (await characters(player)).length === 1);
  assert.deepEqual(await characters(player), ["Wanda"]);

  await player.press("Change password");
  await player.answers({ "Current password": FIRST, "New password": SECOND }, "Change password");
  const secondCode = await player.savesTheCode();
  await player.sees("#title", "Your password is changed.");
  await player.press("New recovery code");
  await player.answers({ Password: SECOND }, "Make a new code");
  const code = await player.savesTheCode();
  assert.equal(new Set([firstCode, secondCode, code]).size, 3);
  await player.press("Sign out");
  await player.press("Sign in");
  await player.answers({ Username: "wanda", Password: FIRST }, "Sign in");
  await isRefused("wrong");
  await player.page.keyboard.press("Escape");

  await player.press("Lost password");
  await player.answers({ Username: "wanda", "Recovery code": code, "New password": THIRD }, "Set the password");
  assert.notEqual(await player.savesTheCode(), code);
  await player.sees("#characters", "Wanda");

  await player.press("Delete account");
  await player.answers({ Password: THIRD }, "Delete for good");
  await player.press("Sign in");
  await player.answers({ Username: "wanda", Password: THIRD }, "Sign in");
  await isRefused("wrong");
  assert.deepEqual(player.errors, []);
});
