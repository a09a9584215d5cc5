// The admin's console, over a realm that is being played.

import assert from "node:assert/strict";
import { readFile } from "node:fs/promises";
import { test } from "node:test";

import { until } from "../support/wait.js";
import { Player } from "./support/player.js";
import { arriving, playing } from "./support/visit.js";

const DESK = { viewport: { width: 1440, height: 900 } };
const ONE_NODE = { flags: ["--no-render"], nodes: [["--name", "north", "--device", "north-gpu"]] };

function atTheGate({ realm, browser }) {
  return Player.arrive(browser, `${realm.url}/admin`, DESK);
}

async function offers(admin, token) {
  await admin.page.getByLabel("Admin token").fill(token);
  await admin.press("Sign in");
}

async function onCall(visit) {
  const admin = await atTheGate(visit);
  await offers(admin, visit.realm.adminToken);
  await admin.sees("header", "Live");
  return admin;
}

function reads(admin, selector, words) {
  return admin.page.locator(selector).getByText(words).first().waitFor();
}

test("the console opens to the admin token alone, and only its own tab keeps that", async (t) => {
  const visit = await arriving(t, { flags: ["--no-render"] });
  const admin = await atTheGate(visit);

  await offers(admin, "a wrong token");
  await admin.sees("#gate", "That is not this realm's admin token.");
  assert.ok(await admin.page.locator("#console").isHidden());

  await offers(admin, visit.realm.adminToken);
  await reads(admin, "#alarms", "There is no render node");
  await admin.page.reload();
  await admin.sees("#sessions", "Nobody is playing.");
  assert.deepEqual(await admin.page.context().storageState(), { cookies: [], origins: [] });

  await admin.press("Sign out");
  await admin.page.getByLabel("Admin token").waitFor();
  assert.equal(await admin.page.evaluate(() => sessionStorage.length), 0);
  assert.deepEqual(admin.errors, []);
});

test("an alarm of the server's takes the place of all being well", async (t) => {
  const visit = await arriving(t, { flags: ["--no-render"] });
  const { realm } = visit;
  const admin = await onCall(visit);
  const alarms = async () => (await realm.api("admin/farm", { token: realm.adminToken })).body.alarms;
  assert.deepEqual(await alarms(), []);

  await realm.api("guests", { body: {}, headers: { "X-Forwarded-For": "203.0.113.9" } });

  const alarm = await until("an alarm", async () => (await alarms())[0]);
  assert.match(alarm, /--trusted-proxy/);
  await reads(admin, "#alarms .bad:first-child", "--trusted-proxy");
  assert.ok(await admin.page.getByText("All is well").isHidden());
  assert.deepEqual(admin.errors, []);
});

test("a player shows in every section, and after a kick is found in the history by their id", async (t) => {
  const visit = await playing(t, ONE_NODE);
  const name = await visit.player.name();
  const { id, zone } = await visit.realm.sessionOf(name);
  const admin = await onCall(visit);
  const { page } = admin;

  await page.getByRole("article", { name: "north-gpu" }).getByRole("meter").first().waitFor();
  const row = page.locator("#sessions tr", { hasText: name });
  await row.getByRole("img", { name: /^Frame times in ms: least \d/ }).waitFor();
  await row.getByText(/^(low|high) variability$/).waitFor();
  await row.getByText("north", { exact: true }).waitFor();
  const map = page.getByRole("article", { name: zone }).filter({ has: page.getByText("1 player", { exact: true }) });
  assert.match(await map.locator(".dots").getAttribute("d"), /^M[\d.]+ [\d.]+h0$/);
  await page.getByLabel("With placements").check();
  await admin.sees("#decisions", "place");
  await page.getByLabel("Filter the sessions").fill("no such player");
  await admin.sees("#sessions", "No session matches.");
  await page.getByLabel("Filter the sessions").fill(id.slice(0, 8));

  await admin.press(`Kick ${name}`);
  await admin.answers({ Reason: "Testing the console" }, "Kick");

  await admin.sees("#sessions", "Nobody is playing.");
  await page.getByLabel("Session id").fill(id.slice(0, 8));
  await until("the stay to be listed", async () => {
    await admin.press("Search");
    return page.locator("#history tr", { hasText: name }).getByText("kicked").isVisible();
  });
  await page.getByLabel("Character", { exact: true }).fill("Nobody");
  await admin.press("Search");
  await page.locator("#history table").waitFor({ state: "detached" });
  const log = await visit.realm.resultOf(["admin", "log"]);
  assert.match(log.find(({ action }) => action === "kick").detail, /Testing the console/);
  assert.deepEqual(admin.errors, []);
});

