// Choosing the device that a render node draws on.

import assert from "node:assert/strict";
import { test } from "node:test";

import { assertRefused, resultOf, run } from "../support/program.js";
import { Realm } from "../support/realm.js";

test("a node streams from the OpenGL adapter that the doctor lists, and the admin sees which", async (t) => {
  const adapter = (await resultOf(["doctor", "--quick"])).adapters.find(({ api }) => api === "gl");
  if (!adapter) return t.skip("this machine has no OpenGL adapter");
  const realm = await Realm.during(t, { flags: ["--no-render"], nodes: [["--adapter", adapter.index]] });

  const { viewers, errors } = await realm.resultOf(["loadtest", "--viewers", 1, "--size", "320x180", "--duration", "3s"]);

  assert.deepEqual([viewers.joined, viewers.decode_errors, errors], [1, 0, 0]);
  assert.ok(viewers.fps.p50 > 0);
  const [node, ...others] = await realm.resultOf(["admin", "nodes"]);
  assert.deepEqual([node.adapter, others], [`${adapter.name} through GL`, []]);
});

test("a node with an unknown adapter is refused with those that there are, and is never listed", async (t) => {
  const { adapters } = await resultOf(["doctor", "--quick"]);
  const realm = await Realm.during(t, { flags: ["--no-render"] });
  const joining = ["render", "--join", await realm.busAddress(), "--data", realm.data];

  for (const unknown of ["Voodoo2", adapters.length]) {
    const node = await run([...joining, "--adapter", unknown]);

    assertRefused(node, 2, `"${unknown}"`, ...adapters.map(({ index, name }) => `${index} ${name}`));
  }
  assert.deepEqual(await realm.resultOf(["admin", "nodes"]), []);
});
