// A session outlasts whatever happens to its tab or its network, until the player is gone.

import assert from "node:assert/strict";
import { after, before, describe, test } from "node:test";

import { Realm } from "../support/realm.js";
import { until } from "../support/wait.js";
import { launchChromium } from "./support/chromium.js";
import { startAtTitle, startInGame } from "./support/fixtures.js";
import { Player } from "./support/player.js";
import { setHidden, streamId, waitForReconnect } from "./support/tab.js";
import { UdpProxy } from "./support/udp-proxy.js";

/** Each runs in the page. */
const WAKE_EVENTS = {
  "a change of network": () => dispatchEvent(new Event("online")),
  "a return to the tab": () => document.dispatchEvent(new Event("visibilitychange")),
  "a sleep": () => {
    const { now } = Date;
    Date.now = () => now() + 10_000;
  },
};

// These tests share one session, and run in order.
describe("one session", () => {
  let realm, browser, player, page, udpProxy, name, id;

  before(async () => {
    realm = await Realm.start();
    browser = await launchChromium();
    player = await Player.open(browser, realm.url);
    page = player.page;
    udpProxy = await UdpProxy.for(page);
    await player.join("ranger");
    name = await player.name();
    ({ id } = await realm.sessionOf(name));
  });

  after(async () => {
    await browser?.close();
    await realm?.stop();
  });

  const assertSameSession = async () => assert.deepEqual((await realm.sessions()).map((each) => each.id), [id]);
  const isUndrawn = async () => (await realm.sessionOf(name)).fps === 0;

  test("is returned to by a reload, with no title screen", async () => {
    const title = await page.title();

    await page.reload();

    await player.waitUntilPlaying();
    assert.ok(await page.locator("#title").isHidden());
    assert.deepEqual([await player.name(), await page.title()], [name, title]);
    await assertSameSession();
  });

  for (const [cause, wake] of Object.entries(WAKE_EVENTS)) {
    test(`is returned to after ${cause}, before WebRTC has noticed`, async () => {
      const old = await streamId(player);
      await page.evaluate(() => (window.peer.onconnectionstatechange = null));
      udpProxy.cut();

      await page.evaluate(wake);

      await waitForReconnect(player, old);
      await assertSameSession();
    });
  }

  test("is returned to when its path dies with no warning", async () => {
    const old = await streamId(player);

    udpProxy.cut();

    await waitForReconnect(player, old);
    await assertSameSession();
  });

  test("costs no frames while its tab is hidden, and shows again on the same connection", async () => {
    const stream = await streamId(player);

    await setHidden(player, true);
    await until("the node to stop drawing", isUndrawn);
    await setHidden(player, false);

    // Enough to outlast the page's check of a path after a wake, which this one must pass.
    await player.waitForFrames(90);
    assert.equal(await streamId(player), stream, "the page had to reconnect");
    await assertSameSession();
  });

  test("moves to another node while hidden, and costs that one no frames either", async () => {
    const { node } = await realm.sessionOf(name);
    await realm.add("render");
    await setHidden(player, true);
    await until("the node to stop drawing", isUndrawn);
    let reservations = 0;
    page.on("request", (request) => (reservations += Number(request.url().endsWith("/sessions"))));

    await realm.resultOf(["admin", "drain", node]);

    await until("the old picture to go", async () => (await page.locator("video").count()) === 1);
    await until("the new node not to draw", isUndrawn);
    await setHidden(player, false);
    await player.waitForFrames();
    assert.equal(reservations, 0, "the move failed, and the page joined anew");
    await assertSameSession();
  });

  test("goes to a second tab and back, and only when asked", async () => {
    const secondTab = await player.openAnotherTab();
    await secondTab.join();
    await player.waitForStatus("Another tab took over");

    await page.evaluate(WAKE_EVENTS["a change of network"]);
    await secondTab.waitForFrames(30);
    await player.press("Play here");
    await secondTab.waitForStatus("Another tab took over");
    await secondTab.page.reload();

    await secondTab.page.getByRole("button", { name: "Play as guest" }).waitFor();
    await player.waitUntilPlaying();
    await assertSameSession();
    await secondTab.page.close();
  });

  test("is left for the title screen by changing character", async () => {
    await player.press("Change character", await player.openPanel("character"));

    await page.getByRole("button", { name: "Play as guest" }).waitFor();
    assert.deepEqual(player.errors, []);
  });
});

test("an idle player is warned, may answer, and is otherwise released until they ask to return", async (t) => {
  const { realm, player } = await startInGame(t, { flags: ["--idle-timeout", "10s"] });
  const { page } = player;
  const stream = await streamId(player);
  const warning = page.locator("#idle");

  await warning.getByText(/You will leave the game in \d s/).waitFor();
  assert.match(await page.title(), /^Still there\?/);
  await player.press("I am here");
  await warning.waitFor({ state: "hidden" });
  assert.doesNotMatch(await page.title(), /Still there/);

  await warning.waitFor();
  assert.equal(await streamId(player), stream, "answering did not keep the place");
  await player.waitForStatus("Away for too long");
  await page.evaluate(WAKE_EVENTS["a return to the tab"]);
  await until("the place to be free", async () => (await realm.resultOf(["admin", "nodes"]))[0].sessions === 0);
  await player.press("Play again");
  await waitForReconnect(player, stream);
});

test("when no media gets through, the page says so before the browser gives up, and the log names the settings", async (t) => {
  const { realm, player } = await startAtTitle(t);
  const udpProxy = await UdpProxy.for(player.page);
  udpProxy.dropOneIn = 1;

  await player.pressPlay();

  await player.waitForStatus("Cannot connect");
  assert.equal(await player.page.evaluate(() => window.peer.connectionState), "connecting");
  await until("a warning in the log", () => /--media.*--announce.*--turn/.test(realm.server.log));
  udpProxy.cut();
  udpProxy.dropOneIn = Infinity;
  await player.press("Try again");
  await player.waitUntilPlaying();
  assert.deepEqual(player.errors, []);
});
