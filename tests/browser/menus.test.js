// The menus for those who have no mouse or cannot see them, and the page as an app.

import assert from "node:assert/strict";
import { after, before, describe, test } from "node:test";

import { Realm } from "../support/realm.js";
import { until } from "../support/wait.js";
import { injectMessage, sentMessages, tapChannel } from "./support/channel.js";
import { launchChromium } from "./support/chromium.js";
import { Player } from "./support/player.js";
import { waitUntilUnobscured } from "./support/visibility.js";

const NEEDS_A_NAME = /^(button|checkbox|combobox|dialog|image|link|meter|radio|slider|spinbutton|table|textbox)$/;
/** More than the page has controls. */
const MAX_TABS = 40;

// These tests share one session, and run in order.
describe("the menus", () => {
  let realm, browser, player, page, keyboard, inspector;
  const button = (name) => page.getByRole("button", { name, exact: true });
  const hasFocus = (part) => part.evaluate((element) => element.contains(document.activeElement));

  before(async () => {
    realm = await Realm.start();
    browser = await launchChromium();
    player = await Player.open(browser, realm.url, { initScripts: [tapChannel] });
    ({ page } = player);
    ({ keyboard } = page);
    inspector = await page.context().newCDPSession(page);
  });

  after(async () => {
    await browser?.close();
    await realm?.stop();
  });

  async function moveTo(control, key) {
    await control.waitFor();
    for (let presses = 0; !(await hasFocus(control)); presses++) {
      assert.ok(presses < MAX_TABS, `${key} does not lead to ${control}`);
      await keyboard.press(key);
    }
  }

  /** The roles of whatever a screen reader could not name. */
  async function unnamedControls() {
    const { nodes } = await inspector.send("Accessibility.getFullAXTree");
    const controls = nodes.filter(({ ignored, role }) => !ignored && NEEDS_A_NAME.test(role.value));
    assert.ok(controls.length > 0);
    return controls.filter(({ name }) => !/\p{Letter}|\d/u.test(name?.value ?? "")).map(({ role }) => role.value);
  }

  test("the page can be installed, with icons of the sizes that it promises", async () => {
    const { errors, data } = await inspector.send("Page.getAppManifest");
    const { icons, display, start_url } = JSON.parse(data);
    const apple = { src: await page.locator("[rel=apple-touch-icon]").getAttribute("href"), sizes: "180x180" };

    assert.deepEqual([errors, display, new URL(start_url, page.url()).pathname], [[], "fullscreen", "/"]);
    assert.ok(["192x192", "512x512"].every((size) => icons.some(({ sizes }) => sizes === size)));
    for (const { src, sizes } of [...icons.filter(({ type }) => type === "image/png"), apple]) {
      const found = await page.evaluate(async (url) => {
        const file = await (await fetch(url)).blob();
        const { width, height } = await createImageBitmap(file);
        return [file.type, `${width}x${height}`];
      }, src);
      assert.deepEqual(found, ["image/png", sizes]);
    }
  });

  test("the title screen and its dialogs work by keyboard, and all in them has a name", async () => {
    await until("the focus to be on Play", () => hasFocus(button("Play as guest")));
    assert.deepEqual(await unnamedControls(), []);
    await keyboard.press("ArrowDown");
    await moveTo(button("Lost password"), "ArrowRight");
    await keyboard.press("Enter");
    assert.ok(await hasFocus(page.getByRole("dialog", { name: "Lost password" })));
    assert.deepEqual(await unnamedControls(), []);
    await keyboard.press("Escape");
    await until("the focus to be on Play", () => hasFocus(button("Play as guest")));

    await keyboard.press("Shift+Tab");
    await moveTo(page.getByRole("radio", { name: "Ranger" }), "ArrowRight");
    await keyboard.press("Enter");

    await button("Frost Arrow").waitFor();
    await player.waitUntilPlaying();
  });

  test("each panel takes the focus from its button, names all in it, and gives the focus back", async () => {
    await keyboard.press("Escape");
    for (const name of ["Help", "Controls", "Settings", "Statistics", "Company", "Quests", "Bag", "Character", "Map"]) {
      const panel = page.locator(`#${await button(name).getAttribute("aria-controls")}`);
      await moveTo(button(name), "Shift+Tab");

      await keyboard.press("Enter");
      assert.ok(await hasFocus(panel), name);
      assert.deepEqual(await unnamedControls(), [], name);
      await moveTo(panel.getByRole("button", { name: "Close" }), "Tab");
      await keyboard.press("Space");

      assert.ok(await panel.isHidden());
      assert.ok(await hasFocus(button(name)), name);
    }
  });

  test("Escape gives Tab back to the fight, and a foe differs from a friend in words and shape", async () => {
    const shape = () => page.locator("#target .mark path").getAttribute("d");
    await injectMessage(player, { type: "target", target: { name: "Ann", health: 1, hostile: false, is_player: true } });
    await player.waitForText("#target", "Friend");
    const friendShape = await shape();

    await keyboard.press("Escape");
    await keyboard.press("Tab");

    await player.waitForText("#target", "Foe");
    assert.notEqual(await shape(), friendShape);
  });

  test("the maze's last screen lists the best, as text, and takes the keys", async () => {
    const best = [
      { name: "<b>Ann</b>", score: 9000, level: 3 },
      { name: await player.name(), score: 1200, level: 2 },
    ];
    const arcade = { score: 1200, lives: 0, level: 2, biscuits_left: 9, phase: "over", best };
    await injectMessage(player, { type: "arcade", arcade });

    await player.waitForText("#arcade-over", "<b>Ann</b>");
    await player.waitForText("#arcade-over [aria-current=true]", "1,200");
    assert.deepEqual(await unnamedControls(), []);
    await keyboard.press("ArrowDown");
    await keyboard.press("ArrowRight");
    await keyboard.press("Enter");

    assert.deepEqual((await sentMessages(player, "command")).at(-1).command, { arcade: "leave" });
    await injectMessage(player, { type: "arcade", arcade: null });
  });

  test("the maze has its own help and shows notices, and leaving it shows the score in the table", async () => {
    const best = [{ name: "Ann", score: 9000, level: 3 }, { name: "Bob", score: 50, level: 1 }];
    await injectMessage(player, { type: "arcade", arcade: { score: 120, lives: 2, level: 1, biscuits_left: 9, phase: "playing", best } });

    await keyboard.press("KeyH");
    await player.waitForText("#help", "Steer");
    assert.doesNotMatch(await page.locator("#help").innerText(), /skills|safety/);
    await injectMessage(player, { type: "notice", text: "This is a new game" });
    await waitUntilUnobscured(page.locator("#notices").getByText("This is a new game"));

    await injectMessage(player, { type: "arcade", arcade: null });
    await player.waitForText("#arcade-left", "You scored 120, and reached level 1. You are number 2 in the table.");
    assert.deepEqual(await page.locator("#arcade-left tbody bdi").allTextContents(), ["Ann", await player.name(), "Bob"]);
    await player.waitForText("#help", "Use skills");
    await keyboard.press("Escape");
  });

  test("a button fills the screen, and gives it back", async () => {
    for (const fills of [true, false]) {
      await player.press("Full screen");

      await page.getByRole("button", { name: "Full screen", pressed: fills }).waitFor();
      assert.equal(await page.evaluate(() => document.fullscreenElement !== null), fills);
    }
    assert.deepEqual(player.errors, []);
  });
});
