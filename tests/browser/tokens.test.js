// What a page does when its token ends, and when the answer that held the next one is lost.

import assert from "node:assert/strict";
import { after, before, test } from "node:test";

import { ApiClient, BEHIND_PROXY, PASSWORD, bodyOf } from "../support/api-client.js";
import { Realm } from "../support/realm.js";
import { defer } from "../support/teardown.js";
import { until } from "../support/wait.js";
import { launchChromium } from "./support/chromium.js";
import { HttpProxy } from "./support/http-proxy.js";
import { Player } from "./support/player.js";
import { streamId, waitForReconnect } from "./support/tab.js";

const OTHER = "another good password";
const TOKENS_KEPT = 20;

let realm;
let browser;

before(async () => {
  realm = await Realm.start({ flags: BEHIND_PROXY });
  browser = await launchChromium();
});

after(async () => {
  await browser?.close();
  await realm?.stop();
});

async function openPage(t, url = realm.url) {
  const player = await Player.open(browser, url);
  defer(t, () => player.leave());
  return player;
}

async function signIn(player, username) {
  await player.press("Sign in");
  await player.submitDialog({ Username: username, Password: PASSWORD }, "Sign in");
}

/** The page says that it is signed out, and its one button leads to the title screen. */
async function assertSignedOut(player) {
  await player.waitForStatus("Signed out");
  await player.press("Sign in again");
  await player.page.locator("#title").getByRole("button", { name: "Register" }).waitFor();
  assert.deepEqual(player.errors, []);
}

/** Each is given the page that plays, and the account's owner on another device. */
const REVOCATIONS = {
  async "signing out in another tab"(player) {
    await (await player.openAnotherTab()).press("Sign out");
  },
  async "a change of password"(_, owner) {
    bodyOf(await owner.call("PUT", "account/password", { old_password: PASSWORD, new_password: OTHER }), 204);
  },
  async "a recovery"(_, owner, username) {
    bodyOf(await owner.recover(username, owner.code, OTHER), 201);
  },
  async "too many newer sign-ins"(_, owner, username) {
    for (let count = 0; count < TOKENS_KEPT; count++) bodyOf(await owner.signIn(username), 201);
  },
};

for (const [index, [cause, end]] of Object.entries(REVOCATIONS).entries()) {
  test(`a stream ends on ${cause}, and the page says so without reconnecting`, async (t) => {
    const username = `Wren ${index}`;
    const owner = await ApiClient.registered(realm, username, username);
    const player = await openPage(t);
    await signIn(player, username);
    await player.press("Play");
    await player.waitUntilPlaying();
    const requests = [];
    player.page.on("request", (request) => requests.push(new URL(request.url()).pathname));

    await end(player, owner, username);

    await assertSignedOut(player);
    assert.ok(!requests.includes("/api/v1/sessions"));
  });
}

test("a change of password leaves the stream of the browser that made it, and shows that it has no code", async (t) => {
  await ApiClient.registered(realm, "Tern", "Tern");
  const proxy = await HttpProxy.during(t, realm);
  const player = await openPage(t, proxy.url);
  await signIn(player, "Tern");
  await player.press("Play");
  await player.waitUntilPlaying();
  const stream = await streamId(player);
  const secondTab = await player.openAnotherTab();
  await secondTab.page.route("**/recovery-code", (route) => route.abort());

  await secondTab.press("Change password");
  await secondTab.submitDialog({ "Current password": PASSWORD, "New password": OTHER }, "Change password");

  const warning = secondTab.page.getByText("This account has no recovery code");
  await warning.waitFor();
  await player.waitForFrames();
  assert.equal(await streamId(player), stream);
  await secondTab.page.unrouteAll();
  await secondTab.press("New recovery code");
  await secondTab.submitDialog({ Password: OTHER }, "Make a new code");
  await secondTab.saveRecoveryCode();
  await warning.waitFor({ state: "hidden" });
});

