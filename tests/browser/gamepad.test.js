// Playing with nothing but a gamepad, from the title screen on.

import assert from "node:assert/strict";
import { after, before, describe, test } from "node:test";

import { Realm } from "../support/realm.js";
import { until } from "../support/wait.js";
import { clearSent, injectMessage, isAtRest, sentMessages, tapChannel, waitForControls } from "./support/channel.js";
import { launchChromium } from "./support/chromium.js";
import { Gamepad, simulateGamepad } from "./support/gamepad.js";
import { Player } from "./support/player.js";
import { teleport, waitForMovement, waitUntilStill } from "./support/walk.js";

const CHARACTER = "wren";
/** In content/zones/vale.toml: within sight of the slimes. */
const GATE = [128, 160];

// These tests share one session, and run in order.
describe("a gamepad", () => {
  let realm, browser, player, page, pad, character;
  const button = (name, within = page) => within.getByRole("button", { name, exact: true });

  before(async () => {
    realm = await Realm.start();
    browser = await launchChromium();
    player = await Player.open(browser, realm.url, { initScripts: [tapChannel, simulateGamepad] });
    ({ page } = player);
    await page.getByRole("radio", { name: "Mage" }).waitFor();
    pad = new Gamepad(page);
    await pad.plug();
  });

  after(async () => {
    await browser?.close();
    await realm?.stop();
  });

  /** Types into a field of the dialog that is open. */
  async function fillIn(label, text) {
    await pad.choose(page.getByRole("dialog").getByLabel(label, { exact: true }));
    await pad.type(text);
    await pad.press("B");
  }

  test("registers, makes a character and enters the world", async () => {
    const dialog = page.getByRole("dialog");
    await pad.choose(button("Sign in"));
    await dialog.waitFor();
    await pad.press("B");
    await pad.choose(button("Register"));
    await fillIn("Username", "wer");
    await fillIn("Password", "12wq12we");
    await pad.choose(button("Register", dialog));

    await pad.reach(button("I have saved it"));
    await pad.press("B");
    assert.ok(await dialog.isVisible(), "B put the recovery code away unread");
    await pad.press("A");
    await pad.choose(button("Create a character"));
    await fillIn("Name", CHARACTER);
    await pad.choose(dialog.getByRole("radio", { name: "Mage" }));
    await pad.choose(button("Create", dialog));
    await pad.choose(button("Play"));

    await player.waitUntilPlaying();
    character = await player.name();
    assert.equal(character.toLowerCase(), CHARACTER);
    await player.waitForText("#action-bar", "RT");
    await button("Firestorm").waitFor();
  });

  test("talks and takes a quest, and the B that closes the panel is no skill", async () => {
    await player.waitForText("#talk", "Talk to Elder Rowan");
    await pad.press("A");
    await pad.choose(button("Accept A Warm Welcome"));
    await player.waitForText("#tracker", "A Warm Welcome");

    await pad.press("B");

    assert.ok(await page.locator("#npc").isHidden());
    assert.deepEqual(await sentMessages(player, "skill"), []);
  });

  test("works a switch, a list and a slider in the settings", async () => {
    await pad.press("menu");
    await pad.reach(button("Settings"));
    await player.waitForText("#pad-prompts", "ASettings");
    await pad.press("A");

    await pad.choose(page.getByRole("radio", { name: "Low" }));
    await pad.choose(page.getByRole("checkbox", { name: "Motion blur" }));
    await pad.reach(page.getByRole("combobox", { name: "Bandwidth limit" }));
    await pad.press("right", "right");
    await pad.reach(page.getByRole("slider", { name: "Volume" }));
    await pad.press("left", "left", "B", "B");

    const { quality, motion_blur, max_kbps } = (await sentMessages(player, "settings")).at(-1);
    assert.deepEqual({ quality, motion_blur, max_kbps }, { quality: "low", motion_blur: true, max_kbps: 4000 });
    assert.equal(await page.evaluate(() => document.querySelector("audio").volume), 0.6);
  });

  test("reaches every control of every panel", async () => {
    for (const name of ["Character", "Bag", "Quests", "Company", "Settings", "Controls", "Help"]) {
      await pad.press("menu");
      await pad.choose(button(name));

      const controls = await page.locator(".panel:focus-within :is(button:not(.close), input, select):visible").all();
      assert.ok(controls.length > 0, name);
      // The long list of keys is all of a kind.
      for (const control of controls.slice(0, 12)) await pad.reach(control);
      await pad.press("menu");
    }
  });

  test("counts out what to discard, and chats", async () => {
    await pad.press("right");
    await pad.choose(button("Healing Potion × 3"));
    await pad.choose(button("Discard"));
    await pad.reach(page.getByLabel("How many"));
    await pad.press("RB");
    await pad.choose(button("Discard", page.getByRole("dialog")));
    await button("Healing Potion", page.locator("#bag")).waitFor();

    await pad.press("B", "down", "A");
    await pad.type("hii");
    await pad.press("X", "Y", "RB");
    await pad.type("U");
    await pad.press("menu");

    await player.waitForChat(`Nearby ${character}: hi U`);
  });

  test("walks as far as the stick leans, looks around, and ignores a stick's slack", async () => {
    await clearSent(player);
    await pad.tilt({ left: [0.1, -0.1], right: [0.15, 0] });
    assert.deepEqual(await sentMessages(player, "controls"), []);

    const { east } = await waitForMovement(realm, character, () => pad.tilt({ left: [0.6, 0] }));
    assert.ok(east > 0);
    assert.deepEqual((await waitForControls(player, "a walk")).move, [0.5, 0]);

    await pad.tilt({ right: [0.7, 0.7] });
    await waitForControls(player, "a turn and a look down", ({ turn, pitch }) => turn < 0 && pitch > 0.1);
    await pad.tilt();
  });

  test("the right stick only zooms while it is pressed in, and pressing the left one jumps", async () => {
    const { pitch } = await waitForControls(player, "rest", isAtRest);
    await pad.hold("RS");
    await pad.tilt({ right: [0.7, 0.7] });

    const zoomed = await waitForControls(player, "a wider view", ({ zoom }) => zoom > 0.5);
    await pad.tilt();
    await pad.release("RS");
    await pad.press("LS");

    assert.deepEqual([zoomed.turn, zoomed.pitch], [0, pitch]);
    assert.deepEqual(await sentMessages(player, "jump"), [{ type: "jump" }]);
  });

  test("targets, kills and drinks", async () => {
    await teleport(realm, character, "vale", GATE);
    await pad.hold("RT");
    await until("a kill", async () => {
      if (await page.locator("#target").isHidden()) await pad.press("LB");
      return (await player.kills()) > 0;
    });
    await pad.release("RT");

    await pad.press("up");

    assert.ok((await sentMessages(player, "command")).at(-1).command.use);
  });

  test("steers in the maze, and answers its last screen", async () => {
    const game = { score: 10, lives: 1, level: 1, biscuits_left: 9, phase: "playing", best: [] };
    await injectMessage(player, { type: "arcade", arcade: game });
    await pad.hold("left");
    assert.deepEqual((await waitForControls(player, "the D-pad")).move, [-1, 0]);
    await pad.release("left");
    await pad.tilt({ left: [0.4, -0.6] });
    await waitForControls(player, "straight up", ({ move }) => move[0] === 0 && move[1] === 1);

    await injectMessage(player, { type: "arcade", arcade: { ...game, lives: 0, phase: "over" } });
    await pad.tilt();
    await pad.press("A");

    assert.deepEqual((await sentMessages(player, "command")).at(-1).command, { arcade: "again" });
    await injectMessage(player, { type: "arcade", arcade: null });
  });

  for (const [event, happen, undo] of [
    ["the window loses the focus", () => dispatch("blur"), () => dispatch("focus")],
    ["it is unplugged", () => pad.plug(false), () => pad.plug()],
  ]) {
    test(`the character stops when ${event}`, async () => {
      await teleport(realm, character, "vale", [128, 170]);
      await pad.hold("RT");
      await waitForMovement(realm, character, () => pad.tilt({ left: [0, 0.5] }));

      await happen();

      assert.ok(isAtRest(await waitForControls(player, "anything")));
      await waitUntilStill(realm, character);
      assert.ok(isAtRest(await waitForControls(player, "anything")), "the stick took hold again");
      await undo();
      await pad.release("RT");
      await pad.tilt();
    });
  }

  test("answers the card that follows a kick", async () => {
    await realm.resultOf(["admin", "kick", character]);

    await pad.choose(button("Join again"));

    await player.waitUntilPlaying();
    assert.deepEqual(player.errors, []);
  });

  function dispatch(type) {
    return page.evaluate((name) => dispatchEvent(new Event(name)), type);
  }
});
