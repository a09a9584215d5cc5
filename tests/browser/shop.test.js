// Dealing with a vendor, and lists that stay still under a press.

import assert from "node:assert/strict";
import { after, before, describe, test } from "node:test";

import { Pack } from "../support/pack.js";
import { Realm } from "../support/realm.js";
import { until } from "../support/wait.js";
import { clearSent, sentMessages, tapChannel } from "./support/channel.js";
import { launchChromium } from "./support/chromium.js";
import { Gamepad, simulateGamepad } from "./support/gamepad.js";
import { Player } from "./support/player.js";
import { teleport } from "./support/walk.js";

/** In content/zones/vale.toml. */
const BY_THE_GROCER = [125, 185];

/**
 * Runs in the page. Its longer timeouts wait while `window.isPaused`, so that two presses are as close
 * as a double click's however slow the machine is.
 */
function pausableTimeouts() {
  const LONG_MS = 300;
  const { setTimeout: start, clearTimeout: clear } = window;
  const live = new Set();
  window.setTimeout = (act, ms) => {
    const due = () => {
      if (window.isPaused && ms >= LONG_MS) start(due, 20);
      else if (live.delete(id)) act();
    };
    const id = start(due, ms);
    live.add(id);
    return id;
  };
  window.clearTimeout = (id) => {
    live.delete(id);
    clear(id);
  };
}

// These tests share one session, and run in order.
describe("at the grocer's", () => {
  let realm, browser, player, page, pad, character;
  const button = (name) => page.getByRole("button", { name, exact: true });
  const grant = (...items) => realm.resultOf(["admin", "grant", character, ...items.flatMap((item) => ["--item", item])]);
  const gold = async () => Number(await page.locator("#gold").textContent());
  const commands = async () => (await sentMessages(player, "command")).map(({ command }) => command);

  async function withTimersPaused(task) {
    await page.evaluate(() => (window.isPaused = true));
    try {
      await task();
    } finally {
      await page.evaluate(() => (window.isPaused = false));
    }
  }

  /** Where a control is, once it can be pressed. */
  async function middleOf(control) {
    await page.locator(".just-moved").first().waitFor({ state: "detached" });
    await control.scrollIntoViewIfNeeded();
    const { x, y, width, height } = await control.boundingBox();
    return [x + width / 2, y + height / 2];
  }

  before(async () => {
    const pack = new Pack();
    pack.edit("quests.toml", /giver = "grocer"\nafter = \["welcome"\]/, 'giver = "grocer"');
    realm = await Realm.start({ flags: ["--content", pack.folder] });
    browser = await launchChromium();
    const initScripts = [tapChannel, simulateGamepad, pausableTimeouts];
    player = await Player.open(browser, realm.url, { device: { hasTouch: true }, initScripts });
    ({ page } = player);
    pad = new Gamepad(page);
    await player.join();
    character = await player.name();
    await teleport(realm, character, "vale", BY_THE_GROCER);
    await player.waitForText("#talk", "Talk to Marigold the Grocer");
    await player.openPanel("npc");
  });

  after(async () => {
    await browser?.close();
    await realm?.stop();
  });

  test("a quest's offer counts the items that are already held", async () => {
    await grant("jelly:2");

    await player.waitForText("#npc .objectives", "2/3");
  });

  /** Each takes up its device, and returns a way to press again and again without aiming anew. */
  const DEVICES = {
    "a mouse": async (control) => {
      await page.mouse.click(...(await middleOf(page.locator("#npc h2"))));
      const position = await middleOf(control);
      return () => page.mouse.click(...position);
    },
    "a finger": async (control) => {
      await page.locator("#npc h2").tap();
      const position = await middleOf(control);
      return () => page.touchscreen.tap(...position);
    },
    "a gamepad": async (control) => {
      await pad.plug();
      await pad.press("down");
      await pad.reach(control);
      return () => pad.press("A");
    },
  };

  for (const [name, aimAt] of Object.entries(DEVICES)) {
    test(`a double press of ${name} on the last of an item sells that alone, and the feed names it`, async () => {
      await grant("boar_hide", "wolf_pelt");
      const next = button("Sell Wolf Pelt");
      await next.waitFor();
      const press = await aimAt(button("Sell Boar Hide"));
      const position = await next.boundingBox();
      const goldBefore = await gold();
      await clearSent(player);

      await withTimersPaused(async () => {
        await press();
        await until("the payment", async () => (await gold()) > goldBefore);
        await press();

        assert.deepEqual(await commands(), [{ sell: { villager: "grocer", lot: { item: "boar_hide", count: 1 } } }]);
        assert.deepEqual(await next.boundingBox(), position);
      });

      await player.waitForText("#gains", "Sold Boar Hide");
      await button("Sell Boar Hide").waitFor({ state: "detached" });
      await pad.plug(false);
      await next.click();
      await next.waitFor({ state: "detached" });
    });
  }

  test("a row that the game itself has just moved under the pointer takes no click", async () => {
    await grant("wolf_pelt");
    const position = await middleOf(button("Sell Wolf Pelt"));
    await clearSent(player);

    await withTimersPaused(async () => {
      await grant("boar_hide");
      await button("Sell Boar Hide").waitFor();
      await page.mouse.click(...position);
    });

    assert.deepEqual(await commands(), []);
  });

  test("a quantity is taken as typed, or refused", async () => {
    const quantity = page.getByLabel("How many Healing Potion to sell");
    await clearSent(player);
    for (const typed of ["1.5", "1e0", "0", "4", "-1"]) {
      await quantity.fill(typed);
      await player.press("Sell Healing Potion");
      assert.notEqual(await quantity.evaluate((field) => field.validationMessage), "", typed);
      assert.equal(await quantity.inputValue(), typed);
    }
    assert.deepEqual(await commands(), []);

    await quantity.fill("3");
    await player.press("Sell Healing Potion");

    await player.waitForText("#gains", "Sold Healing Potion × 3");
  });

  test("Q says so when there is no potion", async () => {
    await page.keyboard.press("KeyQ");

    await player.waitForText("#notices", "You have no potion to drink");
  });

  test("what was sold can be bought back for what it fetched, even after a reload", async () => {
    await page.reload();
    await player.waitUntilPlaying();
    await player.waitForText("#talk", "Talk to Marigold the Grocer");
    await player.openPanel("npc");
    const goldBefore = await gold();

    await page.getByLabel("How many Healing Potion to buy back").fill("3");
    await player.press("Buy back Healing Potion");

    await player.waitForText("#gains", "Bought back Healing Potion × 3");
    assert.equal(await gold(), goldBefore - 6);
    await button("Buy back Healing Potion").waitFor({ state: "detached" });
  });

  test("the feed names what is bought and what is lost", async () => {
    await player.press("Buy Healing Potion");
    await player.waitForText("#gains", "Bought Healing Potion");

    await player.press("Boar Hide", await player.openPanel("bag"));
    await player.press("Discard");
    await player.submitDialog({}, "Discard");

    await player.waitForText("#gains", "Discarded Boar Hide");
    assert.deepEqual(player.errors, []);
  });
});
