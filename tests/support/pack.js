import assert from "node:assert/strict";
import { cpSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

import { scratchFolder } from "./scratch.js";

const BUNDLED = fileURLToPath(new URL("../../content", import.meta.url));

const SAMPLES = process.env.REALMCAST_TEST_DATA;

/** The reason to skip a test that needs files from outside the project, if there is one. */
export const withoutSamples = !SAMPLES && "REALMCAST_TEST_DATA is not set";

/** The bytes of such a file. */
export const readSample = (name) => readFileSync(join(SAMPLES, name));

/** A studio's copy of the bundled game, with `files` added. */
export class Pack {
  constructor(files) {
    this.folder = scratchFolder(files);
    cpSync(BUNDLED, this.folder, { recursive: true });
  }

  path(file) {
    return join(this.folder, file);
  }

  /** Replaces the first match of the pattern `old`, and says where it was. */
  edit(file, old, replacement) {
    const text = readFileSync(this.path(file), "utf8");
    assert.match(text, old);
    writeFileSync(this.path(file), text.replace(old, replacement));
    return { file: this.path(file), line: text.slice(0, text.search(old)).split("\n").length };
  }
}
