// The game masters' commands: orders, the log, the audit and backups.

import assert from "node:assert/strict";
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { after, before, describe, test } from "node:test";

import { newDatabase, sql } from "../support/postgres.js";
import { assertProblem } from "../support/problem.js";
import { FREE_PORTS, assertExit, assertRefused, resultOf, run } from "../support/program.js";
import { Realm } from "../support/realm.js";
import { scratchFile, scratchFolder } from "../support/scratch.js";
import { until } from "../support/wait.js";
import { Pack } from "./support/pack.js";
import { Visitor, bodyOf } from "./support/visitor.js";

/** A cleared screen, a forged line, a one-byte escape and a change of direction. */
const HOSTILE = "\x1b[2Jhello\n\x9b31m\u202eworld";

const admin = (realm, ...args) => realm.resultOf(["admin", ...args]);
const attempt = (realm, ...args) => realm.tool(["admin", ...args]).ended();
const inTerminal = (realm, ...args) => run(["admin", ...args, "--url", realm.url, "--data", realm.data]);

/** The newest entries of the log, the oldest of them first. */
async function lastLogged(realm, count) {
  const acts = await admin(realm, "log", "--limit", count);
  return acts.map(({ action, subject, detail }) => [action, subject, detail]).reverse();
}

function assertInert(text) {
  assert.match(text, /hello 31mworld/);
  for (const obeyed of ["\x1b", "\x9b", "\u202e"]) assert.ok(!text.includes(obeyed), JSON.stringify(text));
}

/** A realm without a render node, which the test stops before its database goes. */
async function serving(flags, story) {
  const realm = await Realm.start({ flags: ["--no-render", ...flags] });
  try {
    return await story(realm);
  } finally {
    await realm.stop();
  }
}

describe("orders to those who are playing", () => {
  let realm, bots;
  before(async () => {
    realm = await Realm.start({ flags: ["--no-render", "--bots", 5] });
    bots = (await realm.sessions()).map(({ character }) => character);
  });
  after(() => realm?.stop());
  const isPlaying = async (name) => (await realm.sessions()).some(({ character }) => character === name);

  test("a kick takes one character out, however its name is typed", async () => {
    await admin(realm, "kick", bots[0].toUpperCase(), "--reason", "Blocking the well");

    assert.deepEqual([await isPlaying(bots[0]), await isPlaying(bots[1])], [false, true]);
    assert.deepEqual(await lastLogged(realm, 1), [["kick", bots[0], "Blocking the well"]]);
    await until("the server's log to have it", () => realm.server.log.includes("Blocking the well"));
  });

  test("a ban kicks, and a mute does not", async () => {
    await admin(realm, "ban", bots[1]);
    await admin(realm, "mute", bots[2], "--reason", "Spam");

    assert.deepEqual([await isPlaying(bots[1]), await isPlaying(bots[2])], [false, true]);
    assert.match((await admin(realm, "unmute", bots[2])).done, /^Lifted the mute/);
    assert.match((await admin(realm, "unmute", bots[2])).done, /^There was no mute/);
    assert.deepEqual(await lastLogged(realm, 4), [
      ["ban", bots[1], "for good."],
      ["mute", bots[2], "for good. Reason: Spam"],
      ["unmute", bots[2], ""],
      ["unmute", bots[2], ""],
    ]);
  });

  test("a teleport changes the zone, and keeps the session", async () => {
    const { id } = await realm.sessionOf(bots[3]);

    await admin(realm, "teleport", bots[3], "ring");

    await until("the bot to arrive", async () => (await realm.sessionOf(bots[3])).zone === "ring");
    assert.equal((await realm.sessionOf(bots[3])).id, id);
  });

  test("a grant is stored when the command ends, and the ledgers explain it", async () => {
    await admin(realm, "grant", bots[4], "--gold", 1_000_000, "--item", "potion:2");

    const { ok, gold } = await admin(realm, "audit");
    assert.ok(ok && gold > 900_000, `${gold} gold is stored`);
    assert.deepEqual(await lastLogged(realm, 2), [["grant", bots[4], "1000000 gold, 2 potion"], ["audit", "", ""]]);
  });

  test("an announcement is one inert line, in the answer and in the logs", async () => {
    assertInert(assertExit(await inTerminal(realm, "announce", HOSTILE), 0).output);

    assertInert(assertExit(await inTerminal(realm, "log", "--limit", 1), 0).output);
    await until("the server's log to have it", () => realm.server.log.includes("hello 31mworld"));
    assert.doesNotMatch(realm.server.log, /[\x9b\u202e]/);
  });

  test("a slip exits with 2, names the likely word, and is logged as refused", async () => {
    const slips = [
      [["kick", "Nobody At All"], '"Nobody At All"'],
      [["unban", "Nobody", "--by-username"], '"Nobody"'],
      [["grant", bots[4], "--item", "potoin"], '"potoin"', 'did you mean "potion"'],
      [["grant", bots[4]], "nothing to grant"],
      [["grant", bots[4], "--gold", 2n ** 64n - 1n], "at most"],
      [["grant", bots[4], "--item", "potion:4294967295"], "at most"],
      [["teleport", bots[4], "wlids"], '"wlids"', 'did you mean "wilds"'],
      [["ban", bots[4], "--for", "1000y"], "century"],
      [["announce", " \n"], "from 1 to 300"],
      [["recover", bots[4], "--by-character"], "guest"],
    ];

    for (const [args, ...words] of slips) {
      assertRefused(await attempt(realm, ...args), 2, ...words);
      const [asked, refused] = await lastLogged(realm, 2);
      assert.deepEqual([asked[0], refused[0]], [args[0], `${args[0]} refused`]);
      assert.ok(refused[2].includes(words[0]), refused[2]);
    }
    assert.ok(await isPlaying(bots[4]));
  });

  test("a value that makes no sense is refused with its flag", async () => {
    const bad = [["ban", "--for", "0s"], ["grant", "--item", "potion:0"], ["teleport", "--at", "NaN,3", "vale"]];

    for (const [command, flag, ...rest] of bad) {
      assertRefused(await attempt(realm, command, bots[4], flag, ...rest), 2, flag);
    }
  });
});

