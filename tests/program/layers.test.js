// Which crate may import which. A new edge is a decision, and is made here.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { test } from "node:test";

const SHARED = {
  protocol: [],
  telemetry: [],
  frametime: [],
  navigation: ["protocol"],
  bus: ["protocol"],
  link: ["protocol"],
  store: ["protocol"],
  codec: ["protocol"],
  content: ["protocol", "navigation"],
  physics: ["protocol", "bus", "telemetry"],
  scripts: ["protocol", "bus", "content", "telemetry"],
  renderer: ["protocol", "codec", "content", "navigation", "telemetry"],
  replica: ["protocol", "bus", "content", "navigation", "link", "telemetry"],
};

/** They meet in `protocol`, and a render node has neither rules nor a database. */
const SERVICES = {
  "game-server": ["protocol", "bus", "content", "navigation", "link", "physics", "scripts", "store", "telemetry"],
  "render-node": ["protocol", "bus", "codec", "content", "navigation", "renderer", "replica", "telemetry"],
  orchestrator: ["protocol", "bus", "content", "frametime", "store", "telemetry"],
};

const BELOW_THE_TOOLS = Object.keys({ ...SHARED, ...SERVICES });
const ALLOWED = { ...SHARED, ...SERVICES, loadtest: BELOW_THE_TOOLS, realmcast: [...BELOW_THE_TOOLS, "loadtest"] };

/** These may touch no socket, so they may not even have the means. */
const WITHOUT_IO = ["protocol", "navigation", "content", "frametime"];

const short = (name) => name.replace(/^realmcast-/, "");
const metadata = execFileSync(process.env.CARGO ?? "cargo", ["metadata", "--no-deps", "--offline", "--format-version=1"]);
const crates = JSON.parse(metadata).packages;

test("each crate imports only those that it may, in its tests too", () => {
  assert.deepEqual(crates.map(({ name }) => short(name)).sort(), Object.keys(ALLOWED).sort());
  for (const { name, dependencies } of crates) {
    const own = dependencies.filter(({ path }) => path).map((dependency) => short(dependency.name));
    assert.deepEqual(own.filter((other) => !ALLOWED[short(name)].includes(other)), [], name);
  }
});

test("the crates of plain data have no runtime", () => {
  for (const { name, dependencies } of crates.filter((one) => WITHOUT_IO.includes(short(one.name)))) {
    assert.deepEqual(dependencies.filter((one) => /^(tokio|axum|sqlx|reqwest)/.test(one.name)), [], name);
  }
});
