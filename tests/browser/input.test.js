// The keyboard and the mouse: the faults that streamed games are known for, aiming, and rebinding.

import assert from "node:assert/strict";
import { after, before, beforeEach, describe, test } from "node:test";

import { Realm } from "../support/realm.js";
import { clearSent, dropMessages, injectMessage, isAtRest, sentMessages, tapChannel, waitForControls } from "./support/channel.js";
import { launchChromium } from "./support/chromium.js";
import { Player } from "./support/player.js";
import { selectTarget, spawnTarget } from "./support/target.js";
import { teleport, waitForMovement, waitUntilStill } from "./support/walk.js";

const START = [128, 170];
const WINDOW = { width: 640, height: 360 };
/** As in web/input/. */
const RADIANS_PER_PX = 0.006;
const PITCH_RADIANS_PER_PX = 0.004;
const POINTER_INTERVAL_MS = 16;
const ALT_GR = 1 | 2;

/** Runs in the page. The browser tells of whatever layout `window.layout` holds. */
function reportLayout() {
  navigator.keyboard.getLayoutMap = async () => new Map(window.layout);
}

// These tests share one session, and run in order.
describe("a keyboard and a mouse", () => {
  let realm, browser, player, page, keyboard, mouse, browserInput, character;
  const latest = () => waitForControls(player, "anything");

  before(async () => {
    realm = await Realm.start();
    browser = await launchChromium();
    player = await Player.open(browser, realm.url, { viewport: WINDOW, initScripts: [tapChannel, reportLayout] });
    ({ page } = player);
    ({ keyboard, mouse } = page);
    browserInput = await page.context().newCDPSession(page);
    await player.join("ranger");
    character = await player.name();
    await keyboard.press("Escape");
  });

  beforeEach(() => teleport(realm, character, "vale", START));

  after(async () => {
    await browser?.close();
    await realm?.stop();
  });

  /** A key of any layout. Playwright's own keyboard is American. */
  function sendKey(type, code, key, more) {
    return browserInput.send("Input.dispatchKeyEvent", { type, code, key, ...more });
  }

  async function dragDown(pixels) {
    await mouse.move(200, 100);
    await mouse.down();
    await mouse.move(200, 100 + pixels);
    await mouse.up();
  }

  test("whatever would take a key-up away lets go of the keys at that very moment", async () => {
    for (const [target, type] of [["window", "blur"], ["document", "visibilitychange"], ["window", "contextmenu"]]) {
      await player.whileHolding("KeyD", async () => {
        const [held, then] = await page.evaluate(
          ([where, name]) => {
            const controls = () => window.sent.findLast((message) => message.type === "controls");
            const earlier = controls();
            window[where].dispatchEvent(new Event(name));
            return [earlier, controls()];
          },
          [target, type],
        );
        assert.deepEqual([held.move, then.move], [[1, 0], [0, 0]], type);
      });
    }
  });

  test("a key-up that is lost on the way leaves nobody walking", async () => {
    await waitForMovement(realm, character, () => keyboard.down("KeyW"));

    await dropMessages(player, ["controls"]);
    await keyboard.up("KeyW");

    await waitUntilStill(realm, character);
    await dropMessages(player, []);
    // Nothing in the way stopped them.
    await waitForMovement(realm, character, () => keyboard.down("KeyW"));
    await keyboard.up("KeyW");
  });

  test("on AZERTY the key where W lies walks, the digits need no Shift, and hints show what is printed", async () => {
    await clearSent(player);
    const { north } = await waitForMovement(realm, character, () => sendKey("keyDown", "KeyW", "z"));
    await sendKey("keyUp", "KeyW", "z");
    for (const type of ["keyDown", "keyUp"]) await sendKey(type, "Digit1", "&");
    await sendKey("keyDown", "KeyZ", "w");

    assert.ok(north > 0);
    assert.ok(isAtRest(await latest()), "the key that types W walks");
    assert.deepEqual(await sentMessages(player, "skill"), [{ type: "skill", slot: 0 }]);
    await page.evaluate(() => {
      window.layout = [["KeyA", "q"], ["KeyQ", "a"], ["Digit1", "&"]];
      dispatchEvent(new Event("focus"));
    });
    await player.waitForText("#potion", "A");
    assert.equal(await page.locator("#help dt").first().textContent(), "ZQSD");
    await player.waitForText("#action-bar", "1");
  });

  test("AltGr types into the chat, and does nothing in the game", async () => {
    await clearSent(player);
    await sendKey("keyDown", "KeyQ", "@", { modifiers: ALT_GR });
    await keyboard.press("Enter");

    for (const [code, text] of [["KeyQ", "@"], ["KeyE", "€"], ["Digit2", "²"]]) {
      await sendKey("rawKeyDown", code, text, { modifiers: ALT_GR });
      await sendKey("char", code, text, { text });
    }
    await keyboard.press("Enter");

    await player.waitForChat(`Nearby ${character}: @€²`);
    assert.equal((await sentMessages(player, "command")).length, 1);
    assert.deepEqual(await sentMessages(player, "skill"), []);
  });

  test("8,000 moves of the mouse make few messages, and lose none of the turn", async () => {
    await mouse.move(300, 120);
    await mouse.down();
    await clearSent(player);

    const tookMs = await page.evaluate(async () => {
      const start = performance.now();
      for (let move = 1; move <= 8000; move++) {
        const event = new PointerEvent("pointermove", { pointerType: "mouse", clientX: 300 - move / 40, clientY: 120 });
        document.querySelector("#picture").dispatchEvent(event);
        if (move % 100 === 0) await new Promise((resolve) => setTimeout(resolve));
      }
      return performance.now() - start;
    });

    await waitForControls(player, "the whole turn", ({ yaw }) => Math.abs(yaw - 200 * RADIANS_PER_PX) < 1e-6);
    assert.ok((await sentMessages(player, "controls")).length <= tookMs / POINTER_INTERVAL_MS + 2);
    await mouse.move(300, 120);
    await mouse.up();
    await waitForControls(player, "north", ({ yaw }) => Math.abs(yaw) < 1e-6);
  });

  test("at any size, pixel ratio and letterbox, a drag turns as far and a click lands where it points", async () => {
    const mage = await spawnTarget(browser, realm);
    // The picture keeps its shape, so these windows put bars above it and beside it.
    await dropMessages(player, ["settings"]);
    for (const screen of [
      { width: 500, height: 800, deviceScaleFactor: 2 },
      { width: 1100, height: 300, deviceScaleFactor: 1.5 },
      { ...WINDOW, deviceScaleFactor: 1 },
    ]) {
      await browserInput.send("Emulation.setDeviceMetricsOverride", { ...screen, mobile: false });
      await mouse.move(screen.width / 2, screen.height / 2);
      await mouse.down();
      await mouse.move(screen.width / 2 + 50, screen.height / 2);
      await waitForControls(player, "the same turn", ({ yaw }) => Math.abs(yaw + 50 * RADIANS_PER_PX) < 1e-6);
      await mouse.move(screen.width / 2, screen.height / 2);
      await mouse.up();

      const sky = await player.onScreen({ x: 0.6, y: 0.25 });
      await mouse.click(sky.x, sky.y);
      const { x, y } = (await sentMessages(player, "click")).at(-1);
      assert.ok(Math.hypot(x - 0.6, y - 0.25) < 0.01, `the click went to ${x},${y}`);
      await selectTarget(player, mage, (across, down) => mouse.click(across, down));
    }
    await dropMessages(player, []);
  });

  test("with Shift held, the node hears where the mouse points before it hears of a skill", async () => {
    await mouse.move(100, 100);
    await player.whileHolding("ShiftLeft", async () => {
      await mouse.move(480, 180);
      await clearSent(player);
      await mouse.click(160, 180);
    });

    const messages = await page.evaluate(() => window.sent);
    const skill = messages.findIndex(({ type }) => type === "skill");
    assert.deepEqual(messages[skill - 1].aim.map((share) => share.toFixed(2)), ["0.25", "0.50"]);
    assert.equal((await latest()).aim, null);
  });

  test("keys tilt the camera as far as its limits, and a drag down looks down and is no click", async () => {
    await player.whileHolding("End", () => waitForControls(player, "the highest camera", ({ pitch }) => pitch === 0.9));
    await player.whileHolding("Home", () => waitForControls(player, "the lowest camera", ({ pitch }) => pitch === -0.75));
    await clearSent(player);

    await dragDown(100);

    await waitForControls(player, "a look down", ({ pitch }) => Math.abs(pitch + 0.75 - 100 * PITCH_RADIANS_PER_PX) < 1e-6);
    assert.deepEqual(await sentMessages(player, "click"), []);
  });

  test("the wheel zooms in to close behind", async () => {
    await mouse.wheel(0, -2000);

    await waitForControls(player, "the nearest camera", ({ zoom }) => zoom === -0.4);
  });

  test("Space jumps once, however long it is held", async () => {
    await clearSent(player);

    await player.whileHolding("Space", () => keyboard.down("Space"));

    assert.deepEqual(await sentMessages(player, "jump"), [{ type: "jump" }]);
  });

  test("in the maze the arrows steer, and nothing turns, tilts, jumps, aims or fights", async () => {
    const arcade = { score: 120, lives: 3, level: 1, biscuits_left: 9, phase: "ready", best: [] };
    await injectMessage(player, { type: "arcade", arcade });
    await clearSent(player);

    await keyboard.press("Digit1");
    await keyboard.press("Space");
    const { move, turn, pitch } = await player.whileHolding("ArrowLeft", latest);

    assert.deepEqual({ move, turn, pitch }, { move: [-1, 0], turn: 0, pitch: 0 });
    assert.deepEqual(await sentMessages(player, "jump"), []);
    assert.deepEqual(await sentMessages(player, "skill"), []);
    await player.waitForText("#arcade-score", "120");
    assert.ok(await page.locator("#action-bar").isHidden());
    await injectMessage(player, { type: "arcade", arcade: null });
    await keyboard.press("Escape");
  });

  describe("the Controls panel", () => {
    const rebind = async (from, key) => {
      await player.press(from);
      await keyboard.press(key);
    };

    test("a new key works in place of the old, and takes a rival's in exchange", async () => {
      await player.press("Controls");
      await rebind("Walk back: S", "KeyK");
      await rebind("Talk: E", "KeyB");

      await player.waitForText("#controls", "“Talk” is now B. “Bag” is now E.");
      assert.ok(await page.locator("#bag").isHidden(), "the key that was being bound also acted");
      assert.deepEqual((await player.whileHolding("KeyK", latest)).move, [0, -1]);
      assert.ok(isAtRest(await player.whileHolding("KeyS", latest)));
      await player.waitForText("#talk", "B");
    });

    test("Escape keeps a key, Delete clears it, and the browser's own are refused", async () => {
      await rebind("Skill 2: 2", "ControlLeft");
      await player.waitForText("#controls", "The browser needs that key. Press another, or Esc.");
      await keyboard.press("Escape");
      await rebind("Skill 2: 2", "Delete");

      await player.waitForText("#controls", "“Skill 2” has no key.");
    });

    test("inverted, a drag down looks up", async () => {
      await page.getByRole("checkbox", { name: "Invert looking up and down" }).check();
      const { pitch } = await latest();

      await dragDown(50);

      await waitForControls(player, "a look up", (now) => now.pitch < pitch - 0.1);
    });

    test("keys that were saved before an action existed stay, and it gets its own where that is free", async () => {
      const saved = await page.evaluate(() => {
        const keys = localStorage["realmcast.keys"];
        localStorage["realmcast.keys"] = JSON.stringify({ skill1: ["Space", null] });
        return keys;
      });
      await page.reload();
      await player.waitUntilPlaying();

      await keyboard.press("Space");
      await player.whileHolding("End", () => waitForControls(player, "a look down", ({ pitch }) => pitch > 0));

      assert.deepEqual(await sentMessages(player, "skill"), [{ type: "skill", slot: 0 }]);
      assert.deepEqual(await sentMessages(player, "jump"), []);
      await page.evaluate((keys) => (localStorage["realmcast.keys"] = keys), saved);
      await page.reload();
      await player.waitUntilPlaying();
      await player.press("Controls");
    });

    test("keys and aiming are remembered, whatever else is found in storage, until they are reset", async () => {
      await page.getByRole("checkbox", { name: "Always aim by mouse" }).check();
      await page.evaluate(() => {
        const keys = { ...JSON.parse(localStorage["realmcast.keys"]), left: ["KeyK", 7], right: "KeyX", fly: ["KeyD"] };
        localStorage["realmcast.keys"] = JSON.stringify(keys);
      });

      await page.reload();
      await player.waitUntilPlaying();

      await mouse.move(320, 90);
      await waitForControls(player, "an aim", ({ aim }) => aim?.[0] === 0.5);
      assert.deepEqual((await player.whileHolding("KeyK", latest)).move, [0, -1]);
      assert.deepEqual((await player.whileHolding("KeyD", latest)).move, [1, 0]);
      await player.press("Controls");
      await player.press("Reset keys");
      assert.deepEqual((await player.whileHolding("KeyS", latest)).move, [0, -1]);
      assert.deepEqual(player.errors, []);
    });
  });
});
