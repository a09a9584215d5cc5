// The ARCODE benchmark on a tiny case. What it saves there is not judged, only that it measures truly.

import assert from "node:assert/strict";
import { readFileSync, readdirSync } from "node:fs";
import { basename } from "node:path";
import { test } from "node:test";

import { assertRefused, resultOf, run } from "../support/program.js";
import { scratchFile, scratchFolder } from "../support/scratch.js";
import { lumaPlanes } from "./support/ffmpeg.js";
import { assertFigures } from "./support/figures.js";

const TINY = ["bench", "arcode", "--quick", "--size", "320x180", "--duration", "200ms"];
const FRAMES = 12;

/** From the mean squared error of all the pixels. */
function psnr(one, other) {
  const squares = one.reduce((sum, level, index) => sum + (level - other[index]) ** 2, 0);
  return 10 * Math.log10((255 ** 2 * one.length) / squares);
}

for (const codec of ["h264", "h265"]) {
  test(`bench arcode keeps ${codec} clips in which FFmpeg finds the same quality`, async () => {
    const [folder, plot] = [scratchFolder(), scratchFile("curves.svg")];

    const { results } = await resultOf([...TINY, "--codec", codec, "--keep", folder, "--plot", plot]);

    const [{ scenario, points }] = results;
    assert.deepEqual([scenario, results[0].codec, points.length], ["main", codec, 5 * 4]);
    assertFigures(results[0], ["error_px.fight_p99", "control_error_px.fight_p99", "control.interval_ms"]);
    for (const point of points.filter(({ mode }) => ["baseline", "arcode"].includes(mode))) {
      const [source, decoded] = [point.reference, point.encoded].map(lumaPlanes);
      assert.deepEqual([source.length, decoded.length], Array(2).fill(FRAMES * 320 * 180));
      assert.ok(Math.abs(psnr(source, decoded) - point.psnr_db) < 0.01, point.encoded);
    }
    const named = new Set(points.flatMap(({ reference, encoded }) => [basename(reference), basename(encoded)]));
    assert.deepEqual(new Set(readdirSync(folder)), named);
    assert.match(readFileSync(plot, "utf8"), /<svg[^]*baseline/);
  });
}

test("bench arcode scores regions of interest apart", async () => {
  const { points, regions } = await resultOf([...TINY, "--scenario", "skills", "--mode", "regions"]);

  assert.deepEqual(Object.keys(regions), ["overall", "within_regions"]);
  for (const point of points.filter(({ mode }) => ["arcode", "regions"].includes(mode))) {
    assertFigures(point, ["psnr_db", "regions_psnr_db"]);
    assert.equal(point.encoded, null);
  }
});

test("bench arcode names its scenarios to someone who asks for another", async () => {
  assertRefused(await run([...TINY, "--scenario", "raid"]), 2, "raid", "travelling");
});
