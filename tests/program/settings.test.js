// Flags, then variables, then a file. A tiny benchmark shows which of them won.

import assert from "node:assert/strict";
import { test } from "node:test";

import { assertRefused, resultOf, run } from "../support/program.js";
import { scratchFile } from "../support/scratch.js";

const BENCH = ["bench", "world", "--ticks", 1, "--monsters", 1];

const configured = (text) => [...BENCH, "--config", scratchFile("realm.toml", text)];
const players = async (args, env) => (await resultOf(args, { env })).players;

test("a flag beats a variable, which beats the file", async () => {
  const command = configured("players = 3\n");

  assert.equal(await players(command), 3);
  assert.equal(await players(command, { REALMCAST_PLAYERS: "4" }), 4);
  assert.equal(await players([...command, "--players", 5], { REALMCAST_PLAYERS: "4" }), 5);
});

test("a command's own section beats the top of the file", async () => {
  assert.equal(await players(configured("players = 3\n[bench.world]\nplayers = 6\n")), 6);
});

test("a file saved by Notepad reads the same", async () => {
  const text = "\ufeff# Ours\r\nplayers = 3\r\n";

  for (const encoding of ["utf8", "utf16le"]) assert.equal(await players(configured(Buffer.from(text, encoding))), 3);
});

test("an unknown key is refused with its line and the nearest known one", async () => {
  const command = configured("players = 3\n\n[serve]\nlisen = '127.0.0.1:0'\n");

  assertRefused(await run(command), 2, "realm.toml:4", '"lisen"', '"listen"');
});

test("a bad value in the file is refused with its line", async () => {
  assertRefused(await run(configured("players = 3\nmax_views = 0\n")), 2, "realm.toml:2", "max_views");
});

test("a misspelt variable is refused with the nearest known one", async () => {
  const env = { REALMCAST_PLAYER: "3" };

  assertRefused(await run([...BENCH, "--players", 1], { env }), 2, "REALMCAST_PLAYER ", "REALMCAST_PLAYERS");
});

test("a file that is missing or is not TOML is named", async () => {
  assertRefused(await run([...BENCH, "--config", scratchFile("absent.toml")]), 2, "absent.toml");
  assertRefused(await run(configured("players = 3\nbots: 4\n")), 2, "realm.toml:2");
});
