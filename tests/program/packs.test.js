// A studio's content pack: checking it, and playing it.

import assert from "node:assert/strict";
import { appendFileSync, readdirSync, readFileSync, symlinkSync } from "node:fs";
import { basename, dirname, join, relative } from "node:path";
import { test } from "node:test";

import { assertExit, assertRefused, resultOf, run } from "../support/program.js";
import { Realm } from "../support/realm.js";
import { scratchFile, scratchFolder } from "../support/scratch.js";
import { decodeFrames, plainPng, writeBeep } from "./support/ffmpeg.js";
import { Box } from "./support/gltf.js";
import { BUNDLED, Pack } from "./support/pack.js";

async function problemsOf({ folder }) {
  return assertExit(await run(["content", "check", folder, "--json"]), 2).json.problems;
}

/** The pack has one problem, which names `file` and matches `reason`. */
async function assertOneProblem(pack, file, reason) {
  const problems = await problemsOf(pack);
  assert.equal(problems.length, 1, JSON.stringify(problems));
  assert.ok(`${problems[0].file} ${problems[0].message}`.includes(file), JSON.stringify(problems));
  assert.match(problems[0].message, reason);
}

function replaceSwing(pack, file) {
  pack.edit("sounds.toml", /\[swing\]\n.*/, `[swing]\nfile = "${file}"`);
}

/** Every file under `folder`, by its path within it. */
function filesIn(folder) {
  const files = readdirSync(folder, { recursive: true, withFileTypes: true }).filter((entry) => entry.isFile());
  const paths = files.map(({ parentPath, name }) => join(parentPath, name));
  return new Map(paths.map((path) => [relative(folder, path), readFileSync(path)]));
}

test("the bundled game is exported whole, and has no problems", async () => {
  const bundled = filesIn(BUNDLED);

  for (const folder of [scratchFolder(), join(scratchFolder(), "new/my game")]) {
    assert.deepEqual(await resultOf(["content", "export", folder]), { folder, files: bundled.size });

    assert.deepEqual(filesIn(folder), bundled);
    assert.deepEqual(await resultOf(["content", "check", folder]), { problems: [] });
  }
});

test("an export overwrites nothing", async () => {
  const folder = scratchFolder({ "pack.toml": "mine" });

  assertRefused(await run(["content", "export", folder]), 2, folder, "not empty");
  assertRefused(await run(["content", "export", join(folder, "pack.toml")]), 2, "pack.toml");

  assert.deepEqual(filesIn(folder), new Map([["pack.toml", Buffer.from("mine")]]));
});

test("every problem is reported at once, each with its file and line", async () => {
  const pack = new Pack();
  const mistakes = [
    [pack.edit("skills.toml", /range = [\d.]+/, "range = -3"), /range.*-3/],
    [pack.edit("classes.toml", /"frost_nova"/, '"frost_nowa"'), /frost_nowa.*frost_nova/],
    [pack.edit("monsters.toml", /^health/m, "helth"), /helth.*health/],
    [pack.edit("quests.toml", /item = "leather_cap"/, 'item = "leather_cat"'), /leather_cat.*leather_cap/],
    [pack.edit("zones/market.toml", /villager = "peddler", at = \[.*?\]/, 'villager = "peddler", at = [6, 6]'), /peddler.*walked/],
  ];
  appendFileSync(pack.path("zones/market.toml"), "\nponds = [{ at = [6, 6], radius = 5 }]\n");

  const problems = await problemsOf(pack);

  assert.equal(problems.length, mistakes.length, JSON.stringify(problems));
  for (const [{ file, line }, words] of mistakes) {
    const problem = problems.find((found) => found.file === file);
    assert.equal(problem?.line, line, file);
    assert.match(problem.message, words);
  }
});

test("a heightmap is a PNG within the pack", async () => {
  const pack = new Pack({ "zones/photo.png": "\u00ff\u00d8" });
  pack.edit("zones/wilds.toml", /zones\/wilds.png/, "zones/photo.png");

  await assertOneProblem(pack, "photo.png", /not a whole PNG/);
});

test("a model's path may not leave the pack", async () => {
  const outside = scratchFile("box.glb", new Box().glb());

  for (const path of [outside, `../${basename(dirname(outside))}/box.glb`]) {
    const pack = new Pack();
    pack.dressWarrior(path);
    await assertOneProblem(pack, "box.glb", /leaves the pack/);
  }
});

test("a link may not leave the pack", async () => {
  const pack = new Pack();
  symlinkSync(scratchFile("box.glb", new Box().glb()), pack.path("models/box.glb"));
  pack.dressWarrior("models/box.glb");

  await assertOneProblem(pack, "box.glb", /leaves the pack/);
});

test("a broken model is named", async () => {
  const pack = new Pack({ "models/box.glb": new Box().glb().subarray(0, -40) });
  pack.dressWarrior("models/box.glb");

  await assertOneProblem(pack, "box.glb", /cut short/);
});

test("a state that is mapped to no animation is refused with the nearest one", async () => {
  const pack = new Pack({ "models/box.glb": new Box().skinned().glb() });
  pack.dressWarrior("models/box.glb", 'animations = { attack = "Bouw" }');

  await assertOneProblem(pack, "models.toml", /Bouw.*Bow/);
});

test("a sound that is not one is named", async () => {
  const pack = new Pack({ "beep.wav": "RIFF" });
  replaceSwing(pack, "beep.wav");

  await assertOneProblem(pack, "beep.wav", /WAV/i);
});

test("a render node that has only joined shows a viewer the pack's own model", async (t) => {
  const pack = new Pack({ "models/box.glb": new Box().skinned().textured(plainPng("magenta")).glb() });
  pack.dressWarrior("models/box.glb", 'animations = { idle = "Bow", run = "Bow", attack = "Bow" }');
  writeBeep(pack.path("beep.wav"));
  replaceSwing(pack, "beep.wav");
  const realm = await Realm.during(t, { flags: ["--no-render", "--content", pack.folder], nodes: [[]] });
  const videos = scratchFolder();

  await realm.resultOf(["loadtest", "--viewers", 1, "--size", "320x180", "--duration", "2s", "--record", videos]);

  const isMagenta = ([red, green, blue]) => Math.min(red, blue) > green + 80;
  assert.ok(decodeFrames(join(videos, "viewer-1.mp4")).some((frame) => frame.filter(isMagenta).length > 10));
});
