// Roles that run apart: sharing places, dying, and being replaced.

import assert from "node:assert/strict";
import { test } from "node:test";

import { Farm } from "../support/farm.js";
import { assertExit } from "../support/program.js";
import { scratchFile } from "../support/scratch.js";
import { until } from "../support/wait.js";

/** Places are limited by --max-views alone, whatever else this machine is doing. */
const UNMEASURED = ["--risk", "100%"];
const SMALL = ["--size", "320x180", "--quality", "low"];

/** The load test plays until it is interrupted, and that is then its only error. */
async function finish(load) {
  load.signal("SIGINT");
  const { json } = await load.ended();
  assert.equal(json.errors, 1, JSON.stringify(json));
  return json;
}

test("of 200 joins that race through two orchestrators for 10 places, exactly 10 win", async (t) => {
  const flags = [...UNMEASURED, "--trusted-proxy", "127.0.0.1"];
  const farm = await Farm.during(t, { flags, nodes: [["--max-views", 4], ["--max-views", 6]] });
  const guest = (number) => farm.api("guests", { body: {}, headers: { "X-Forwarded-For": `192.0.2.${number}` } });
  const guests = await Promise.all(Array.from({ length: 200 }, (_, number) => guest(number)));
  const ask = ({ body: { token } }, number) => farm.api("sessions", { url: farm.roles.orchestrator[number % 2].url, token, body: {} });

  await Promise.all(guests.map(ask));
  const answers = await Promise.all(guests.map(ask));

  const positions = answers.filter(({ status }) => status !== 201).map(({ body }) => body.position);
  assert.deepEqual(positions.sort((a, b) => a - b), Array.from({ length: 190 }, (_, ahead) => ahead + 1));
});

test("each kind of process is killed in turn, and everyone plays on with nothing lost", async (t) => {
  const farm = await Farm.during(t, { flags: UNMEASURED, worlds: [[], []], nodes: [[], [], []] });
  const receipts = scratchFile("receipts.json");
  const players = ["--scenario", "market", "--bots", 12, "--viewers", 2, ...SMALL, "--receipts", receipts];
  const load = farm.tool(["loadtest", ...players, "--duration", "10m", "--patience", "60s"]);
  const plays = () => farm.everyonePlays(12, 2);
  const busyNode = async () => {
    const { node } = (await plays()).find(({ fps }) => fps > 0);
    return farm.roles.render.find(({ id }) => id === node);
  };
  await until("a trade", async () => (await farm.api("admin/audit")).body.trades > 0);

  await farm.end(await busyNode(), "SIGKILL");
  await plays();
  const orchestrator = await farm.end(farm.roles.orchestrator[0], "SIGKILL");
  const before = await plays();
  await farm.redis.stop();
  await farm.redis.start();
  assert.deepEqual((await plays()).map(({ id }) => id), before.map(({ id }) => id));
  await farm.add("orchestrator", UNMEASURED, orchestrator);
  await farm.settles();
  await farm.end(await busyNode(), "SIGKILL");
  await plays();
  await farm.end(await farm.worldOf("market"), "SIGKILL");
  await plays();

  const { bots, viewers } = await finish(load);
  assert.deepEqual([bots.returns, viewers.decode_errors], [12, 0]);
  assert.ok(viewers.reconnections >= 4);
  const audit = await farm.resultOf(["admin", "audit", "--receipts", receipts]);
  assert.deepEqual([audit.ok, audit.lost], [true, []]);
});

test("a rolling restart of every role keeps each viewer's session and stream", async (t) => {
  const farm = await Farm.during(t, { flags: UNMEASURED, nodes: [[]] });
  const load = farm.tool(["loadtest", "--bots", 4, "--viewers", 2, ...SMALL, "--duration", "10m"]);
  const ids = async () => (await farm.everyonePlays(4, 2)).map(({ id }) => id).sort();
  const before = await ids();

  for (const old of [...farm.roles.orchestrator]) {
    assertExit(await farm.end(old, "SIGTERM"), 0);
    await farm.add("orchestrator", UNMEASURED, old);
    await farm.settles();
  }
  for (const old of [...farm.roles.world, ...farm.roles.render]) {
    await farm.add(old.name);
    await farm.settles();
    assertExit(await farm.end(old, "SIGTERM"), 0);
    assert.deepEqual(await ids(), before);
  }

  const { viewers } = await finish(load);
  assert.deepEqual([viewers.moves, viewers.reconnections, viewers.decode_errors], [2, 0, 0]);
});

test("a world that was cut off and comes back cannot save over its successor", async (t) => {
  const farm = await Farm.during(t, { worlds: [[], []] });
  const load = farm.tool(["loadtest", "--bots", 1, "--duration", "10m", "--patience", "60s"]);
  const [{ character, zone }] = await farm.everyonePlays(1, 0);
  const old = await farm.worldOf(zone);

  old.signal("SIGSTOP");
  await until("the successor", async () => (await farm.worldOf("vale")) !== old);
  await farm.resultOf(["admin", "teleport", character, "ring"]);
  await farm.worldOf("ring");
  old.signal("SIGCONT");
  await until("the old world to give up", () => old.log.includes("gave a zone up"));
  assertExit(await farm.end(old, "SIGTERM"), 0);

  assert.deepEqual((await farm.everyonePlays(1, 0)).map((one) => one.zone), ["ring"]);
  assert.equal((await finish(load)).bots.returns, 1);
  assert.equal((await farm.resultOf(["admin", "audit"])).ok, true);
});

test("a world that dies while a character crosses to it leaves that character in one zone", async (t) => {
  const farm = await Farm.during(t, { worlds: [["--zone", "ring"], []] });
  const load = farm.tool(["loadtest", "--bots", 1, "--duration", "10m", "--patience", "60s"]);
  const [{ character }] = await farm.everyonePlays(1, 0);
  const [ring] = farm.roles.world;

  ring.signal("SIGSTOP");
  await farm.resultOf(["admin", "teleport", character, "ring"]);
  await farm.end(ring, "SIGKILL");

  assert.deepEqual((await farm.everyonePlays(1, 0)).map((one) => one.zone), ["ring"]);
  await finish(load);
});

test("a node that dies while no orchestrator runs is delisted, and its viewer is placed again", async (t) => {
  const farm = await Farm.during(t, { flags: UNMEASURED, nodes: [[], []] });
  const load = farm.tool(["loadtest", "--bots", 0, "--viewers", 1, ...SMALL, "--duration", "10m", "--patience", "60s"]);
  const [{ node }] = await farm.everyonePlays(0, 1);
  const [first, second] = farm.roles.orchestrator;
  const bus = (await farm.api("admin/cluster")).body.bus;

  await farm.end(first, "SIGKILL");
  await farm.end(second, "SIGKILL");
  await farm.end(farm.roles.render.find(({ id }) => id === node), "SIGKILL");
  await farm.add("orchestrator", UNMEASURED, { url: first.url, bus });

  await farm.settles();
  await farm.everyonePlays(0, 1);
  assert.equal((await finish(load)).viewers.reconnections, 1);
});
