// Recording a run, and running it again.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { before, describe, test } from "node:test";

import { FREE_PORTS, assertRefused, resultOf, run } from "../support/program.js";
import { Realm } from "../support/realm.js";
import { scratchFile } from "../support/scratch.js";

describe("a recorded battle", () => {
  const path = scratchFile("battle.rec");
  const replay = (bytes) => run(["replay", scratchFile("other.rec", bytes), "--json"]);
  let recording;

  before(async () => {
    const realm = await Realm.start({ flags: ["--no-render", "--bots", 3, "--record", path] });
    await realm.resultOf(["loadtest", "--bots", 10, "--duration", "2s"]).finally(() => realm.stop());
    recording = readFileSync(path);
  });

  test("comes out the same", async () => {
    const { ticks, matches } = await resultOf(["replay", path]);

    assert.ok(ticks > 0);
    assert.equal(matches, true);
  });

  test("is found out when its last state hash is not the world's", async () => {
    const altered = Buffer.from(recording);
    altered[altered.length - 1] ^= 1;

    const { status, json } = await replay(altered);

    assert.deepEqual([status, json.matches, json.first_mismatch], [1, false, json.ticks]);
  });

  test("still replays when a crash has cut off its end", async () => {
    const { matches, cut_short } = (await replay(recording.subarray(0, -1))).json;

    assert.deepEqual({ matches, cut_short }, { matches: true, cut_short: true });
  });

  test("is refused when it is damaged", async () => {
    const overwritten = Buffer.from(recording).fill(0xc1, recording.length - 3000, recording.length - 1000);

    assertRefused(await replay(overwritten), 2, "other.rec", "damaged");
    assertRefused(await replay(recording.subarray(0, 100)), 2, "other.rec", "damaged");
  });

  test("cannot be mistaken for another kind of file", async () => {
    for (const text of ["", "Dear diary, today I slew eleven slimes.\n"]) {
      assertRefused(await replay(text), 2, "other.rec", "not a recording");
    }
  });

  test("is not overwritten by the next run", async () => {
    assertRefused(await run(["serve", ...FREE_PORTS, "--no-render", "--record", path]), 2, path);

    assert.ok(readFileSync(path).equals(recording));
  });
});
