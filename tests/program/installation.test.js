// The Debian package and the example configuration. ops/check-install tries the package in a bare root.

import assert from "node:assert/strict";
import { execFileSync, spawnSync } from "node:child_process";
import { chmodSync, mkdirSync, mkdtempSync, readFileSync, readdirSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after, before, describe, test } from "node:test";

import { OPS } from "../support/kubernetes.js";
import { FREE_PORTS, Program, assertExit, binary, resultOf, run } from "../support/program.js";
import { Realm } from "../support/realm.js";
import { scratchFile, scratchFolder } from "../support/scratch.js";

const outputOf = (program, args, env) => execFileSync(program, args, { encoding: "utf8", env: { ...process.env, ...env } }).trim();

describe("the example configuration", () => {
  const path = join(OPS, "realmcast.example.toml");
  const example = readFileSync(path, "utf8");

  test("serves as it is", async (t) => {
    const realm = await Realm.during(t, { flags: ["--no-render", "--config", path] });

    assert.equal((await realm.api("realm")).status, 200);
  });

  test("loads with every setting in use", async () => {
    const everything = example.replace(/^#(?=\w)/gm, "");
    assert.doesNotMatch(everything, /^#.* = /m);

    // Every command checks the whole file, and this one contacts none of its addresses.
    await resultOf(["bench", "world", "--ticks", 1, "--players", 1, "--monsters", 1, "--config", scratchFile("all.toml", everything)]);
  });

  test("gives the program's own defaults, but for its examples", async () => {
    const helps = await Promise.all([["serve"], ["render"], ["admin"]].map((command) => run([...command, "--help"])));
    const flags = helps.flatMap(({ output }) => output.split(/^ +(?=--)/m));
    const defaults = example.split("\n\n").filter((paragraph) => !paragraph.startsWith("# Example"));

    for (const [, key, value] of defaults.join("\n").matchAll(/^#(\w+) = "?([^"\n]*)/gm)) {
      const help = flags.find((text) => text.split(/\s/)[0] === `--${key.replaceAll("_", "-")}`);
      assert.equal(value, /\[default: (.*?)\]/.exec(help)?.[1] ?? "false", key);
    }
  });
});

describe("the Debian package", { skip: spawnSync("dpkg-shlibdeps", ["--version"]).status !== 0 && "there is no dpkg-dev" }, () => {
  let deb, root;
  const read = (path) => readFileSync(join(root, path), "utf8");

  before(() => {
    deb = outputOf(join(OPS, "package"), [binary(), scratchFolder()], { DPKG_DEB_COMPRESSOR_TYPE: "none" });
    // Not a scratch folder, which only its owner may enter.
    root = mkdtempSync(join(tmpdir(), "realmcast-unpacked-"));
    outputOf("dpkg-deb", ["--raw-extract", deb, root]);
  });
  after(() => root && rmSync(root, { recursive: true }));

  test("depends on FFmpeg and on a Vulkan driver", () => {
    const depends = outputOf("dpkg-deb", ["--field", deb, "Depends"]);

    for (const name of [/\blibavcodec\d+/, /\blibvulkan1\b/, /\bmesa-vulkan-drivers \| vulkan-icd/]) assert.match(depends, name);
  });

  test("has completions, the example, and units that nothing enables", () => {
    for (const path of ["bash-completion/completions/realmcast", "zsh/vendor-completions/_realmcast", "fish/vendor_completions.d/realmcast.fish"]) {
      assert.match(read(`usr/share/${path}`), /max-views/);
    }
    assert.match(read("usr/share/doc/realmcast/examples/realmcast.example.toml"), /^\[serve\]/m);
    assert.match(read("usr/share/doc/realmcast/copyright"), /Permission is hereby granted/);
    for (const unit of readdirSync(join(OPS, "systemd"))) {
      assert.match(read(`lib/systemd/system/${unit}`), /^ExecStart=\/usr\/bin\/realmcast /m);
    }
    assert.deepEqual(readdirSync(join(root, "DEBIAN")), ["control", "md5sums"]);
  });

  test("serves the game from an empty folder, as an ordinary user", async (t) => {
    const cwd = join(root, "empty");
    mkdirSync(cwd);
    chmodSync(cwd, 0o777);
    const asNobody = process.getuid() === 0 ? ["setpriv", "--reuid=65534", "--regid=65534", "--clear-groups"] : [];
    const [path, ...program] = [...asNobody, join(root, "usr/bin/realmcast")];
    const start = (...args) => new Program([...program, ...args], { path, cwd, env: { HOME: cwd, XDG_CACHE_HOME: cwd } });
    const server = start("serve", ...FREE_PORTS, "--risk", "100%", "--calibrate", "never");
    t.after(() => server.kill());
    const { url } = await server.ready();

    const visit = start("loadtest", "--url", url, "--viewers", 1, "--size", "320x180", "--duration", "3s", "--json");

    assert.match(await (await fetch(url)).text(), /Play as guest/);
    const { joined, decode_errors } = assertExit(await visit.ended(), 0).json.viewers;
    assert.deepEqual({ joined, decode_errors }, { joined: 1, decode_errors: 0 });
    await server.stop();
  });
});
