// A studio's own game: a pack that shares nothing with the bundled one.

import assert from "node:assert/strict";
import { join } from "node:path";
import { after, before, describe, test } from "node:test";
import { fileURLToPath } from "node:url";

import { assertExit } from "../support/program.js";
import { Realm } from "../support/realm.js";
import { scratchFile, scratchFolder } from "../support/scratch.js";
import { DEADLINE_MS } from "../support/wait.js";
import { decodeFrames, difference } from "./support/ffmpeg.js";

const OUTPOST = fileURLToPath(new URL("../packs/outpost", import.meta.url));

describe("a realm with a second pack", () => {
  let realm;
  before(async () => (realm = await Realm.start({ flags: ["--content", OUTPOST] })));
  after(() => realm?.stop());

  test("is played to its end by a bot, and stores what the bot earned", async () => {
    const receipts = scratchFile("receipts.json");

    const tester = realm.tool(["loadtest", "--scenario", "adventure", "--bots", 1, "--receipts", receipts]);

    const { bots } = assertExit(await tester.ended(5 * DEADLINE_MS), 0).json;
    assert.ok(bots.quests_in_pack > 0 && bots.kills > 0);
    assert.equal(bots.quests_finished, bots.quests_in_pack);
    assert.ok((await realm.resultOf(["admin", "audit", "--receipts", receipts])).items > 0);
  });

  test("shows a viewer pictures that move", async () => {
    const folder = scratchFolder();
    const watching = ["--viewers", 1, "--size", "320x180", "--record", folder, "--duration", "4s"];

    const { viewers } = await realm.resultOf(["loadtest", "--scenario", scratchFile("visit.toml", ""), ...watching]);

    assert.deepEqual([viewers.joined, viewers.decode_errors], [1, 0]);
    const [first, ...later] = decodeFrames(join(folder, "viewer-1.mp4"));
    assert.ok(later.some((frame) => difference(first, frame) > 0.05));
  });
});
