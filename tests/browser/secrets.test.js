// Every kind of secret passes through a realm that logs all that it can.

import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";

import { ApiClient, PASSWORD } from "../support/api-client.js";
import { rawRequest, subscribe } from "../support/http.js";
import { newDatabase } from "../support/postgres.js";
import { FREE_PORTS, assertRefused, binary, run } from "../support/program.js";
import { Realm } from "../support/realm.js";
import { ownRedis } from "../support/redis.js";
import { defer } from "../support/teardown.js";
import { until } from "../support/wait.js";
import { launchChromium } from "./support/chromium.js";
import { Player } from "./support/player.js";
import { createWatchLink } from "./support/tab.js";

const TURN_SECRET = "the-relay-knows-this-too";
/** Nothing answers at the discard port, and nobody here needs a relay. */
const RELAY = "turn:127.0.0.1:9";

/** A realm whose whole log is kept, where a `Program` keeps only the end. */
async function realmWithFullLog(t, flags) {
  const realm = new Realm();
  const args = ["serve", ...FREE_PORTS, "--data", realm.data, "--log", "debug", "--risk", "100%", ...flags];
  const inherited = Object.entries(process.env).filter(([name]) => !name.startsWith("REALMCAST_"));
  const env = { ...Object.fromEntries(inherited), REALMCAST_CALIBRATE: "never", REALMCAST_TURN_SECRET: TURN_SECRET };
  const child = spawn(binary(), args, { env });
  defer(t, () => child.kill("SIGKILL"));
  const server = (realm.server = { log: "" });
  for (const pipe of [child.stdout, child.stderr]) pipe.on("data", (text) => (server.log += text));
  [, server.url] = await until("the realm to be ready", () => {
    assert.equal(child.exitCode, null, server.log);
    return /^ready (http:\S+)\n/m.exec(server.log);
  });
  return realm;
}

test("no secret reaches the log, whether it is used well or badly", async (t) => {
  const database = new URL(await newDatabase(t));
  database.password ||= "the-database-password";
  const realm = await realmWithFullLog(t, ["--database", database.href, "--turn", RELAY]);
  const browser = await launchChromium();
  defer(t, () => browser.close());

  const player = await Player.open(browser, realm.url);
  const responses = ["**/guests", "**/sessions", "**/connections"].map((url) => player.page.waitForResponse(url));
  await player.join();
  const [{ token }, { ticket }, { ice_servers }] = await Promise.all(responses.map(async (each) => (await each).json()));
  const link = await createWatchLink(player);
  const watcher = await Player.open(browser, link);
  await watcher.page.waitForFunction(() => window.peer);
  for (const { page } of [player, watcher]) {
    const { iceServers } = await page.evaluate(() => window.peer.getConfiguration());
    assert.deepEqual(iceServers.flatMap(({ urls }) => urls), [RELAY], "the page does not use the relay");
  }
  const member = await ApiClient.registered(realm, "Wren");
  await member.signIn("Wren", `${PASSWORD}, mistyped`);
  await realm.resultOf(["loadtest", "--bots", 1, "--duration", "1s"]);

  const secrets = {
    "a guest's token": token,
    "a ticket": ticket,
    "a watch key": new URL(link).hash.slice(1),
    "a relay's credential": ice_servers[0].credential,
    "the relay's secret": TURN_SECRET,
    "the database's password": database.password,
    "a password": PASSWORD,
    "an account's token": member.token,
    "a recovery code": member.code,
    "the admin token": realm.adminToken,
    "the tester token": realm.testerToken,
    "the cluster secret": readFileSync(join(realm.data, "secret"), "utf8").trim(),
  };
  // Errors are apt to quote what they could not use.
  for (const secret of Object.values(secrets)) {
    await realm.api("admin/nodes", { token: secret });
    await realm.api("connections", { body: { ticket: secret, offer: "" } });
    await realm.api("watchers", { body: { key: secret, offer: "" } });
    await rawRequest(realm, "/api/v1/logins", { body: JSON.stringify(secret) });
    (await subscribe(realm, JSON.stringify({ token: secret }))).destroy();
  }
  await realm.resultOf(["admin", "announce", "That was all"]);
  await until("the log to catch up", () => realm.server.log.includes("That was all"));

  assert.match(realm.server.log, /DEBUG/);
  const lineWith = (secret) => realm.server.log.split("\n").find((line) => line.includes(secret));
  for (const [what, secret] of Object.entries(secrets)) assert.equal(lineWith(secret), undefined, `${what} is logged`);
});

test("a password in --redis is never repeated", async (t) => {
  const url = Object.assign(new URL((await ownRedis(t)).url), { username: "nobody", password: "hunter2" });

  const server = await run(["orchestrator", ...FREE_PORTS, "--redis", url.href, "--log", "debug"]);

  assertRefused(server, 1, "Redis");
  assert.doesNotMatch(server.log, /hunter2/);
});
