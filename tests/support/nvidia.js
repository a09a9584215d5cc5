// The stand-ins for NVIDIA's libraries, and what they saw.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

import { scratchFolder } from "./scratch.js";

const WRAPPER = fileURLToPath(new URL("../../ops/with-fake-nvidia", import.meta.url));

export class FakeNvidia {
  #log = join(scratchFolder(), "nvidia.jsonl");

  /** `switches` are those of ops/with-fake-nvidia, without their prefix: `{ SESSIONS: 2 }`. */
  constructor(switches = {}) {
    const named = Object.entries({ LOG: this.#log, ...switches }).map(([name, value]) => [`FAKE_NVIDIA_${name}`, String(value)]);
    const libraries = execFileSync(WRAPPER, ["printenv", "LD_LIBRARY_PATH"], { encoding: "utf8" }).trim();
    /** What a process needs to find the driver. */
    this.env = { LD_LIBRARY_PATH: libraries, ...Object.fromEntries(named) };
  }

  /** Those of one kind so far. It fails if any call has broken the API's rules. */
  events(kind) {
    const lines = existsSync(this.#log) ? readFileSync(this.#log, "utf8").split("\n").slice(0, -1) : [];
    const events = lines.map((line) => JSON.parse(line));
    assert.deepEqual(events.filter(({ event }) => event === "misuse"), []);
    return events.filter(({ event }) => event === kind);
  }

  /** Gives a function like `events` for those that come from now on. */
  fromNow(...kinds) {
    const before = Object.fromEntries(kinds.map((kind) => [kind, this.events(kind).length]));
    return (kind) => this.events(kind).slice(before[kind]);
  }
}