test("a character who is away is granted and teleported, and finds it so on entering", async (t) => {
  const realm = await Realm.during(t);
  const guest = await Visitor.guest(realm);
  const { name } = guest.character;
  await admin(realm, "grant", name, "--gold", 1);
  const earlier = await admin(realm, "audit");

  await admin(realm, "grant", name, "--gold", 50, "--experience", 100_000, "--item", "potion:3,leather_cap");
  await admin(realm, "teleport", name, "ring", "--at", "28,39");

  assert.deepEqual(await realm.sessions(), []);
  assert.deepEqual(await admin(realm, "audit"), { ...earlier, gold: earlier.gold + 50, items: earlier.items + 4 });
  assert.ok((await guest.characters())[0].level > 1);
  const { zone, position } = await guest.enter(guest.character);
  assert.deepEqual([zone, ...position.map(Math.round)], ["ring", 28, 39]);
});

test("without a world, a ban holds until its end, and a grant is logged as unconfirmed", async (t) => {
  const realm = await Realm.during(t, { role: "orchestrator" });
  const player = await Visitor.registered(realm, "Wren", "Jenny");
  const refusal = async () => (await player.call("POST", "sessions", {})).body.code;

  assertRefused(await attempt(realm, "grant", "Jenny", "--gold", 5), 1, "not running");
  assert.deepEqual((await lastLogged(realm, 2)).map(([action]) => action), ["grant", "grant unconfirmed"]);
  await admin(realm, "ban", "Jenny");
  assert.equal(await refusal(), "banned");
  await admin(realm, "ban", "Jenny", "--for", "1s");
  await until("the ban to end", async () => (await refusal()) === "unavailable");
});

test("a game master's recovery code replaces the lost one", async (t) => {
  const realm = await Realm.during(t, { role: "orchestrator" });
  const player = await Visitor.registered(realm, "Wren", "Jenny");

  const { username, recovery_code } = await admin(realm, "recover", "Jenny", "--by-character");

  assertProblem(await player.recover("Wren", player.code, "a new password"), 403, "wrong_password");
  bodyOf(await player.recover(username, recovery_code, "a new password"), 201);
  assert.deepEqual(await lastLogged(realm, 1), [["recover", "Jenny", ""]]);
});

