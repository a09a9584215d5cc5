import assert from "node:assert/strict";
import { cpSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

import { scratchFolder } from "./scratch.js";

const BUNDLED = fileURLToPath(new URL("../../content", import.meta.url));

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
