// A player shares a link, and others watch through it.

import assert from "node:assert/strict";
import { after, before, describe, test } from "node:test";

import { offerWith } from "../support/offer.js";
import { assertProblem } from "../support/problem.js";
import { Realm } from "../support/realm.js";
import { until } from "../support/wait.js";
import { launchChromium } from "./support/chromium.js";
import { startInGame } from "./support/fixtures.js";
import { Player } from "./support/player.js";
import { createWatchLink, exposeChannel, openSettings, refuseAutoplay, setHidden, streamId, waitForReconnect } from "./support/tab.js";
import { metresBetween } from "./support/walk.js";

const MAX_WATCHERS = 8;

/** The same machine, by a name that a browser trusts no more than an address on a LAN. */
const asOnALan = (url) => url.replace("127.0.0.1", "realm.test");

// These tests share one session, and run in order.
describe("a watch link over plain HTTP", () => {
  let realm, browser, player, watcher, name, link;

  before(async () => {
    realm = await Realm.start();
    browser = await launchChromium({ flags: ["--host-resolver-rules=MAP realm.test 127.0.0.1"] });
    player = await Player.open(browser, asOnALan(realm.url));
    await player.join();
    name = await player.name();
  });

  after(async () => {
    await browser?.close();
    await realm?.stop();
  });

  test("is made and copied in the settings", async () => {
    assert.equal(await player.page.evaluate(() => isSecureContext), false);
    link = await createWatchLink(player);

    await player.press("Copy");

    await player.waitForText("#share", "Copied");
    await player.page.getByRole("button", { name: "Open chat" }).click();
    await player.page.keyboard.press("ControlOrMeta+KeyV");
    assert.equal(await player.page.getByRole("textbox", { name: "Message" }).inputValue(), link);
    assert.match(link, /\/watch#[\da-f]{32}$/);
    await player.page.keyboard.press("Escape");
  });

  test("shows the player's stream without taking a place, and the player sees that they are watched", async () => {
    watcher = await Player.open(browser, link, { initScripts: [exposeChannel, refuseAutoplay] });

    await watcher.page.getByRole("heading", { name: `Watching ${name}` }).waitFor();
    await watcher.waitForFrames();
    await player.waitForText("#top-left", "1 watching");
    assert.equal((await realm.resultOf(["admin", "nodes"]))[0].sessions, 1);
  });

  test("has sound after a tap, and fills the screen", async () => {
    const { page } = watcher;

    await watcher.press("Tap to unmute");
    await watcher.press("Full screen");

    await page.waitForFunction(() => document.fullscreenElement && !document.querySelector("audio").paused);
    await watcher.press("Mute");
    assert.ok(await page.locator("audio").evaluate((audio) => audio.muted));
    await watcher.press("Leave full screen");
  });

  test("takes no input, whatever a watcher sends, and gives away no chat", async () => {
    const { position } = await realm.sessionOf(name);
    await watcher.page.evaluate(() => {
      const { channel } = window.peer;
      const send = (message) => channel.send(JSON.stringify(message));
      window.received = [];
      channel.addEventListener("message", ({ data }) => window.received.push(data));
      send({ type: "command", id: 1, command: { company: { say: { channel: "nearby", text: "not my words" } } } });
      send({ type: "hidden", hidden: true });
      send({ type: "share", key: null });
      window.walking = setInterval(() => send({ type: "controls", move: [1, 0] }), 50);
    });

    await watcher.waitForFrames(45);
    await player.sendChat("my words");

    await player.waitForChat(`Nearby ${name}: my words`);
    await watcher.waitForFrames();
    assert.ok(!(await player.chatLines()).join().includes("not my words"));
    assert.ok(metresBetween((await realm.sessionOf(name)).position, position) < 0.1);
    assert.deepEqual(await watcher.page.evaluate(() => (clearInterval(window.walking), window.received)), []);
  });

  test("is paused while the player's tab is hidden", async () => {
    await setHidden(player, true);
    await watcher.waitForStatus("Paused");

    await setHidden(player, false);

    await watcher.page.locator("#status").waitFor({ state: "hidden" });
    await watcher.waitForFrames();
  });

  test("outlasts the player's reload", async () => {
    const old = await streamId(watcher);

    await player.page.reload();

    await waitForReconnect(watcher, old);
    await player.waitForText("#top-left", "1 watching");
    assert.equal(await (await openSettings(player)).getByLabel("Watch link").inputValue(), link);
  });

  test("follows the player to another node", async () => {
    const old = await streamId(watcher);
    await realm.add("render");

    await realm.resultOf(["admin", "drain", (await realm.sessionOf(name)).node]);

    await waitForReconnect(watcher, old);
    await player.waitForText("#top-left", "1 watching");
  });

  test("ends for good when it is revoked", async () => {
    await player.press("Revoke", await openSettings(player));

    await watcher.waitForStatus("Link revoked");
    assert.equal(await watcher.page.locator("video").evaluate((video) => video.srcObject), null);
    assert.ok(await player.page.locator("#watchers").isHidden());
    await player.page.reload();
    await player.waitUntilPlaying();
    await watcher.press("Try again");
    await watcher.waitForStatus("Nothing to watch");
  });

  test("is another one the next time, and a watcher who leaves is no longer counted", async () => {
    const next = await createWatchLink(player);
    assert.notEqual(next, link);

    await watcher.page.evaluate((url) => location.assign(url), next);

    await player.waitForText("#share", "1 watching");
    await watcher.page.goto(asOnALan(`${realm.url}/watch#cut-short`));
    await watcher.waitForStatus("Incomplete link");
    await until("the count to fall", () => player.page.locator("#watchers").isHidden());
    assert.deepEqual([player.errors, watcher.errors], [[], []]);
  });

  test("admits eight, and nobody who cannot play the player's codec", async () => {
    const key = new URL(await player.page.getByLabel("Watch link").inputValue()).hash.slice(1);
    const requestWatch = (offer) => realm.api("watchers", { body: { key, offer } });
    const inH264 = offerWith().replace("VP8/90000", "H264/90000\r\na=fmtp:96 packetization-mode=1;profile-level-id=42e01f");
    assertProblem(await requestWatch(offerWith()), 400, "bad_offer");

    const responses = await Promise.all(Array.from({ length: MAX_WATCHERS + 2 }, () => requestWatch(inH264)));

    const refused = responses.filter(({ status }) => status !== 201);
    assert.equal(refused.length, 2);
    for (const answer of refused) assertProblem(answer, 503, "full");
    await player.waitForFrames();
  });
});

test("a watcher is told when the player has left, and still follows one who was only slow to return", async (t) => {
  const { browser, player } = await startInGame(t);
  const watcher = await Player.open(browser, await createWatchLink(player));
  await player.waitForText("#top-left", "1 watching");
  await watcher.page.getByRole("heading", { name: /^Watching/ }).waitFor();
  const old = await streamId(watcher);
  const assertEnded = async () => {
    await watcher.waitForStatus("The stream has ended");
    assert.equal(await watcher.page.locator("video").evaluate((video) => video.srcObject), null);
    // That comes only when the page stops trying, after a minute.
    assert.ok(await watcher.page.getByRole("button", { name: "Try again" }).isHidden());
  };
  const held = new Promise((resolve) => player.page.route("**/sessions", resolve, { times: 1 }));

  await player.page.reload();
  await assertEnded();
  await (await held).continue();
  await waitForReconnect(watcher, old);

  // A browser may keep a page that was left, and show it again. The node must hear at once, as when the tab is closed.
  const second = await streamId(watcher);
  await player.page.evaluate(() => dispatchEvent(new PageTransitionEvent("pagehide", { persisted: true })));
  await watcher.waitForStatus(/Reconnecting|The stream has ended/);
  await player.page.evaluate(() => dispatchEvent(new PageTransitionEvent("pageshow", { persisted: true })));
  await waitForReconnect(watcher, second);

  await player.page.close();

  await assertEnded();
  assert.deepEqual(watcher.errors, []);
});
