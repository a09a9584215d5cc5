// Writes the snapshots anew. A line that this removes is a promise broken, so read the diff.
//
//   REALMCAST_BIN=target/release/realmcast npm run compatibility:snapshots

import { writeFileSync } from "node:fs";

import { SURFACES, snapshotOf } from "./support/surfaces.js";

for (const [name, surface] of Object.entries(SURFACES)) {
  const lines = await surface();
  writeFileSync(snapshotOf(name), `${lines.join("\n")}\n`);
  console.log(`${name}: ${lines.length} lines`);
}
