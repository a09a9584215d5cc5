// The maze as a benchmark, and as a device's calibration. How fast it runs is not judged here.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";

import { assertRefused, resultOf, run } from "../support/program.js";
import { Realm } from "../support/realm.js";
import { scratchFile } from "../support/scratch.js";
import { until } from "../support/wait.js";
import { assertFigures } from "./support/figures.js";

test("bench maze accounts for a frame's time, and plays the same each time", async () => {
  const [command, plot] = [["bench", "maze", "--frames", 40, "--size", "320x180"], scratchFile("maze.svg")];

  const { results, score } = await resultOf([...command, "--mazes", "1,3", "--architecture", "--plot", plot]);
  const [again] = (await resultOf([...command, "--mazes", 3])).results;

  assert.deepEqual(results.map(({ mazes, quality }) => [mazes, quality]), [[1, "low"], [3, "low"]]);
  for (const result of results) {
    assertFigures(result, ["frame_ms.mean", "frame_ms.p50", "frame_ms.p90", "score", "architectures.streamed_cpu_ms.mean"]);
    assertFigures(result.components, ["scripts", "ai", "physics", "animation", "render_world", "audio", "encoding"]);
    const sum = Object.values(result.components).reduce((total, ms) => total + ms);
    assert.ok(Math.abs(sum / result.frame_ms.mean - 1) < 0.1, `${sum} of ${result.frame_ms.mean}`);
  }
  assert.ok(score > 0 && again.points > 0);
  assert.equal(again.state_hash, results[1].state_hash);
  assert.match(readFileSync(plot, "utf8"), /render_world/);
  assertRefused(await run(["bench", "maze", "--mazes", 8]), 2, "--mazes");
});

test("the farm calibrates a device once, and again when it is told to", async (t) => {
  const realm = await Realm.during(t, { role: "orchestrator" });
  const scoreOf = async (name, when) => {
    const node = await realm.add("render", ["--name", name, "--calibrate", when]);
    const listed = async () => (await realm.resultOf(["admin", "nodes"])).find((one) => one.name === name);
    return { score: (await until(`${name} to be listed`, listed)).score, measured: node.log.includes("calibrating") };
  };

  const first = await scoreOf("first", "once");

  assert.ok(first.measured && first.score > 0);
  assert.deepEqual(await scoreOf("second", "once"), { score: first.score, measured: false });
  assert.deepEqual(await scoreOf("unrated", "never"), { score: null, measured: false });
  assert.ok((await scoreOf("again", "always")).measured);
});

test("the doctor counts the players at each preset", async () => {
  const { score, capacity } = await resultOf(["doctor"]);

  assert.ok(score > 0);
  assert.deepEqual([...new Set(capacity.map(({ quality }) => quality))], ["low", "medium", "high"]);
  assert.ok(capacity.every(({ players, cpu_ms_per_frame: ms }) => Number.isInteger(players) && ms > 0));
});
