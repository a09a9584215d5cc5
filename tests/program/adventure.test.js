// Bots on an adventure in a real realm. The whole chain is played in virtual time, by a Rust test.

import assert from "node:assert/strict";
import { test } from "node:test";
import { fileURLToPath } from "node:url";

import { assertExit } from "../support/program.js";
import { Realm } from "../support/realm.js";
import { DEADLINE_MS } from "../support/wait.js";

const OUTPOST = fileURLToPath(new URL("../packs/outpost", import.meta.url));

test("three bots form a party and finish every quest, which ends the test", async (t) => {
  const realm = await Realm.during(t, { flags: ["--no-render", "--content", OUTPOST] });

  const tester = await realm.tool(["loadtest", "--scenario", "adventure"]).ended(5 * DEADLINE_MS);

  const { bots } = assertExit(tester, 0).json;
  assert.deepEqual([bots.joined, bots.joined_parties, bots.quests_finished], [3, 3, 3 * bots.quests_in_pack]);
});
