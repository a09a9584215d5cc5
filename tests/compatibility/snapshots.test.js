// Commands, flags, routes and fields may be added, but none may go.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";

import { SURFACES, snapshotOf } from "./support/surfaces.js";

for (const [name, surface] of Object.entries(SURFACES)) {
  test(`everything in the snapshot "${name}" is still there`, async (t) => {
    const promised = readFileSync(snapshotOf(name), "utf8").trim().split("\n");

    const present = await surface();

    assert.deepEqual(promised.filter((line) => !present.includes(line)), []);
    const added = present.length - promised.length;
    if (added > 0) t.diagnostic(`${added} lines are not guarded yet: run npm run compatibility:snapshots`);
  });
}
