// The admin's console, over a realm that is being played.

import assert from "node:assert/strict";
import { readFile } from "node:fs/promises";
import { test } from "node:test";

import { until } from "../support/wait.js";
import { startAtTitle, startInGame } from "./support/fixtures.js";
import { Player } from "./support/player.js";

const DESKTOP = { viewport: { width: 1440, height: 900 } };
const ONE_NODE = { flags: ["--no-render"], nodes: [["--name", "north", "--device", "north-gpu"]] };

function openConsole({ realm, browser }) {
  return Player.open(browser, `${realm.url}/admin`, DESKTOP);
}

async function submitToken(admin, token) {
  await admin.page.getByLabel("Admin token").fill(token);
  await admin.press("Sign in");
}

async function signedInConsole(fixture) {
  const admin = await openConsole(fixture);
  await submitToken(admin, fixture.realm.adminToken);
  await admin.waitForText("header", "Live");
  return admin;
}

function waitForPartialText(admin, selector, text) {
  return admin.page.locator(selector).getByText(text).first().waitFor();
}

test("the console opens to the admin token alone, and only its own tab keeps that", async (t) => {
  const fixture = await startAtTitle(t, { flags: ["--no-render"] });
  const admin = await openConsole(fixture);

  await submitToken(admin, "a wrong token");
  await admin.waitForText("#sign-in", "That is not this realm's admin token.");
  assert.ok(await admin.page.locator("#console").isHidden());

  await submitToken(admin, fixture.realm.adminToken);
  await waitForPartialText(admin, "#alarms", "There is no render node");
  await admin.page.reload();
  await admin.waitForText("#sessions", "Nobody is playing.");
  assert.deepEqual(await admin.page.context().storageState(), { cookies: [], origins: [] });

  await admin.press("Sign out");
  await admin.page.getByLabel("Admin token").waitFor();
  assert.equal(await admin.page.evaluate(() => sessionStorage.length), 0);
  assert.deepEqual(admin.errors, []);
});

test("an alarm of the server's takes the place of all being well", async (t) => {
  const fixture = await startAtTitle(t, { flags: ["--no-render"] });
  const { realm } = fixture;
  const admin = await signedInConsole(fixture);
  const alarms = async () => (await realm.api("admin/farm", { token: realm.adminToken })).body.alarms;
  assert.deepEqual(await alarms(), []);

  await realm.api("guests", { body: {}, headers: { "X-Forwarded-For": "203.0.113.9" } });

  const alarm = await until("an alarm", async () => (await alarms())[0]);
  assert.match(alarm, /--trusted-proxy/);
  await waitForPartialText(admin, "#alarms .bad:first-child", "--trusted-proxy");
  assert.ok(await admin.page.getByText("All is well").isHidden());
  assert.deepEqual(admin.errors, []);
});

test("a player shows in every section, and after a kick is found in the history by their id", async (t) => {
  const fixture = await startInGame(t, ONE_NODE);
  const name = await fixture.player.name();
  const { id, zone } = await fixture.realm.sessionOf(name);
  const admin = await signedInConsole(fixture);
  const { page } = admin;

  await page.getByRole("article", { name: "north-gpu" }).getByRole("meter").first().waitFor();
  const row = page.locator("#sessions tr", { hasText: name });
  await row.getByRole("img", { name: /^Frame times in ms: least \d/ }).waitFor();
  await row.getByText(/^(low|high) variability$/).waitFor();
  await row.getByText("north", { exact: true }).waitFor();
  const map = page.getByRole("article", { name: zone }).filter({ has: page.getByText("1 player", { exact: true }) });
  assert.match(await map.locator(".dots").getAttribute("d"), /^M[\d.]+ [\d.]+h0$/);
  await page.getByLabel("With placements").check();
  await admin.waitForText("#decisions", "place");
  await page.getByLabel("Filter the sessions").fill("no such player");
  await admin.waitForText("#sessions", "No session matches.");
  await page.getByLabel("Filter the sessions").fill(id.slice(0, 8));

  await admin.press(`Kick ${name}`);
  await admin.submitDialog({ Reason: "Testing the console" }, "Kick");

  await admin.waitForText("#sessions", "Nobody is playing.");
  await page.getByLabel("Session id").fill(id.slice(0, 8));
  await until("the session to be listed", async () => {
    await admin.press("Search");
    return page.locator("#history tr", { hasText: name }).getByText("kicked").isVisible();
  });
  await page.getByLabel("Character", { exact: true }).fill("Nobody");
  await admin.press("Search");
  await page.locator("#history table").waitFor({ state: "detached" });
  const log = await fixture.realm.resultOf(["admin", "log"]);
  assert.match(log.find(({ action }) => action === "kick").detail, /Testing the console/);
  assert.deepEqual(admin.errors, []);
});

