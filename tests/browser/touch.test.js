// Playing with fingers, on a phone held either way.

import assert from "node:assert/strict";
import { after, before, describe, test } from "node:test";

import { Realm } from "../support/realm.js";
import { until } from "../support/wait.js";
import { clearSent, isAtRest, sentMessages, tapChannel, waitForControls } from "./support/channel.js";
import { launchChromium } from "./support/chromium.js";
import { Player } from "./support/player.js";
import { selectTarget, spawnTarget } from "./support/target.js";
import { LANDSCAPE, PHONE, PORTRAIT, Touchscreen } from "./support/touchscreen.js";
import { gapBetween, waitUntilUnobscured } from "./support/visibility.js";
import { teleport, waitForMovement, waitUntilStill } from "./support/walk.js";

const START = [128, 170];
const BY_THE_GROCER = [125, 185];
const FINGER_PX = 44;
const NOTCHES = new Map([
  [PORTRAIT, { top: 47, right: 0, bottom: 34, left: 0 }],
  [LANDSCAPE, { top: 0, right: 47, bottom: 21, left: 47 }],
]);

// These tests share one session, and run in order.
describe("a phone", () => {
  let realm, browser, player, page, touchscreen, browserInput, character, mage;
  const button = (name) => page.getByRole("button", { name, exact: true });
  const tap = (name) => button(name).tap();
  const showsDetails = (text) => waitUntilUnobscured(page.getByRole("tooltip").getByText(text));

  before(async () => {
    realm = await Realm.start();
    browser = await launchChromium();
    mage = await spawnTarget(browser, realm);
    player = await Player.open(browser, realm.url, { viewport: PORTRAIT, device: PHONE, initScripts: [tapChannel] });
    ({ page } = player);
    touchscreen = await Touchscreen.on(page);
    browserInput = await page.context().newCDPSession(page);
  });

  after(async () => {
    await browser?.close();
    await realm?.stop();
  });

  test("taps choose a class, enter the world, read about a quest's reward and take it", async () => {
    await page.getByRole("radio", { name: "Ranger" }).tap();
    await tap("Play as guest");
    await tap("Talk to Elder Rowan");
    await tap("Leather Cap");
    await showsDetails("+5 Armor");
    await page.getByRole("tooltip").tap();
    await tap("Accept A Warm Welcome");

    await player.waitForText("#gains", "New quest: A Warm Welcome");
    await tap("Close");
    await player.waitForText("#tracker", "A Warm Welcome");
    character = await player.name();
    // Enough to fill the bag, so that a purchase is refused.
    await realm.resultOf(["admin", "grant", character, "--item", "wool_cloak:19"]);
  });

  for (const [way, size] of Object.entries({ upright: PORTRAIT, "on its side": LANDSCAPE })) {
    const at = (across, down) => ({ x: across * size.width, y: down * size.height });

    describe(way, () => {
      before(async () => {
        await page.setViewportSize(size);
        await browserInput.send("Emulation.setSafeAreaInsetsOverride", { insets: NOTCHES.get(size) });
        await teleport(realm, character, "vale", START);
      });

      test("every button is as large as a finger, clear of the notch, and under no other", async () => {
        const buttons = page.locator("#hud button:not(#upgrade *):visible");

        assert.ok((await buttons.count()) >= 11);
        assert.deepEqual(await touchTargetFaults(buttons, NOTCHES.get(size)), []);
      });

      test("so is every control of every panel, which a tap closes", async () => {
        for (const name of ["Character", "Bag", "Quests", "Company", "Statistics", "Settings", "Controls", "Help"]) {
          await tap("Menu");
          await tap(name);

          const controls = page.getByRole("region").and(page.locator(".panel")).locator("button, input, select");
          assert.deepEqual(await touchTargetFaults(controls.filter({ visible: true }), NOTCHES.get(size)), [], name);
          await tap("Close");
        }
      });

      test("a tap targets whoever is under it", async () => {
        await selectTarget(player, mage, (x, y) => page.touchscreen.tap(x, y));
      });

      test("a trade needs no Shift to offer a whole stack", async () => {
        await mage.sendChat(`/trade ${character}`);
        await tap("Accept");
        await page.getByRole("checkbox", { name: "Whole stacks" }).check();
        await tap("Offer Healing Potion");

        await mage.page.getByRole("button", { name: "Healing Potion × 3" }).waitFor();
        assert.deepEqual(await touchTargetFaults(page.locator("#trade :is(button, input)"), NOTCHES.get(size)), []);
      });

      test("in a trade the chat and the other's offer are in sight, and a tap tells of an item", async () => {
        await mage.press("Offer Healing Potion");
        await mage.sendChat(`one for three, ${way}?`);
        const offered = page.getByRole("region", { name: "Their offer" }).getByRole("button");

        await waitUntilUnobscured(page.locator("#chat .lines").getByText(`one for three, ${way}?`));
        await waitUntilUnobscured(offered);
        await offered.tap();
        await showsDetails("Restores");
      });

      test("the bag does not call the trade off", async () => {
        await tap("Menu");
        await tap("Bag");

        await waitUntilUnobscured(page.locator("#notices").getByText("Finish or cancel the trade first"));
        await tap("Cancel");
        await page.locator("#trade").waitFor({ state: "hidden" });
      });

      test("a refusal shows beside what was refused, whether the chat or a notice brings it", async () => {
        const field = page.getByLabel("Player to invite to the party");
        const answer = page.locator("#feedback");
        await tap("Menu");
        await tap("Company");
        await field.fill("Nobody");
        await tap("Invite");

        await waitUntilUnobscured(answer.getByText("Nobody"));
        assert.ok((await gapBetween(answer, field)) < FINGER_PX);
        await tap("Close");

        await teleport(realm, character, "vale", BY_THE_GROCER);
        await tap("Talk to Marigold the Grocer");
        await tap("Buy Leather Cap");

        await waitUntilUnobscured(answer.getByText("bag"));
        assert.ok((await gapBetween(answer, button("Buy Leather Cap"))) < 2 * FINGER_PX);
      });

      test("a tap tells of a ware", async () => {
        await tap("Iron Axe");

        await showsDetails("Might");
        await tap("Close");
        await teleport(realm, character, "vale", START);
      });

      test("the stick walks from wherever the thumb lands, until it lifts", async () => {
        await touchscreen.put(0, at(0.25, 0.9));
        await touchscreen.slide(0, 0, -24);
        await waitForControls(player, "half a walk", ({ move }) => move[1] > 0.3 && move[1] < 0.6);

        const { east, north } = await waitForMovement(realm, character, () => touchscreen.slide(0, 0, -60));
        await touchscreen.lift(0);

        assert.ok(north > Math.abs(east));
        await waitUntilStill(realm, character);
      });

      test("three fingers walk, turn and fight at once, and an interruption lets go of all", async () => {
        await clearSent(player);
        await touchscreen.put(0, at(0.2, 0.85));
        await touchscreen.slide(0, 0, 50);
        await touchscreen.put(1, page.locator(".skill").first());
        await touchscreen.put(2, at(0.55, 0.45));
        await touchscreen.slide(2, -40, 0);

        await waitForControls(player, "all three", ({ move, yaw, skills }) => move[1] === -1 && yaw > 0.3 && skills[0] === 0);
        await page.locator(".skill .sweep").first().waitFor();
        await touchscreen.slide(2, 40, 0);
        await waitForControls(player, "north again", ({ yaw }) => Math.abs(yaw) < 0.01);
        await touchscreen.interrupt();
        await waitForControls(player, "rest", isAtRest);
        assert.deepEqual(await sentMessages(player, "skill"), [{ type: "skill", slot: 0 }]);
      });

      test("a button takes one tap from a second finger", async () => {
        await clearSent(player);
        await touchscreen.put(0, at(0.2, 0.85));
        for (const selector of ["#next-target", "#jump", ".skill >> nth=2"]) {
          await touchscreen.put(1, page.locator(selector));
          await touchscreen.lift(1);
        }
        await touchscreen.lift(0);

        await until("the tap on the picture", async () => (await sentMessages(player, "click")).length > 0);
        assert.equal((await sentMessages(player, "click")).length, 1);
        assert.equal((await sentMessages(player, "next_target")).length, 1);
        assert.equal((await sentMessages(player, "jump")).length, 1);
        assert.deepEqual(await sentMessages(player, "skill"), [{ type: "skill", slot: 2 }]);
      });

      test("a drag down looks down, and a drag back undoes it", async () => {
        await touchscreen.put(0, at(0.55, 0.45));
        await touchscreen.slide(0, 0, 40);
        await waitForControls(player, "a look down", ({ pitch }) => pitch > 0.2);
        await touchscreen.slide(0, 0, -40);
        await waitForControls(player, "a level view", ({ pitch }) => Math.abs(pitch) < 0.01);
        await touchscreen.lift(0);
      });

      test("a pinch zooms the camera and not the page, even from the stick's corner", async () => {
        const { zoom, yaw } = await waitForControls(player, "anything");
        await clearSent(player);
        const { x, y } = at(0.3, 0.5);
        await touchscreen.put(0, { x, y });
        await touchscreen.put(1, { x: x + 120, y });
        await touchscreen.slide(0, 12, 0);
        await touchscreen.slide(1, -12, 0);
        await touchscreen.lift(0, 1);

        await waitForControls(player, "a wider view", (now) => now.zoom > zoom + 0.1);
        assert.ok((await sentMessages(player, "controls")).every((each) => isAtRest(each) && each.yaw === yaw));
        assert.equal(await page.evaluate(() => visualViewport.scale), 1);
      });
    });
  }

  test("the phone's keyboard types into the chat, and the layout stays", async () => {
    await tap("Open chat");
    await page.keyboard.type("was here");
    await page.keyboard.press("Enter");

    await player.waitForChat(`Nearby ${character}: was here`);
    assert.ok(await page.locator("#stick").isVisible());
    assert.deepEqual(player.errors, []);
  });
});

/** What is wrong with any of these controls, once it is scrolled to. */
async function touchTargetFaults(controls, notch) {
  // One that has only just appeared takes no taps.
  await controls.page().locator(".just-moved").first().waitFor({ state: "detached" });
  return controls.evaluateAll(
    (all, [{ top, right, bottom, left }, least]) =>
      all.flatMap((control) => {
        const area = control.closest("label") ?? control;
        area.scrollIntoView({ block: "center" });
        const box = area.getBoundingClientRect();
        const faults = {
          small: Math.min(box.width, box.height) < least - 0.5,
          outside: box.top < top || box.left < left || box.right > innerWidth - right || box.bottom > innerHeight - bottom,
          covered: !area.contains(document.elementFromPoint(box.x + box.width / 2, box.y + box.height / 2)),
        };
        const name = area.ariaLabel ?? area.textContent;
        return Object.keys(faults).flatMap((fault) => (faults[fault] ? [`${name} is ${fault}`] : []));
      }),
    [notch, FINGER_PX],
  );
}
