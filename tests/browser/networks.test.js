// Playing across routers and firewalls, with the settings that docs/reference/networks.md gives.

import assert from "node:assert/strict";
import { after, afterEach, before, describe, test } from "node:test";

import { exampleIn } from "../support/manual.js";
import { isolate } from "../support/namespaces.js";
import { Realm } from "../support/realm.js";
import { scratchFile, scratchFolder } from "../support/scratch.js";
import { defer } from "../support/teardown.js";
import { until } from "../support/wait.js";
import { launchChromium } from "./support/chromium.js";
import { Player } from "./support/player.js";
import { waitForRoute } from "./support/route.js";
import { FRIEND, HOUSEMATE, MEDIA_PORT, PAGE_PORT, REALM, RELAY, buildTopology } from "./support/topology.js";
import { metresBetween } from "./support/walk.js";

const skip = isolate();

const TURN_SECRET = "shared-with-the-relay";

// What the café's router may block.
const IPV6 = "meta nfproto ipv6";
const UDP = "meta l4proto udp";
const MEDIA = `meta l4proto { tcp, udp } th dport ${MEDIA_PORT}`;

let topology, realm, friendsBrowser;

/** Serves with the manual's command that holds `text`, until the end of the suite. */
function serveAsDocumented(text, changes) {
  before(async () => {
    topology ??= await buildTopology();
    const command = exampleIn("reference/networks.md", text, changes).split("realmcast serve --listen ")[1];
    const [listen, ...flags] = command.match(/[^\s'\\]+/g);
    realm = await Realm.start({ listen, flags, env: { REALMCAST_TURN_SECRET: TURN_SECRET } });
    friendsBrowser = await launchChromium({ host: topology.friend });
  });
  afterEach(() => topology.cafeRouter.block());
  after(async () => {
    await friendsBrowser?.close();
    await realm?.stop();
  });
}

async function openPage(t, browser, address) {
  const player = await Player.open(browser, `http://${address}:${PAGE_PORT}`);
  defer(t, () => player.leave());
  return player;
}

async function friendJoins(t, address = REALM.public) {
  const friend = await openPage(t, friendsBrowser, address);
  await friend.join();
  return friend;
}

async function housemateJoins(t) {
  const browser = await launchChromium({ host: topology.housemate });
  defer(t, () => browser.close());
  const housemate = await openPage(t, browser, REALM.lan);
  await housemate.join();
  return housemate;
}

async function assertCanWalk(player) {
  const character = await player.name();
  const position = async () => (await realm.sessionOf(character)).position;
  const start = await position();
  await player.whileHolding("KeyW", () => until("a step", async () => metresBetween(await position(), start) > 1));
}

describe("a realm that listens on every interface", { skip }, () => {
  serveAsDocumented("serve --listen 0.0.0.0:8080\n");

  test("is played from the LAN with no other setting", async (t) => {
    await waitForRoute(await housemateJoins(t), { from: HOUSEMATE, to: REALM.lan, protocol: "udp" });
  });
});

describe("a realm with IPv6", { skip }, () => {
  serveAsDocumented("[::]");

  test("is played over IPv6 alone", async (t) => {
    topology.cafeRouter.block("meta nfproto ipv4");

    await waitForRoute(await friendJoins(t, `[${REALM.ipv6}]`), { from: FRIEND.ipv6, to: REALM.ipv6, protocol: "udp" });
  });

  test("is played over IPv4 at the same ports", async (t) => {
    topology.cafeRouter.block(IPV6);

    await waitForRoute(await friendJoins(t), { from: FRIEND.cafe, to: REALM.public, protocol: "udp" });
  });
});

describe("a realm with a TURN relay", { skip }, () => {
  let coturn;
  serveAsDocumented("--turn ", { "turn.example": RELAY });
  before(async () => {
    const settings = scratchFile("turnserver.conf", exampleIn("reference/networks.md", "use-auth-secret", { SECRET: TURN_SECRET }));
    const own = scratchFolder();
    const files = ["--pidfile", `${own}/pid`, "--db", `${own}/db`, "--log-file", "stdout"];
    coturn = topology.relay.start("turnserver", ["-c", settings, ...files]);
    await until("coturn to listen", () => {
      assert.equal(coturn.status, null, coturn.output);
      return topology.relay.isListening(3478);
    });
  });
  after(() => coturn?.kill());

  test("is played through it when the direct path is blocked", async (t) => {
    topology.cafeRouter.block(MEDIA);

    await waitForRoute(await friendJoins(t), { from: RELAY, to: REALM.public, protocol: "udp", relay: "udp" });
  });

  test("is played through it when UDP is blocked as well", async (t) => {
    topology.cafeRouter.block(MEDIA, UDP);

    await waitForRoute(await friendJoins(t), { from: RELAY, to: REALM.public, protocol: "udp", relay: "tcp" });
  });

  test("is played without it when nothing is blocked", async (t) => {
    await waitForRoute(await friendJoins(t), { from: FRIEND.cafe, to: REALM.public, protocol: "udp" });
  });
});

describe("a realm behind NAT that announces two addresses", { skip }, () => {
  serveAsDocumented(`--announce ${REALM.lan}\n`);

  test("is played from the LAN and from behind another NAT at once", async (t) => {
    const housemate = await housemateJoins(t);
    const friend = await friendJoins(t);

    await waitForRoute(housemate, { from: HOUSEMATE, to: REALM.lan, protocol: "udp" });
    await waitForRoute(friend, { from: FRIEND.cafe, to: REALM.public, protocol: "udp" });
  });

  test("is played over TCP when UDP is blocked", async (t) => {
    topology.cafeRouter.block(UDP);

    const friend = await friendJoins(t);

    await waitForRoute(friend, { to: REALM.public, protocol: "tcp" });
    await assertCanWalk(friend);
  });

  test("says so when video cannot get through, and logs the settings to check", async (t) => {
    topology.cafeRouter.block(MEDIA);
    const friend = await openPage(t, friendsBrowser, REALM.public);
    const namesThem = (line) => ["WARN", "--media", "--announce", "--turn"].every((word) => line.includes(word));
    const hasWarned = () => realm.server.log.split("\n").some(namesThem);
    assert.ok(!hasWarned(), "it warned about players who had connected");

    await friend.pressPlay();

    await friend.waitForStatus(/firewall/i);
    await until("a warning in the log", hasWarned);
  });

  // The friend does not come back to the café, so this is the last.
  test("keeps the session of a player who changes networks", async (t) => {
    const friend = await friendJoins(t);
    const character = await friend.name();
    await waitForRoute(friend, { from: FRIEND.cafe, to: REALM.public, protocol: "udp" });
    const { id } = await realm.sessionOf(character);

    topology.friendLeavesTheCafe();

    await waitForRoute(friend, { from: FRIEND.mobile, to: REALM.public, protocol: "udp" });
    await friend.waitUntilPlaying();
    await assertCanWalk(friend);
    assert.equal((await realm.sessionOf(character)).id, id);
    assert.deepEqual(friend.errors, []);
  });
});
