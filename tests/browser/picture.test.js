// The picture follows the window and the player's choices, and says what holds it back.

import assert from "node:assert/strict";
import { after, before, describe, test } from "node:test";

import { Realm } from "../support/realm.js";
import { until } from "../support/wait.js";
import { launchChromium } from "./support/chromium.js";
import { Player } from "./support/player.js";
import { openSettings, refuseAutoplay, streamId } from "./support/tab.js";
import { UdpProxy } from "./support/udp-proxy.js";

const SMALL = { width: 480, height: 270 };
const MIN_PIXELS = 94_000;
const MAX_PIXELS = 2_080_000;

describe("one player's picture", () => {
  let realm, browser, player, page, udpProxy;

  before(async () => {
    realm = await Realm.start();
    browser = await launchChromium();
    player = await Player.open(browser, realm.url, { initScripts: [refuseAutoplay] });
    page = player.page;
    udpProxy = await UdpProxy.for(page);
    await player.join();
  });

  after(async () => {
    await browser?.close();
    await realm?.stop();
  });

  const videoSize = () => page.locator("video").evaluate((video) => [video.videoWidth, video.videoHeight]);

  /** Waits for video of this shape, and checks that its size is one that any encoder takes. */
  async function becomes(shape) {
    const [width, height] = await until(`a picture ${shape} times as wide as high`, async () => {
      const size = await videoSize();
      return Math.abs(size[0] / size[1] / shape - 1) < 0.01 && size;
    });
    assert.deepEqual([width % 2, height % 2], [0, 0]);
    assert.ok(width * height > MIN_PIXELS && width * height < MAX_PIXELS, `it is ${width}x${height}`);
  }

  test("has the shape of a window that is odd, tiny, portrait or huge", async () => {
    const id = await streamId(player);

    for (const [width, height] of [[641, 479], [97, 51], [361, 739], [3001, 2001]]) {
      await page.setViewportSize({ width, height });
      await becomes(width / height);
    }

    assert.equal(await streamId(player), id, "the page had to reconnect");
  });

  test("is not stretched to fill a window that is wider than any picture", async () => {
    await page.setViewportSize({ width: 1000, height: 200 });

    await becomes(2.4);
    assert.equal(await page.locator("video").evaluate((video) => getComputedStyle(video).objectFit), "contain");
  });

  test("ends at the last size of a window that is resized again and again", async () => {
    for (let step = 30; step >= 0; step--) await page.setViewportSize({ ...SMALL, height: SMALL.height + 7 * step });

    await until("the window's size", async () => String(await videoSize()) === "480,270");
    await player.waitForFrames();
  });

  test("grows and shrinks with the pixel ratio alone", async () => {
    const devtools = await page.context().newCDPSession(page);

    for (const [deviceScaleFactor, size, colorScheme] of [[4 / 3, "640,360", "dark"], [1, "480,270", "light"]]) {
      await devtools.send("Emulation.setDeviceMetricsOverride", { ...SMALL, deviceScaleFactor, mobile: false });
      // A real screen has Chromium look at its media queries again. An emulated one needs this nudge.
      await page.emulateMedia({ colorScheme });
      await until(`a picture of ${size}`, async () => String(await videoSize()) === size);
    }
    await devtools.detach();
    await page.setViewportSize({ width: 640, height: 360 });
  });

  test("has its delay split into stages that add up", async () => {
    await page.keyboard.press("Backquote");

    const [total, ...stages] = await until("a figure for every stage", async () => {
      const figures = (await page.locator("#delay :is(h3 span, dd)").allTextContents()).map(parseFloat);
      return figures.every(Number.isFinite) && figures;
    });

    assert.deepEqual(await page.locator("#delay dt").allTextContents(), ["Network", "Render", "Encode", "Decode"]);
    assert.ok(stages.slice(1).every((ms) => ms > 0), `the stages take ${stages}`);
    assert.ok(Math.abs(stages.reduce((sum, ms) => sum + ms) - total) <= 1, `${stages} do not make ${total}`);
    await page.keyboard.press("Backquote");
  });

  test("shows an indicator while the connection loses packets, and not afterwards", async () => {
    const sign = page.locator("#signal");
    await sign.waitFor({ state: "hidden" });

    udpProxy.dropOneIn = 4;
    await player.whileHolding("ArrowLeft", () => sign.filter({ hasText: /(Unsteady|Slow) connection/ }).waitFor());

    udpProxy.dropOneIn = Infinity;
    await sign.waitFor({ state: "hidden" });
  });

  test("keeps its frame rate, quality and volume across a reload", async () => {
    const settings = await openSettings(player);
    await settings.getByRole("radio", { name: "Low" }).check();
    await settings.getByRole("radio", { name: "60" }).check();
    await settings.getByLabel("Volume").fill("0.25");
    const request = page.waitForRequest("**/connections");

    await page.reload();

    const { fps, quality } = (await request).postDataJSON().settings;
    assert.deepEqual([fps, quality], [60, "low"]);
    assert.equal(await page.locator("audio").evaluate((audio) => audio.volume), 0.25);
  });

  test("plays inline and silently where sound needs a tap, and with sound after one", async () => {
    const isPaused = (tag) => page.locator(tag).evaluate((media) => media.paused);
    await player.waitUntilPlaying();
    await page.locator("#unmute").waitFor();
    assert.deepEqual([await isPaused("video"), await isPaused("audio")], [false, true]);
    assert.ok(await page.locator("video").evaluate((video) => video.playsInline && video.muted));

    await page.locator("#unmute").click();

    await page.locator("#unmute").waitFor({ state: "hidden" });
    assert.equal(await isPaused("audio"), false);
    assert.deepEqual(player.errors, []);
  });
});