test("an order that cannot be logged is not carried out", async (t) => {
  const database = await newDatabase(t);
  await serving(["--database", database, "--bots", 1], async (realm) => {
    const [{ character }] = await realm.sessions();
    await sql(database, "ALTER TABLE acts ADD CHECK (false) NOT VALID");

    assertRefused(await attempt(realm, "kick", character), 1, "Nothing was done");

    assert.equal((await realm.sessions()).length, 1);
    assert.equal((await admin(realm, "audit")).ok, true);
  });
});

test("a report is inert in the terminal, whatever is stored", async (t) => {
  const database = await newDatabase(t);
  await serving(["--database", database], async (realm) => {
    const texts = [HOSTILE, HOSTILE, HOSTILE, JSON.stringify([HOSTILE])];
    const values = texts.map((text) => `convert_from(decode('${Buffer.from(text).toString("hex")}', 'hex'), 'UTF8')`);
    const columns = "ordinal, time, reporter, subject, reason, lines";
    await sql(database, `INSERT INTO reports (${columns}) VALUES (1, 0, ${values})`);

    const { output } = assertExit(await inTerminal(realm, "reports"), 0);

    assertInert(output);
    assert.equal(output.trimEnd().split("\n").length, 3);
    assertInert(assertExit(await attempt(realm, "reports"), 0).output);
  });
});

test("the audit catches what is changed behind the server's back", async (t) => {
  const database = await newDatabase(t);
  await serving(["--database", database], async (realm) => {
    await admin(realm, "grant", (await Visitor.guest(realm)).character.name, "--gold", 100, "--item", "leather_cap");
    const clean = await admin(realm, "audit");
    const faultsAfter = async (statement) => {
      await sql(database, statement);
      const audit = assertExit(await attempt(realm, "audit"), 1).json;
      return [audit.ok, audit.gold_unaccounted, audit.duplicated_items, audit.missing_items];
    };

    assert.equal(clean.ok, true);
    assert.deepEqual(await faultsAfter("UPDATE characters SET gold = gold + 7"), [false, 7, 0, 0]);
    const copy = "INSERT INTO items SELECT 1, character_id, 'potion' FROM items LIMIT 1";
    assert.deepEqual(await faultsAfter(copy), [false, 7, 1, 0]);
    assert.deepEqual(await faultsAfter("DELETE FROM items WHERE kind = 'leather_cap'"), [false, 7, 1, 1]);
  });
});

test("the audit names a receipt that is not honoured, among thousands that are", async (t) => {
  const realm = await Realm.during(t, { role: "orchestrator" });
  const { id } = (await Visitor.guest(realm)).character;
  const honest = { character: id, revision: [0, 0], gold: 0, experience: 0, trades: 0, items: {} };
  const fileOf = (receipts) => scratchFile("receipts.json", JSON.stringify(receipts));
  const audit = (receipts) => attempt(realm, "audit", "--receipts", fileOf(receipts));
  const many = Array(5000).fill(honest);

  assert.deepEqual(assertExit(await audit(many), 0).json.lost, []);
  const { ok, lost } = assertExit(await audit([...many, { ...honest, gold: 5 }]), 1).json;

  assert.deepEqual([ok, lost.map(({ character }) => character)], [false, [id]]);
  assert.match(lost[0].problem, /gold/);
  assertRefused(await audit({ bots: 3 }), 2, "receipts.json");
  assertRefused(await audit([{ ...honest, character: "Wren" }]), 2, '"Wren"');
});

