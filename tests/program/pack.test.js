// Planning capacity from files of frame times, and the benchmark of the rule behind it.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";

import { assertExit, assertRefused, resultOf, run } from "../support/program.js";
import { scratchFile, scratchFolder } from "../support/scratch.js";
import { assertFigures } from "./support/figures.js";

const PACK = ["pack", "--budget-ms", 33.3, "--risk", 0.01];

function frameTimes(costOf, frames) {
  return `frame_ms\n${Array.from({ length: frames }, (_, frame) => `${costOf(frame)}\n`).join("")}`;
}

function session(costOf, frames = 600) {
  return scratchFile("session.csv", frameTimes(costOf, frames));
}

/** A player whose fight takes the 60 frames from `start`. */
function fighter(start) {
  return session((frame) => (frame >= start && frame < start + 60 ? 20 : 5));
}

test("pack puts players of different fights together, and parts those of one", async () => {
  const result = await resultOf([...PACK, ...[0, 0, 300, 300].map(fighter)]);

  assert.equal(JSON.stringify(result.devices), "[[0,2],[1,3]]");
  assert.deepEqual(result.late_share, [0, 0]);
  assert.equal(result.devices_by_peak, 4);
});

test("pack takes fewer devices at a greater risk", async () => {
  const result = await resultOf(["pack", "--budget-ms", 33.3, "--risk", "15%", fighter(0), fighter(0)]);

  assert.deepEqual(result.devices, [[0, 1]]);
  assert.deepEqual(result.late_share, [0.1]);
});

test("pack warns of a session that is late alone, and gives it a device", async () => {
  const files = [session(() => 2), session(() => 50), session(() => 2)];

  const { json, log } = assertExit(await run([...PACK, ...files, "--json"]), 0);

  assert.deepEqual(json.devices, [[0, 2], [1]]);
  assert.deepEqual(json.oversized, [1]);
  assert.ok(log.includes(`warning: ${files[1]}`), log);
});

test("a short file does not hide the later spikes of the others", async () => {
  const { json, log } = assertExit(await run([...PACK, session(() => 1, 50), fighter(300), fighter(300), "--json"]), 0);

  assert.equal(json.devices.length, 2);
  assert.match(log, /has 50 frames.*repeated/);
});

test("pack shows a person each device's files", async () => {
  const file = fighter(0);

  const { output } = assertExit(await run([...PACK, file]), 0);

  assert.ok(output.includes(file) && output.includes("Devices: 1."), output);
});

test("pack names the setting or the file that it cannot use", async () => {
  const file = fighter(0);

  assertRefused(await run(["pack", "--budget-ms", 0, file]), 2, "--budget-ms", "above 0");
  assertRefused(await run(["pack", "--risk", 1.5, file]), 2, "--risk", "0.01 or 1%");
  assertRefused(await run(["pack", "--risk", -0.1, file]), 2, "--risk", "0.01 or 1%");
  assertRefused(await run([...PACK, file, scratchFile("missing.csv")]), 2, "missing.csv");
  assertRefused(await run(PACK), 2, "FILE");
});

test("bench pack compares the rules on a folder of captures, and draws them", async () => {
  const folder = scratchFolder({ "game.csv": frameTimes((frame) => 8 + (frame % 7), 1500), "notes.txt": "Ultra" });
  const plot = scratchFile("packing.svg");

  const result = await resultOf(["bench", "pack", folder, "--no-battle", "--sessions", 40, "--plot", plot]);

  assert.equal(result.results.map(({ workload }) => workload).join(), "steady,fights");
  assertFigures(result, ["devices", "ratio", "late_percent", "placement.new_session_us.p50"]);
  assert.equal(result.rules.map(({ rule }) => rule).join(), "ours,ours_on_arrival,fixed_slices,peak,summed_p90,mean");
  assert.match(readFileSync(plot, "utf8"), /^<svg[^]*summed p90[^]*<\/svg>/);
});

test("bench pack says when it has nothing to cut sessions from", async () => {
  assertRefused(await run(["bench", "pack", "--no-battle"]), 2, "--no-battle");
  assertRefused(await run(["bench", "pack", scratchFolder()]), 2, "no capture");
  assertRefused(await run(["bench", "pack", session(() => 2)]), 2, "600 frames");
});
