// The benchmarks give the fields that scripts read. How fast they run is not judged here.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";

import { assertRefused, resultOf, run } from "../support/program.js";
import { scratchFile } from "../support/scratch.js";
import { assertFigures } from "./support/figures.js";
import { NEEDS_SAMPLES, sample } from "./support/samples.js";

const WALLED_MAP = "type octile\nheight 3\nwidth 5\nmap\n...@.\n...@.\n...@.\n";

/** The command that finds each of `trips`, written "startX startY goalX goalY length". */
function paths(map, trips) {
  const rows = trips.map((trip) => `0 walled.map 5 3 ${trip}\n`.replaceAll(" ", "\t"));
  return ["bench", "paths", scratchFile("walled.map", map), scratchFile("walled.scen", `version 1\n${rows.join("")}`)];
}

for (const layout of ["spread", "crowd"]) {
  test(`bench world measures a small ${layout}`, async () => {
    const result = await resultOf(["bench", "world", "--layout", layout, "--players", 40, "--monsters", 40, "--ticks", 30]);

    for (const figures of [result, result.results[0]]) {
      assertFigures(figures, ["tick_ms.p50", "tick_ms.p99", "bytes_per_update", "kills"]);
    }
  });
}

test("bench render measures our way, and the plain way unless told not to", async () => {
  const command = ["bench", "render", "--views", 2, "--size", "320x180", "--frames", 3];

  assertFigures(await resultOf(command), ["cpu_ms_per_frame", "baseline_cpu_ms_per_frame"]);
  assert.equal((await resultOf([...command, "--no-baseline"])).baseline_cpu_ms_per_frame, null);
});

test("bench paths gives lengths in the file's order, and null behind a wall", async () => {
  const { lengths } = await resultOf(paths(WALLED_MAP, ["0 0 2 0 2", "0 0 4 0 0", "0 0 2 2 2.828", "1 1 1 1 0"]));

  assert.deepEqual(lengths.map((length) => length?.toFixed(3) ?? null), ["2.000", null, "2.828", "0.000"]);
});

test("bench paths names the line that it cannot use", async () => {
  assertRefused(await run(paths(WALLED_MAP.replace("@", "?"), ["0 0 2 0 2"])), 2, "walled.map:5");
  assertRefused(await run(paths(WALLED_MAP, ["0 0 2 0 2", "0 0 9 0 9"])), 2, "walled.scen:3");
});

test("bench paths matches the Moving AI Lab's lengths", NEEDS_SAMPLES, async () => {
  for (const map of ["maps/arena.map", "maps/den312d.map"].map(sample)) {
    const rows = readFileSync(`${map}.scen`, "utf8").trim().split("\n").slice(1);

    const { lengths } = await resultOf(["bench", "paths", map, `${map}.scen`]);

    assert.equal(lengths.length, rows.length);
    rows.forEach((row, index) => assert.ok(Math.abs(lengths[index] - row.split("\t").at(-1)) < 0.01, row));
  }
});

test("bench render on the null adapter measures the renderer alone, with as many characters as it is told", async () => {
  const flags = ["--adapter", "null", "--encoder", "none", "--views", 3, "--frames", 3];

  const [few, many] = await Promise.all([3, 300].map((count) => resultOf(["bench", "render", ...flags, "--characters", count])));

  assert.deepEqual([many.api, many.encoder, many.frame_path], ["null", "none", "cpu"]);
  assert.deepEqual([many.encode_cpu_ms_per_frame, many.gpu_ms_per_frame, many.psnr_db], [0, null, null]);
  assert.equal(many.read_back_bytes_per_frame, 768 * 360 * 1.5, "it is not converted as on a GPU");
  assert.ok(many.cpu_ms_per_frame > 0 && few.characters_drawn <= 3 && many.characters_drawn > 10);
});
