// A page from another release than its server reloads itself.

import assert from "node:assert/strict";
import { after, before, test } from "node:test";

import { PASSWORD } from "../support/api-client.js";
import { Realm } from "../support/realm.js";
import { defer } from "../support/teardown.js";
import { launchChromium } from "./support/chromium.js";
import { Player } from "./support/player.js";
import { createWatchLink, streamId, waitForReconnect } from "./support/tab.js";

const HEADER = "realmcast-release";
const NEXT_RELEASE = "0123456789abcdef";

let realm;
let browser;

before(async () => {
  realm = await Realm.start();
  browser = await launchChromium();
});

after(async () => {
  await browser?.close();
  await realm?.stop();
});

/**
 * Opens `url`, with the number of times that it has loaded in `server.loads`. Setting `server.release` changes the
 * header of the API's responses, and null strips it. The pages stay as they are, as if another server sent them.
 */
async function openPage(t, url = realm.url) {
  const player = await Player.open(browser, "about:blank");
  defer(t, () => player.leave());
  const server = { release: undefined, loads: 0 };
  player.page.on("request", (request) => (server.loads += Number(request.isNavigationRequest())));
  const rewrite = async (route) => {
    const response = await route.fetch();
    const headers = response.headers();
    if (server.release) headers[HEADER] = server.release;
    if (server.release === null) delete headers[HEADER];
    await route.fulfill({ response, headers });
  };
  // A reload or the end of the test may cut a request short.
  await player.page.route("**/api/v1/**", (route) => rewrite(route).catch(() => {}));
  await player.page.goto(url);
  return { player, server };
}

/** Runs `trigger`, and waits for the reload that it causes. */
function reloadsOn({ page }, trigger) {
  return Promise.all([page.waitForEvent("load"), trigger()]);
}

/** Ends the page's connection, so that it asks the API for another. */
function dropConnection({ page }) {
  return page.evaluate(() => {
    Object.defineProperty(window.peer, "connectionState", { value: "failed" });
    window.peer.onconnectionstatechange();
  });
}

test("every page holds the release that every response names", async () => {
  const release = (await fetch(`${realm.url}/api/v1/realm`)).headers.get(HEADER);
  assert.match(release, /^[\da-f]{16}$/);

  for (const path of ["main.js", "nothing", "api/v1/account", "api/v1/nothing"]) {
    assert.equal((await fetch(`${realm.url}/${path}`)).headers.get(HEADER), release, path);
  }
  for (const path of ["", "admin", "watch"]) {
    const html = await (await fetch(`${realm.url}/${path}`)).text();
    assert.ok(html.includes(`<meta name="release" content="${release}" />`), path);
  }
});

test("a player's page reloads once, and plays on in the same session though the releases still differ", async (t) => {
  const { player, server } = await openPage(t);
  await player.join();
  const name = await player.name();
  const { id } = await realm.sessionOf(name);
  assert.equal(server.loads, 1);

  server.release = NEXT_RELEASE;
  await reloadsOn(player, () => dropConnection(player));
  await player.waitUntilPlaying();
  await player.waitForFrames();

  assert.deepEqual([await player.name(), (await realm.sessionOf(name)).id], [name, id]);
  assert.deepEqual([server.loads, player.errors], [2, []]);
});

test("a guest who is made by another release is kept across the reload, and plays", async (t) => {
  const { player, server } = await openPage(t);
  await player.page.getByRole("button", { name: "Play as guest" }).click({ trial: true });

  server.release = NEXT_RELEASE;
  await reloadsOn(player, () => player.pressPlay());
  await player.waitUntilPlaying();

  assert.deepEqual([server.loads, player.errors], [2, []]);
});

test("the reload waits for a registration, and until its recovery code has been saved", async (t) => {
  const { player, server } = await openPage(t);
  await player.join();
  const name = await player.name();
  const stream = await streamId(player);
  await player.press("Keep this character");

  server.release = NEXT_RELEASE;
  await player.submitDialog({ Username: "Plover", Password: PASSWORD }, "Register");
  // The guest's token has ended, so the page calls the API again behind the code.
  await waitForReconnect(player, stream);
  assert.equal(server.loads, 1);

  await reloadsOn(player, () => player.saveRecoveryCode());
  await player.waitUntilPlaying();
  assert.deepEqual([await player.name(), server.loads, player.errors], [name, 2, []]);
});

test("nothing reloads when a proxy strips the header, or where storage cannot record the reload", async (t) => {
  for (const release of [null, NEXT_RELEASE]) {
    const { player, server } = await openPage(t);
    if (release) await player.page.evaluate(() => void Object.defineProperty(window, "sessionStorage", { value: null }));

    server.release = release;
    await player.join();
    await player.waitForFrames();

    assert.deepEqual([server.loads, player.errors], [1, []]);
  }
});

test("the console reloads, and stays signed in", async (t) => {
  const { player: admin, server } = await openPage(t, `${realm.url}/admin`);
  await admin.page.getByLabel("Admin token").fill(realm.adminToken);

  server.release = NEXT_RELEASE;
  await reloadsOn(admin, () => admin.press("Sign in"));
  await admin.waitForText("header", "Live");

  assert.deepEqual([server.loads, admin.errors], [2, []]);
});

test("a watcher's page reloads, and watches on", async (t) => {
  const { player } = await openPage(t);
  await player.join();
  const { player: watcher, server } = await openPage(t, await createWatchLink(player));
  const heading = watcher.page.getByRole("heading", { name: `Watching ${await player.name()}` });
  await heading.waitFor();

  server.release = NEXT_RELEASE;
  await reloadsOn(watcher, () => dropConnection(watcher));
  await heading.waitFor();
  await watcher.waitForFrames();

  assert.deepEqual([server.loads, watcher.errors], [2, []]);
});
