// A player shares a link, and others watch through it.

import assert from "node:assert/strict";
import { after, before, describe, test } from "node:test";

import { offerWith } from "../support/offer.js";
import { assertProblem } from "../support/problem.js";
import { Realm } from "../support/realm.js";
import { until } from "../support/wait.js";
import { launchChromium } from "./support/chromium.js";
import { Player } from "./support/player.js";
import { exposeChannel, reconnects, refuseAutoplay, setHidden, settingsOf, shares, streamId } from "./support/tab.js";
import { playing } from "./support/visit.js";
import { metresBetween } from "./support/walk.js";

const MOST_WATCHERS = 8;

/** The same machine, by a name that a browser trusts no more than an address on a LAN. */
const asOnALan = (url) => url.replace("127.0.0.1", "realm.test");

// These tests are the chapters of one visit, and run in order.
describe("a watch link over plain HTTP", () => {
  let realm, browser, player, watcher, name, link;

  before(async () => {
    realm = await Realm.start();
    browser = await launchChromium({ flags: ["--host-resolver-rules=MAP realm.test 127.0.0.1"] });
    player = await Player.arrive(browser, asOnALan(realm.url));
    await player.join();
    name = await player.name();
  });

  after(async () => {
    await browser?.close();
    await realm?.stop();
  });

  test("is made and copied in the settings", async () => {
    assert.equal(await player.page.evaluate(() => isSecureContext), false);
    link = await shares(player);

    await player.press("Copy");

    await player.sees("#share", "Copied");
    await player.page.getByRole("button", { name: "Open chat" }).click();
    await player.page.keyboard.press("ControlOrMeta+KeyV");
    assert.equal(await player.page.getByRole("textbox", { name: "Message" }).inputValue(), link);
    assert.match(link, /\/watch#[\da-f]{32}$/);
    await player.page.keyboard.press("Escape");
  });

  test("shows the player's stream without taking a place, and the player sees that they are watched", async () => {
    watcher = await Player.arrive(browser, link, { initScripts: [exposeChannel, refuseAutoplay] });

    await watcher.page.getByRole("heading", { name: `Watching ${name}` }).waitFor();
    await watcher.receivesMoreFrames();
    await player.sees("#top-left", "1 watching");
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
      window.heard = [];
      channel.addEventListener("message", ({ data }) => window.heard.push(data));
      send({ type: "command", id: 1, command: { company: { say: { channel: "nearby", text: "not my words" } } } });
      send({ type: "hidden", hidden: true });
      send({ type: "share", key: null });
      window.walking = setInterval(() => send({ type: "controls", move: [1, 0] }), 50);
    });

    await watcher.receivesMoreFrames(45);
    await player.says("my words");

    await player.hears(`Nearby ${name}: my words`);
    await watcher.receivesMoreFrames();
    assert.ok(!(await player.lines()).join().includes("not my words"));
    assert.ok(metresBetween((await realm.sessionOf(name)).position, position) < 0.1);
    assert.deepEqual(await watcher.page.evaluate(() => (clearInterval(window.walking), window.heard)), []);
  });

  test("is paused while the player's tab is hidden", async () => {
    await setHidden(player, true);
    await watcher.reads("Paused");

    await setHidden(player, false);

    await watcher.page.locator("#status").waitFor({ state: "hidden" });
    await watcher.receivesMoreFrames();
  });

  test("outlasts the player's reload", async () => {
    const old = await streamId(watcher);

    await player.page.reload();

    await reconnects(watcher, old);
    await player.sees("#top-left", "1 watching");
    assert.equal(await (await settingsOf(player)).getByLabel("Watch link").inputValue(), link);
  });

  test("follows the player to another node", async () => {
    const old = await streamId(watcher);
    await realm.add("render");

    await realm.resultOf(["admin", "drain", (await realm.sessionOf(name)).node]);

    await reconnects(watcher, old);
    await player.sees("#top-left", "1 watching");
  });

  test("ends for good when it is revoked", async () => {
    await player.press("Revoke", await settingsOf(player));

    await watcher.reads("Link revoked");
    assert.equal(await watcher.page.locator("video").evaluate((video) => video.srcObject), null);
    assert.ok(await player.page.locator("#watchers").isHidden());
    await player.page.reload();
    await player.entersTheWorld();
    await watcher.press("Try again");
    await watcher.reads("Nothing to watch");
  });

  test("is another one the next time, and a watcher who leaves is no longer counted", async () => {
    const next = await shares(player);
    assert.notEqual(next, link);

    await watcher.page.evaluate((url) => location.assign(url), next);

    await player.sees("#share", "1 watching");
    await watcher.page.goto(asOnALan(`${realm.url}/watch#cut-short`));
    await watcher.reads("Incomplete link");
    await until("the count to fall", () => player.page.locator("#watchers").isHidden());
    assert.deepEqual([player.errors, watcher.errors], [[], []]);
  });

  test("admits eight, and nobody who cannot play the player's codec", async () => {
    const key = new URL(await player.page.getByLabel("Watch link").inputValue()).hash.slice(1);
    const knock = (offer) => realm.api("watchers", { body: { key, offer } });
    const inH264 = offerWith().replace("VP8/90000", "H264/90000\r\na=fmtp:96 packetization-mode=1;profile-level-id=42e01f");
    assertProblem(await knock(offerWith()), 400, "bad_offer");

    const answers = await Promise.all(Array.from({ length: MOST_WATCHERS + 2 }, () => knock(inH264)));

    const refused = answers.filter(({ status }) => status !== 201);
    assert.equal(refused.length, 2);
    for (const answer of refused) assertProblem(answer, 503, "full");
    await player.receivesMoreFrames();
  });
});

test("a watcher is told when the player has left, and still follows one who was only slow to return", async (t) => {
  const { browser, player } = await playing(t);
  const watcher = await Player.arrive(browser, await shares(player));
  await player.sees("#top-left", "1 watching");
  await watcher.page.getByRole("heading", { name: /^Watching/ }).waitFor();
  const old = await streamId(watcher);
  const isToldOfTheEnd = async () => {
    await watcher.reads("The stream has ended");
    assert.equal(await watcher.page.locator("video").evaluate((video) => video.srcObject), null);
    // That comes only when the page stops trying, after a minute.
    assert.ok(await watcher.page.getByRole("button", { name: "Try again" }).isHidden());
  };
  const held = new Promise((resolve) => player.page.route("**/sessions", resolve, { times: 1 }));

  await player.page.reload();
  await isToldOfTheEnd();
  await (await held).continue();
  await reconnects(watcher, old);

  // A browser may keep a page that was left, and show it again. The node must hear at once, as when the tab is closed.
  const second = await streamId(watcher);
  await player.page.evaluate(() => dispatchEvent(new PageTransitionEvent("pagehide", { persisted: true })));
  await watcher.reads(/Reconnecting|The stream has ended/);
  await player.page.evaluate(() => dispatchEvent(new PageTransitionEvent("pageshow", { persisted: true })));
  await reconnects(watcher, second);

  await player.page.close();

  await isToldOfTheEnd();
  assert.deepEqual(watcher.errors, []);
});
