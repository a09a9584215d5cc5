// The Compose file, the systemd units, the alerts and the dashboard, checked by the tools that read
// them and against the program's own flags and metrics. The chart is in kubernetes.test.js.

import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { readFileSync, readdirSync } from "node:fs";
import { join, resolve } from "node:path";
import { test } from "node:test";
import { promisify } from "node:util";

import { OPS, lackOfTools, runTool } from "../support/kubernetes.js";
import { assertExit, run } from "../support/program.js";
import { Realm } from "../support/realm.js";
import { scratchFile, scratchFolder } from "../support/scratch.js";

const COMPOSE_SETTINGS = {
  REALMCAST_SECRET: "the-cluster-secret",
  REALMCAST_ADMIN_TOKEN: "the-token-of-the-admin",
  POSTGRES_PASSWORD: "hunter2",
  PUBLIC_IP: "127.0.0.1",
};

const HTTPS_SETTINGS = { ...COMPOSE_SETTINGS, TLS_FOLDER: "/etc/play" };

const skip = lackOfTools();

const read = (path) => readFileSync(join(OPS, path), "utf8");

const UNITS = Object.fromEntries(readdirSync(join(OPS, "systemd")).map((name) => [name, read(`systemd/${name}`)]));
const QUERIES = JSON.parse(read("monitoring/dashboard.json")).panels.flatMap(({ targets }) => targets.map(({ expr }) => expr));

/** What Compose makes of the file. It needs no engine for that, and is pointed at none. */
async function composed(settings, ...additions) {
  const files = ["compose.yaml", ...additions].flatMap((name) => ["--file", join(OPS, name)]);
  const args = [...files, "--env-file", scratchFile("env", ""), "config", "--format", "json"];
  const env = { ...settings, DOCKER_HOST: `unix://${scratchFile("absent.sock")}` };
  return JSON.parse((await runTool("docker-compose", args, env)).stdout);
}

/** The program ignores a variable that it does not know, so a stale one would go unnoticed. */
async function assertUnderstood([role, ...args], variables) {
  const { output } = assertExit(await run([role, "--help"]), 0);
  const known = new Set([...output.match(/(?<=^ +)--[\w-]+/gm), "--secret", "--admin-token", "--turn-secret"]);
  const asFlag = (name) => name.replace("REALMCAST", "-").replaceAll("_", "-").toLowerCase();
  const flags = [...args.map((flag) => flag.split("=")[0]), ...variables.filter((name) => name.startsWith("REALMCAST_")).map(asFlag)];
  assert.deepEqual(flags.filter((flag) => !known.has(flag)), [], `${role} has no such settings`);
}

test("Compose accepts its file, whose render node has the GPU and no way to the database", { skip }, async () => {
  const { postgres, redis, render } = (await composed(COMPOSE_SETTINGS)).services;

  const [{ capabilities }] = render.deploy.resources.reservations.devices;
  assert.ok(["graphics", "video"].every((capability) => capabilities.includes(capability)));
  assert.ok(render.command.includes("--require-hardware"));
  assert.deepEqual(render.ports.map(({ published, protocol }) => `${published}/${protocol}`), ["7500/udp", "7500/tcp"]);
  assert.doesNotMatch(JSON.stringify(render), /hunter2|of-the-admin/);
  for (const { ports, networks } of [postgres, redis]) {
    assert.equal(ports, undefined);
    assert.ok(Object.keys(networks).every((network) => !(network in render.networks)));
  }
});

test("Compose has no default for a secret, and names the one that is missing", { skip }, async () => {
  for (const name of Object.keys(COMPOSE_SETTINGS)) {
    await assert.rejects(composed({ ...COMPOSE_SETTINGS, [name]: "" }), ({ stderr }) => stderr.includes(name));
  }
});

test("Compose gives a relay's settings to the orchestrator alone, and none unless there are some", { skip }, async () => {
  const relay = { REALMCAST_TURN: "turn:turn.example", REALMCAST_TURN_SECRET: "the-relays-secret" };

  const [plain, { orchestrator, ...others }] = [await composed(COMPOSE_SETTINGS), (await composed({ ...COMPOSE_SETTINGS, ...relay })).services];

  for (const [name, value] of Object.entries(relay)) {
    assert.equal(orchestrator.environment[name], value);
    assert.equal(plain.services.orchestrator.environment[name] ?? null, null);
  }
  assert.doesNotMatch(JSON.stringify(others), /the-relays-secret/);
});

test("systemd finds nothing to say about the units", async () => {
  const installed = (text) => text.replace("/usr/local/bin/realmcast", resolve(process.env.REALMCAST_BIN));
  const folder = scratchFolder(Object.fromEntries(Object.entries(UNITS).map(([name, text]) => [name, installed(text)])));
  const instances = Object.keys(UNITS).map((name) => join(folder, name.replace("@", "@0")));

  const { stderr } = await promisify(execFile)("systemd-analyze", ["verify", ...instances]);

  // A misspelt key is only a warning. The machine's own units may have some too.
  assert.doesNotMatch(stderr, /realmcast/);
  assert.match(UNITS["realmcast-render@.service"], /^ExecStart=.* --require-hardware/m);
});

test("the program has every setting that the Compose file, the image and the units use", { skip }, async () => {
  const { orchestrator, world, render } = (await composed(HTTPS_SETTINGS, "compose.https.yaml")).services;

  for (const { command, environment } of [orchestrator, world, render]) await assertUnderstood(command, Object.keys(environment));
  await assertUnderstood(JSON.parse(/^CMD (.*)/m.exec(read("Dockerfile"))[1]), []);
  for (const unit of Object.values(UNITS)) {
    await assertUnderstood(/^ExecStart=\S+ (.*)/m.exec(unit)[1].split(" "), unit.match(/REALMCAST_\w+/g));
  }
});

test("each alert fires in its story, and none in a healthy realm", { skip }, async () => {
  const stories = read("monitoring/alerts.test.yaml");

  await runTool("promtool", ["test", "rules", join(OPS, "monitoring/alerts.test.yaml")]);

  const alerts = read("monitoring/alerts.yaml").match(/(?<=alert: )\w+/g);
  assert.deepEqual(alerts.filter((alert) => !stories.includes(`"${alert}"`)), []);
});

test("Prometheus can parse the dashboard's queries", { skip }, async () => {
  const rules = QUERIES.map((query, index) => ({ record: `query_${index}`, expr: query.replaceAll("$__rate_interval", "1m") }));
  const file = scratchFile("rules.json", JSON.stringify({ groups: [{ name: "dashboard", rules }] }));

  const { stdout } = await runTool("promtool", ["check", "rules", file]);

  assert.match(stdout, new RegExp(`SUCCESS: ${QUERIES.length} rules`));
});

test("a realm serves every metric that the alerts and the dashboard name", async (t) => {
  const realm = await Realm.during(t);

  const served = new Set((await (await fetch(`${realm.url}/metrics`)).text()).match(/^realmcast_\w+/gm));

  const named = new Set([read("monitoring/alerts.yaml"), ...QUERIES].join(" ").match(/realmcast_\w+/g));
  assert.deepEqual([...named].filter((name) => !served.has(name)), []);
});
