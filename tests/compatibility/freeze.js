// Plays a little, and keeps the database, the pack and the recording as fixtures/VERSION. That folder
// is replaced, so run this only for a version that is not yet released.
//
//   REALMCAST_BIN=target/release/realmcast npm run compatibility:fixtures

import assert from "node:assert/strict";
import { cpSync, readFileSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { gzipSync } from "node:zlib";

import { launchChromium } from "../browser/support/chromium.js";
import { teleport } from "../browser/support/walk.js";
import { PASSWORD, Visitor } from "../program/support/visitor.js";
import { resultOf, run } from "../support/program.js";
import { Realm } from "../support/realm.js";
import { scratchFile } from "../support/scratch.js";
import { until } from "../support/wait.js";
import { Client } from "./support/client.js";

const PACK = fileURLToPath(new URL("../packs/outpost", import.meta.url));
const [USERNAME, CHARACTER] = ["ada", "Old Rover"];

/** Leaves the character with gold, a bag, gear, a guild, one quest finished and one under way. */
async function play(realm, client) {
  const goTo = (zone, at) => teleport(realm, CHARACTER, zone, at);
  await goTo("dock", [14, 16]);
  await client.commands({ buy: { villager: "dispenser", lot: { item: "patch_kit", count: 1 } } });
  await goTo("dock", [10.5, 16]);
  await client.commands({ accept_quest: { quest: "report" } });
  await goTo("crater", [11, 19]);
  await client.told("sheet", ({ quests }) => quests[0]?.objectives[0].have > 0);
  await goTo("crater", [18, 23]);
  for (const command of [
    { talk: { villager: "surveyor" } },
    { finish_quest: { quest: "report" } },
    { equip: { item: "dish" } },
    { accept_quest: { quest: "fuses" } },
    { company: { found_guild: { name: "Night Shift" } } },
  ]) {
    await client.commands(command);
  }
  await goTo("crater", [17, 16]);
  await until("a kill", async () => {
    await client.send({ type: "skill", slot: 0 });
    return (await client.told("sheet")).kills > 0;
  });
  await goTo("crater", [16, 24]);
  await client.told("hud", ({ in_combat }) => !in_combat);
}

/** What a later version must find in the realm. */
async function visit(realm) {
  const browser = await launchChromium();
  try {
    const { token, code } = await Visitor.registered(realm, USERNAME, CHARACTER);
    const client = await Client.enter(browser, realm, token);
    await play(realm, client);
    const { position } = await realm.sessionOf(CHARACTER);
    const { items, gold } = await realm.resultOf(["admin", "audit"]);
    const account = { username: USERNAME, password: PASSWORD, token, code };
    return { account, character: await client.standing(), position, audit: { items, gold } };
  } finally {
    await browser.close();
  }
}

const recording = scratchFile("run.rec");
const realm = await Realm.start({ flags: ["--content", PACK, "--record", recording] });
const facts = await visit(realm).finally(() => realm.stop());
const { ticks } = await resultOf(["replay", recording]);
for (const part of ["bag", "worn", "quests", "finished_quests"]) assert.notDeepEqual(facts.character[part], [], part);

const version = (await run(["--version"])).output.trim().split(" ")[1];
const folder = fileURLToPath(new URL(`fixtures/${version}`, import.meta.url));
const keep = (path, name) => writeFileSync(join(folder, `${name}.gz`), gzipSync(readFileSync(path)));
rmSync(folder, { recursive: true, force: true });
cpSync(PACK, join(folder, "pack"), { recursive: true });
keep(recording, "run.rec");
// SQLite may have left the last commits in its log.
for (const name of readdirSync(realm.data)) if (/^realm\.db(-wal)?$/.test(name)) keep(join(realm.data, name), name);
writeFileSync(join(folder, "facts.json"), `${JSON.stringify({ ...facts, ticks }, null, 2)}\n`);
console.log(folder);