test("a backup of a running realm is served again from either database", async (t) => {
  const backup = scratchFile("backup.db");
  const { token, characters } = await serving(["--bots", 5], async (realm) => {
    const player = await Visitor.registered(realm, "Wren", "Jenny");
    await admin(realm, "grant", "Jenny", "--gold", 1_000_000, "--experience", 100_000, "--item", "leather_cap");
    await admin(realm, "backup", backup);
    assertRefused(await attempt(realm, "backup", backup), 2, backup, "exists");
    await Visitor.registered(realm, "Latecomer");
    assert.equal((await realm.sessions()).length, 5);
    return { token: player.token, characters: await player.characters() };
  });
  const bytes = readFileSync(backup);

  for (const database of [`sqlite:${scratchFile("restored.db")}`, await newDatabase(t)]) {
    const restore = (file) => run(["admin", "restore", file, "--database", database]);
    assertRefused(await restore(scratchFile("cut.db", bytes.subarray(0, bytes.length / 2))), 2, "cut.db");
    assertExit(await restore(backup), 0);
    assertRefused(await restore(backup), 2, "not empty");

    await serving(["--database", database], async (realm) => {
      const logged = (await lastLogged(realm, 9)).map(([action]) => action);
      assert.deepEqual(logged, ["grant", "backup", "restore", "restore refused"]);
      const player = Object.assign(new Visitor(realm), { token });
      assert.deepEqual(await player.characters(), characters);
      bodyOf(await player.signIn("Wren"), 201);
      assertProblem(await player.signIn("Latecomer"), 403, "wrong_password");
      await admin(realm, "grant", "Jenny", "--gold", 1_000_000);
      const { ok, gold } = await admin(realm, "audit");
      assert.ok(ok && gold >= 2_000_000, `${gold} gold is stored`);
    });
  }
  assert.ok(readFileSync(backup).equals(bytes));
});

test("a backup or a restore with nothing to copy makes nothing", async (t) => {
  const [data, backup] = [scratchFolder(), scratchFile("backup.db")];

  assertRefused(await run(["admin", "backup", backup, "--data", data]), 2, "no database", "--data");
  assertRefused(await run(["admin", "backup", backup, "--database", await newDatabase(t)]), 2, "pg_dump");
  assertRefused(await run(["admin", "restore", backup, "--data", data]), 2, backup);

  assert.deepEqual([existsSync(backup), existsSync(`${data}/realm.db`)], [false, false]);
});

test("a database from a newer version is refused untouched", async (t) => {
  const database = await newDatabase(t);
  await serving(["--database", database], (realm) => Visitor.guest(realm));
  const columns = "version, description, success, checksum, execution_time";
  await sql(database, `INSERT INTO _sqlx_migrations (${columns}) VALUES (9999, 'later', true, '', 0)`);
  const tables = ["_sqlx_migrations", "signing_keys", "accounts"];
  const contents = () => Promise.all(tables.map((table) => sql(database, `TABLE ${table}`)));
  const earlier = await contents();

  assertRefused(await run(["serve", ...FREE_PORTS, "--no-render", "--database", database]), 1, "newer");

  assert.deepEqual(await contents(), earlier);
});

test("a character keeps an item while the pack does not have it", async (t) => {
  const [database, pack] = [await newDatabase(t), new Pack()];
  const heirloom = '[heirloom]\nname = "Heirloom"\ndescription = "Old."\nicon = "potion"\ncolor = "#ffffff"\n';
  writeFileSync(pack.path("items.toml"), `${heirloom}\n${readFileSync(pack.path("items.toml"), "utf8")}`);
  await resultOf(["content", "check", pack.folder]);
  const [without, withIt] = [["--database", database], ["--database", database, "--content", pack.folder]];
  const heirlooms = async () => (await sql(database, "SELECT id FROM items WHERE kind = 'heirloom'")).match(/\d+/g);
  const player = await serving(withIt, async (realm) => {
    const guest = await Visitor.guest(realm);
    await admin(realm, "grant", guest.character.name, "--item", "heirloom");
    return guest;
  });
  const { name } = player.character;
  const held = await heirlooms();
  assert.ok(held);

  const realm = await Realm.during(t, { flags: without });
  await Object.assign(player, { realm }).enter(player.character);
  await admin(realm, "grant", name, "--item", "potion");
  assertRefused(await attempt(realm, "grant", name, "--item", "heirloom"), 2, '"heirloom"');
  await realm.stop();

  await serving(withIt, async (mended) => {
    await admin(mended, "grant", name, "--gold", 1);
    assert.equal((await admin(mended, "audit")).ok, true);
  });
  assert.deepEqual(await heirlooms(), held);
});
