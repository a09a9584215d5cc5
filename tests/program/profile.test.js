// Captured frame times, through `profile`.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";

import { assertExit, assertRefused, resultOf, run } from "../support/program.js";
import { scratchFile, scratchFolder } from "../support/scratch.js";
import { NEEDS_SAMPLES, sample } from "./support/samples.js";

const list = (name, times) => scratchFile(name, `frame_ms\n${times.join("\n")}\n`);

const STEADY = list("steady.csv", [18, 19, 20, 21, 22]);
const SPIKY = list("spiky.csv", [40, 40, 40, 40, 400]);
const DESKTOP = scratchFile(
  "desktop.csv",
  [
    "Application,FrameTime,CPUBusy,GPUBusy",
    ...Array(4).fill("dwm.exe,8,1,1"),
    "game.exe,10,1,2",
    "game.exe,11,2,4",
    "game.exe,12,3,6",
  ].join("\r\n"),
);

test("each file gets its figures and verdicts, in the order given", async () => {
  const [steady, spiky] = await resultOf(["profile", STEADY, SPIKY]);

  assert.deepEqual([steady.file, steady.frames, steady.p50_ms, steady.iqr_ms, steady.range_ms], [STEADY, 5, 20, 2, 4]);
  assert.ok(Math.abs(steady.p90_ms - 21.6) < 1e-9);
  const verdicts = (each) => [each.playable_good, each.playable_fast, each.variability, each.architecture];
  assert.deepEqual(verdicts(steady), [true, false, "low", "client-server"]);
  assert.deepEqual(verdicts(spiky), [false, false, "high", "offload"]);
});

test("the architecture is for the quality that is named", async () => {
  const [{ architecture }] = await resultOf(["profile", STEADY, "--quality", "fast"]);

  assert.equal(architecture, "cloud");
  assertRefused(await run(["profile", STEADY, "--quality", "ultra"]), 2, "good or fast");
});

test("the game is told from the desktop, unless another process is named", async () => {
  const [game] = await resultOf(["profile", DESKTOP]);
  const [desktop] = await resultOf(["profile", DESKTOP, "--process", "dwm"]);

  assert.deepEqual([game.process, game.frames, game.cpu_gpu_correlation], ["game.exe", 3, 1]);
  assert.match(game.notes[0], /busiest/);
  assert.deepEqual([desktop.process, desktop.frames, desktop.cpu_gpu_correlation], ["dwm.exe", 4, null]);
  assertRefused(await run(["profile", DESKTOP, "--process", "other"]), 2, "desktop.csv", "game.exe");
});

test("a person sees tables, box plots on one axis, and what was chosen", async () => {
  const { output } = assertExit(await run(["profile", STEADY, DESKTOP]), 0);

  assert.match(output, /^desktop\.csv +game\.exe +3 +11\.00 .* 1\.00$/m);
  assert.match(output, /^steady\.csv +yes +no +low +client-server$/m);
  assert.match(output, /^steady\.csv +\|.*\[.*#.*\].*\|$/m);
  assert.equal(output.match(/^ +0 .* ms$/gm).length, 1);
  assert.match(output, /^desktop\.csv: took "game\.exe"/m);
});

test("--plot draws every file, and overwrites no capture", async () => {
  const plot = scratchFile("boxes.svg");

  await resultOf(["profile", list("a&b.csv", [5, 6, 7]), SPIKY, "--plot", plot]);

  assert.match(readFileSync(plot, "utf8"), /^<svg.*a&amp;b\.csv.*spiky\.csv.*<\/svg>\s*$/s);
  assertRefused(await run(["profile", "--plot", STEADY, SPIKY]), 2, ".svg");
});

test("a bad file is refused with its line", async () => {
  assertRefused(await run(["profile", list("bad.csv", [16, "slow"]), "--json"]), 2, "bad.csv:3", "slow");
  assertRefused(await run(["profile", scratchFile("absent.csv")]), 2, "absent.csv", "cannot be read");
  assertRefused(await run(["profile", scratchFolder()]), 2, "cannot be read");
});

test("bad files do not cost the good ones their results", async () => {
  const files = [scratchFile("empty.csv", ""), STEADY, scratchFile("absent.csv")];

  const { json, log } = assertExit(await run(["profile", ...files, "--json"]), 2);

  assert.deepEqual([json.length, json[0].file], [1, STEADY]);
  assert.match(log, /^error: .*empty\.csv.*\nerror: .*absent\.csv/m);
});

test("real captures give their known figures", NEEDS_SAMPLES, async () => {
  const folder = sample("frametimes");
  const lines = readFileSync(join(folder, "expected.csv"), "utf8").trim().split(/\r?\n/);
  const [names, ...rows] = lines.map((line) => line.split(","));

  const results = await resultOf(["profile", ...rows.map(([file]) => join(folder, file))]);

  for (const [index, [file, process, ...figures]] of rows.entries()) {
    assert.equal(results[index].process ?? "", process);
    for (const [column, name] of names.slice(2).entries()) {
      assert.ok(Math.abs(results[index][name] - Number(figures[column])) < 0.001, `${file}: ${name}`);
    }
  }
});