test("a drain with nowhere to go says so and is undone, and with a second node it moves the player", async (t) => {
  const fixture = await startInGame(t, ONE_NODE);
  const admin = await signedInConsole(fixture);

  await admin.press("Drain north");
  await admin.submitDialog({}, "Drain");
  await waitForPartialText(admin, "#alarms", "The drain of north is blocked: ");
  await admin.press("Undo the drain of north");
  await admin.submitDialog({}, "Undo");
  await admin.page.getByRole("button", { name: "Drain north" }).waitFor();

  await fixture.realm.add("render", ["--name", "south", "--device", "south-gpu"]);
  await admin.press("Drain north");
  await admin.submitDialog({}, "Drain");

  await admin.waitForText("#devices", "drained");
  await admin.waitForText("#sessions", "south");
  await admin.waitForText("#decisions", "move");
  assert.deepEqual(admin.errors, []);
});

test("the number of nodes is fixed and handed back, and a player with no place is in the queue", async (t) => {
  const scaler = ["--scaler", "command", "--start-command", "true", "--stop-command", "true"];
  const fixture = await startInGame(t, { flags: ["--max-views", 1, ...scaler, "--min-nodes", 0, "--max-nodes", 3] });
  const admin = await signedInConsole(fixture);

  await admin.press("Set nodes");
  await admin.submitDialog({ Nodes: "2" }, "Set");
  await waitForPartialText(admin, "#scale", "keeps 2 nodes, whatever the demand");
  await admin.press("Automatic");
  await admin.submitDialog({}, "Make it automatic");
  await admin.waitForText("#scale", "automatic");

  await (await Player.open(fixture.browser, fixture.realm.url)).pressPlay();
  await admin.waitForText("#alarms", "1 player waits for a place.");
  await admin.page.locator("#queue tbody tr").waitFor();
  assert.deepEqual(admin.errors, []);
});

test("a console whose server has stopped says that it is out of date, and recovers by itself", async (t) => {
  const fixture = await startAtTitle(t, { flags: ["--no-render"] });
  const admin = await signedInConsole(fixture);

  await fixture.realm.stop();
  await admin.waitForText("#alarms", "The server cannot be reached. Out of date: everything.");
  await admin.waitForText("header", "Out of date");

  await fixture.realm.restart();
  await admin.waitForText("header", "Live");
  assert.deepEqual(admin.errors, []);
});

test("modules are listed with their calls, chat is moved, and a script is retired and started", async (t) => {
  const fixture = await startAtTitle(t, { flags: ["--no-render", "--bots", 1] });
  const [{ id }] = await fixture.realm.resultOf(["admin", "modules"]);
  const world = await fixture.realm.add("world");
  const first = id.slice(0, 8);
  const second = /^ready world (\w{8})/m.exec(world.output)[1];
  const admin = await signedInConsole(fixture);
  const { page } = admin;
  const waitForButton = (label) => page.getByRole("button", { name: label, exact: true }).waitFor();

  await page.getByRole("img", { name: / calls company\.SubmitEvents: [\d,]+ calls?.*, [\d.]+ \S?s each$/ }).first().waitFor();
  const [download] = await Promise.all([page.waitForEvent("download"), admin.press("Download for Graphviz")]);
  assert.equal(download.suggestedFilename(), "modules.dot");
  assert.match(await readFile(await download.path(), "utf8"), /^digraph .* -> "company"/s);

  await admin.press(`Move company on ${first}`);
  await admin.submitDialog({}, "Move");
  await waitForButton(`Retire company on ${second}`);
  await waitForButton(`Start company on ${first}`);

  await admin.press(`Retire tide on ${first}`);
  await admin.submitDialog({}, "Retire");
  await admin.press(`Start tide on ${first}`);
  await admin.submitDialog({}, "Start");
  await waitForButton(`Retire tide on ${first}`);
  assert.deepEqual(admin.errors, []);
});
