// Temporary files, which go when the tests end.

import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";

const ROOT = mkdtempSync(join(tmpdir(), "realmcast-"));
process.once("exit", () => rmSync(ROOT, { recursive: true, force: true }));

/** A new folder that holds `files`, by their paths within it. */
export function scratchFolder(files = {}) {
  const folder = mkdtempSync(join(ROOT, "test-"));
  for (const [name, contents] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), contents);
  }
  return folder;
}

/** The path of a new file. Without `contents`, it does not exist yet. */
export function scratchFile(name, contents) {
  return join(scratchFolder(contents === undefined ? {} : { [name]: contents }), name);
}
