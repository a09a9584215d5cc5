// In a small window, nothing that is needed is covered or moves.

import assert from "node:assert/strict";
import { after, before, describe, test } from "node:test";

import { Realm } from "../support/realm.js";
import { until } from "../support/wait.js";
import { dropMessages, injectMessage, tapChannel } from "./support/channel.js";
import { launchChromium } from "./support/chromium.js";
import { Player } from "./support/player.js";
import { waitUntilUnobscured } from "./support/visibility.js";

const WINDOWS = [
  { width: 430, height: 240 },
  { width: 640, height: 360 },
  { width: 400, height: 600 },
];
/** In content/zones/vale.toml. */
const NPCS = ["Elder Rowan", "Brenna the Smith", "Marigold the Grocer", "Tamsin the Hunter"];
const PORTALS = ["The Gloamwood", "The Ring of Blades", "The Lantern Maze"];

/** Runs in the page. `window.drawn` has the labels of the large map's last drawing, and its markers' colours. */
function recordMapDrawing() {
  const context = CanvasRenderingContext2D.prototype;
  const watch = (name, note) => {
    const original = context[name];
    context[name] = function (...given) {
      if (this.canvas.closest?.("#map")) note.apply(this, given);
      return original.apply(this, given);
    };
  };
  watch("reset", function () {
    window.drawn = { side: this.canvas.width, labels: [], colors: [] };
  });
  watch("fill", function () {
    window.drawn.colors.push(String(this.fillStyle));
  });
  watch("strokeText", function (text, x, y) {
    const height = parseFloat(this.font.match(/[\d.]+px/));
    window.drawn.labels.push({ text, x, y, width: this.measureText(text).width, height });
  });
}

describe("a small window", () => {
  let realm, browser, player, page, character;
  const button = (name) => page.getByRole("button", { name, exact: true });

  before(async () => {
    realm = await Realm.start();
    browser = await launchChromium();
    player = await Player.open(browser, realm.url, { initScripts: [tapChannel, recordMapDrawing] });
    ({ page } = player);
    await player.join();
    character = await player.name();
    await realm.resultOf(["admin", "grant", character, "--item", "iron_axe"]);
  });

  after(async () => {
    await browser?.close();
    await realm?.stop();
  });

  /** Opens the map, and returns its first drawing. */
  async function drawnMap() {
    await page.keyboard.press("Escape");
    await page.evaluate(() => (window.drawn = null));
    await page.keyboard.press("KeyM");
    return until("the map", () => page.evaluate(() => window.drawn));
  }

  test("the help opens by itself until it has been closed once", async () => {
    await player.press("Close", page.locator("#help"));

    await page.reload();
    await player.waitUntilPlaying();

    assert.ok(await page.locator("#help").isHidden());
    // The picture may keep its size from here on, which spares the server.
    await dropMessages(player, ["settings"]);
  });

  test("a vendor has a mark of their own on the map", async () => {
    const { colors } = await drawnMap();
    const mark = page.locator("#map .legend li").filter({ hasText: "Vendor" }).locator("svg");

    assert.ok(colors.includes(await mark.getAttribute("fill")));
    assert.match(await page.locator("#map canvas").getAttribute("aria-label"), /Smith, Marigold the Grocer \(vendor\)/);
  });

  for (const size of WINDOWS) {
    describe(`of ${size.width}×${size.height}`, () => {
      before(async () => {
        await page.keyboard.press("Escape");
        await page.setViewportSize(size);
      });

      test("no button lies over another", async () => {
        const overlapping = await page.locator("#hud button:visible").evaluateAll((buttons) =>
          buttons.flatMap((one, place) =>
            buttons.slice(0, place).flatMap((other) => {
              const [a, b] = [one, other].map((each) => each.getBoundingClientRect());
              const overlaps = a.left < b.right && b.left < a.right && a.top < b.bottom && b.top < a.bottom;
              return overlaps ? [`${one.ariaLabel ?? one.id} and ${other.ariaLabel ?? other.id}`] : [];
            }),
          ),
        );

        assert.deepEqual(overlapping, []);
        for (const name of ["Settings", "Help", "Healing Potion"]) await waitUntilUnobscured(button(name));
      });

      test("the map names every NPC and portal, and no name touches another", async () => {
        const { side, labels } = await drawnMap();
        const key = await page.locator("#map .key li").allTextContents();

        const named = labels.map(({ text }) => key[Number(text) - 1] ?? text);
        assert.deepEqual(named.sort(), [...NPCS, ...PORTALS].sort());
        labels.forEach((one, place) => {
          assert.ok(2 * Math.abs(one.x) + one.width <= side && 2 * Math.abs(one.y) + one.height <= side, one.text);
          for (const other of labels.slice(0, place)) {
            const isBeside = 2 * Math.abs(one.x - other.x) >= one.width + other.width;
            assert.ok(isBeside || Math.abs(one.y - other.y) >= one.height, `${one.text} is on ${other.text}`);
          }
        });
      });

      test("the bag's tiles stay where they are when one is picked", async () => {
        const tile = (await player.openPanel("bag")).getByRole("button", { name: "Iron Axe" });
        const place = await tile.boundingBox();

        await tile.click();

        await waitUntilUnobscured(button("Equip"));
        assert.deepEqual(await tile.boundingBox(), place);
      });

      test("no panel covers the feed", async () => {
        for (const [round, key] of ["KeyB", "KeyC", "KeyH", "KeyM"].entries()) {
          await page.keyboard.press("Escape");
          await page.keyboard.press(key);
          const gold = size.width + round;
          await injectMessage(player, { type: "chat", channel: "system", from: null, to: null, text: `Line ${round}` });

          await realm.resultOf(["admin", "grant", character, "--gold", String(gold)]);

          await waitUntilUnobscured(page.locator("#gains p").filter({ hasText: `+${gold} gold` }));
          await waitUntilUnobscured(page.locator("#chat .lines p").last());
        }
        assert.deepEqual(player.errors, []);
      });
    });
  }
});
