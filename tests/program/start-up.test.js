// Starting a server: what it makes, and the one message that it gives when it cannot start.

import assert from "node:assert/strict";
import { readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";

import { FREE_PORTS, assertRefused, resultOf, run } from "../support/program.js";
import { Realm } from "../support/realm.js";
import { scratchFile } from "../support/scratch.js";
import { Pack } from "./support/pack.js";

const serve = (flags, env) => run(["serve", ...FREE_PORTS, ...flags], { env });

test("a port in use is named, with the flag that chooses another", async (t) => {
  const first = await Realm.during(t, { role: "orchestrator" });
  const [page, bus] = [new URL(first.url).host, await first.busAddress()];

  assertRefused(await run(["serve", "--listen", page, "--bus", "127.0.0.1:0"]), 1, page, "in use", "--listen");
  assertRefused(await run(["serve", "--listen", "127.0.0.1:0", "--bus", bus]), 1, bus, "in use", "--bus");
});

test("a machine without a graphics driver is told what to install", async () => {
  const nowhere = scratchFile("absent.json");
  const env = { VK_ICD_FILENAMES: nowhere, VK_DRIVER_FILES: nowhere, __EGL_VENDOR_LIBRARY_FILENAMES: nowhere };

  assertRefused(await serve([], env), 1, "Vulkan", "mesa-vulkan-drivers");
  assertRefused(await run(["doctor"], { env }), 1, "Vulkan", "mesa-vulkan-drivers");
});

test("a bad value is refused with its flag", async () => {
  for (const [flag, value] of [["--max-views", "0"], ["--bots", "many"], ["--encoder", "h264_magic"], ["--log", "loud"]]) {
    assertRefused(await serve([flag, value]), 2, flag, value);
  }
});

test("an adapter that is not there is refused with those that are", async () => {
  assertRefused(await serve(["--adapter", "Voodoo2"]), 2, "Voodoo2", "There are");
});

test("a bad content file is refused with its line", async () => {
  const pack = new Pack();
  const { file, line } = pack.edit("skills.toml", /range = [\d.]+/, "range = -3");

  assertRefused(await serve(["--content", pack.folder]), 2, `${file}:${line}`, "range", "-3");
});

test("a short secret is refused, and is not repeated", async () => {
  for (const variable of ["REALMCAST_SECRET", "REALMCAST_ADMIN_TOKEN"]) {
    const server = await serve([], { [variable]: "hunter2" });

    assertRefused(server, 2, variable, "short");
    assert.doesNotMatch(server.log, /hunter2/);
  }
});

test("--require-hardware refuses a machine that draws in software", async (t) => {
  const { adapters } = await resultOf(["doctor", "--quick"]);
  if (!adapters.every(({ software }) => software)) return t.skip("this machine has a GPU");

  assertRefused(await serve(["--require-hardware"]), 1, "software", "--require-hardware");
});

test("generated secrets are for their owner's eyes only", async (t) => {
  const { data, server } = await Realm.during(t, { flags: ["--no-render"] });

  for (const path of [join(data, "secret"), join(data, "admin-token")]) {
    assert.equal(statSync(path).mode & 0o777, 0o600);
    assert.ok(!server.log.includes(readFileSync(path, "utf8").trim()), `${path} is in the log`);
  }
  assert.match(server.output, /^ready http:\/\/127\.0\.0\.1:\d+\n$/);
});

test("the doctor lists the adapters, and gives a reason for each encoder in the order of choice", async () => {
  const { adapters, encoders } = await resultOf(["doctor", "--quick"]);

  assert.ok(adapters.length > 0 && adapters.every(({ name }) => name));
  assert.deepEqual(encoders.map(({ name }) => name), ["h264_nvenc", "h264_vaapi", "h264_qsv", "libx264", "libvpx"]);
  assert.ok(encoders.every(({ usable, reason }) => typeof usable === "boolean" && reason));
  for (const { name, usable, reason } of encoders.slice(-2)) assert.ok(usable, `${name}: ${reason}`);
});