test("a guest is told when they would lapse, and once they are gone are not replaced unawares", async (t) => {
  const player = await openPage(t);
  await player.waitForText("#title", "A guest's character is deleted after 30 days away. Register to keep it.");
  await player.join();
  const secondTab = await player.openAnotherTab();
  const named = new RegExp(`Your guest is ${await player.name()}\\. .* 30 days away: on \\w+ \\d+, \\d{4}`);
  await secondTab.page.getByText(named).waitFor();
  const token = await player.page.evaluate(() => JSON.parse(localStorage["realmcast.token.warrior"]));

  bodyOf(await Object.assign(new ApiClient(realm), { token }).register("Finch"), 201);

  await assertSignedOut(player);
  await player.page.getByText("Your earlier guest has lapsed, or has joined an account").waitFor();
});

/** A guest who has pressed Register in the game, through a proxy that `prepare` has set up. */
async function startRegistering(t, username, prepare) {
  const proxy = await HttpProxy.during(t, realm);
  const player = await openPage(t, proxy.url);
  await player.join();
  const name = await player.name();
  const stream = await streamId(player);
  prepare(proxy);
  await player.press("Keep this character");
  await player.submitDialog({ Username: username, Password: PASSWORD }, "Register");
  return { proxy, player, name, stream };
}

test("a guest whose answer to Register is lost gets the next, and plays on", async (t) => {
  const { player, name, stream } = await startRegistering(t, "Dunlin", (proxy) => proxy.cutOnce(["/api/v1/accounts"]));

  const code = await player.saveRecoveryCode();

  await waitForReconnect(player, stream);
  assert.equal(await player.name(), name);
  bodyOf(await new ApiClient(realm).recover("Dunlin", code, OTHER), 201);
  assert.deepEqual(player.errors, []);
});

test("a guest who reloads before the answer to Register is asked to finish, and keeps the character", async (t) => {
  const { proxy, player, name } = await startRegistering(t, "Knot", (lossy) => {
    lossy.policy = (path) => path === "/api/v1/accounts" && "hold";
  });
  await until("the realm to register them", () => proxy.responses.some(({ path }) => path === "/api/v1/accounts"));
  proxy.policy = () => "pass";

  await player.page.reload();

  await player.press("Cancel", player.page.getByRole("dialog", { name: "Finish registering" }));
  await player.pressPlay();
  await player.submitDialog({ Password: OTHER }, "Finish");
  await player.waitForText("dialog", "The username or the password is wrong.");
  await player.submitDialog({ Password: PASSWORD }, "Finish");
  await player.saveRecoveryCode();
  await player.waitForText("#characters", name);
  assert.equal(proxy.responses.filter(({ path }) => path === "/api/v1/guests").length, 1);
  assert.doesNotMatch(JSON.stringify(await player.page.context().storageState()), new RegExp(PASSWORD));
  assert.deepEqual(player.errors, []);
});

test("a recovery and a change of password whose answers are lost still end with a code that works", async (t) => {
  const { code } = await ApiClient.registered(realm, "Crane");
  const proxy = await HttpProxy.during(t, realm);
  proxy.cutOnce(["/api/v1/recoveries"]);
  const player = await openPage(t, proxy.url);
  // This answer has no body to cut short.
  await player.page.route("**/password", (route) => route.fetch().then(() => route.abort()));

  await player.press("Lost password");
  await player.submitDialog({ Username: "Crane", "Recovery code": code, "New password": OTHER }, "Set the password");
  await player.saveRecoveryCode();
  await player.press("Change password");
  await player.submitDialog({ "Current password": OTHER, "New password": PASSWORD }, "Change password");

  bodyOf(await new ApiClient(realm).recover("Crane", await player.saveRecoveryCode(), OTHER), 201);
  assert.deepEqual(player.errors, []);
});

test("a guest is still there after another realm has been served at the same address", async (t) => {
  const first = await Realm.during(t);
  const player = await openPage(t, first.url);
  const nameIn = async ({ url }) => {
    await player.page.goto(url);
    await player.join();
    const name = await player.name();
    await player.page.evaluate(() => sessionStorage.clear());
    await player.page.goto("about:blank");
    return name;
  };
  const name = await nameIn(first);
  await first.stop();
  const second = await Realm.during(t, { listen: new URL(first.url).host });
  await nameIn(second);
  await second.stop();

  await first.restart();

  assert.equal(await nameIn(first), name);
});