test("a drain with nowhere to go says so and is undone, and with a second node it moves the player", async (t) => {
  const visit = await playing(t, ONE_NODE);
  const admin = await onCall(visit);

  await admin.press("Drain north");
  await admin.answers({}, "Drain");
  await reads(admin, "#alarms", "The drain of north is blocked: ");
  await admin.press("Undo the drain of north");
  await admin.answers({}, "Undo");
  await admin.page.getByRole("button", { name: "Drain north" }).waitFor();

  await visit.realm.add("render", ["--name", "south", "--device", "south-gpu"]);
  await admin.press("Drain north");
  await admin.answers({}, "Drain");

  await admin.sees("#devices", "drained");
  await admin.sees("#sessions", "south");
  await admin.sees("#decisions", "move");
  assert.deepEqual(admin.errors, []);
});

test("the number of nodes is fixed and handed back, and a player with no place is in the queue", async (t) => {
  const scaler = ["--scaler", "command", "--start-command", "true", "--stop-command", "true"];
  const visit = await playing(t, { flags: ["--max-views", 1, ...scaler, "--min-nodes", 0, "--max-nodes", 3] });
  const admin = await onCall(visit);

  await admin.press("Set nodes");
  await admin.answers({ Nodes: "2" }, "Set");
  await reads(admin, "#scale", "keeps 2 nodes, whatever the demand");
  await admin.press("Automatic");
  await admin.answers({}, "Make it automatic");
  await admin.sees("#scale", "automatic");

  await (await Player.arrive(visit.browser, visit.realm.url)).pressPlay();
  await admin.sees("#alarms", "1 player waits for a place.");
  await admin.page.locator("#queue tbody tr").waitFor();
  assert.deepEqual(admin.errors, []);
});

test("a console whose server has stopped says that it is out of date, and recovers by itself", async (t) => {
  const visit = await arriving(t, { flags: ["--no-render"] });
  const admin = await onCall(visit);

  await visit.realm.stop();
  await admin.sees("#alarms", "The server cannot be reached. Out of date: everything.");
  await admin.sees("header", "Out of date");

  await visit.realm.restart();
  await admin.sees("header", "Live");
  assert.deepEqual(admin.errors, []);
});

test("modules are listed with their calls, chat is moved, and a script is retired and started", async (t) => {
  const visit = await arriving(t, { flags: ["--no-render", "--bots", 1] });
  const [{ id }] = await visit.realm.resultOf(["admin", "modules"]);
  const world = await visit.realm.add("world");
  const first = id.slice(0, 8);
  const second = /^ready world (\w{8})/m.exec(world.output)[1];
  const admin = await onCall(visit);
  const { page } = admin;
  const offered = (order) => page.getByRole("button", { name: order, exact: true }).waitFor();

  await page.getByRole("img", { name: / calls company\.SubmitEvents: [\d,]+ calls?.*, [\d.]+ \S?s each$/ }).first().waitFor();
  const [download] = await Promise.all([page.waitForEvent("download"), admin.press("Download for Graphviz")]);
  assert.equal(download.suggestedFilename(), "modules.dot");
  assert.match(await readFile(await download.path(), "utf8"), /^digraph .* -> "company"/s);

  await admin.press(`Move company on ${first}`);
  await admin.answers({}, "Move");
  await offered(`Retire company on ${second}`);
  await offered(`Start company on ${first}`);

  await admin.press(`Retire tide on ${first}`);
  await admin.answers({}, "Retire");
  await admin.press(`Start tide on ${first}`);
  await admin.answers({}, "Start");
  await offered(`Retire tide on ${first}`);
  assert.deepEqual(admin.errors, []);
});
