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
import { streamsBy } from "./support/route.js";
import { FRIEND, HOUSEMATE, MEDIA_PORT, PAGE_PORT, REALM, RELAY, buildTown } from "./support/town.js";
import { metresBetween } from "./support/walk.js";

const skip = isolate();

const TURN_SECRET = "shared-with-the-relay";

// What the café's router may block.
const IPV6 = "meta nfproto ipv6";
const UDP = "meta l4proto udp";
const MEDIA = `meta l4proto { tcp, udp } th dport ${MEDIA_PORT}`;

let town, realm, friendsBrowser;

/** Serves with the manual's command that holds `words`, until the end of the suite. */
function servingAsIn(words, changes) {
  before(async () => {
    town ??= await buildTown();
    const command = exampleIn("reference/networks.md", words, changes).split("realmcast serve --listen ")[1];
    const [listen, ...flags] = command.match(/[^\s'\\]+/g);
    realm = await Realm.start({ listen, flags, env: { REALMCAST_TURN_SECRET: TURN_SECRET } });
    friendsBrowser = await launchChromium({ host: town.friend });
  });
  afterEach(() => town.cafeRouter.blocks());
  after(async () => {
    await friendsBrowser?.close();
    await realm?.stop();
  });
}

async function arrives(t, browser, address) {
  const player = await Player.arrive(browser, `http://${address}:${PAGE_PORT}`);
  defer(t, () => player.leave());
  return player;
}

async function friendJoins(t, address = REALM.public) {
  const friend = await arrives(t, friendsBrowser, address);
  await friend.join();
  return friend;
}

async function housemateJoins(t) {
  const browser = await launchChromium({ host: town.housemate });
  defer(t, () => browser.close());
  const housemate = await arrives(t, browser, REALM.lan);
  await housemate.join();
  return housemate;
}

async function walks(player) {
  const character = await player.name();
  const place = async () => (await realm.sessionOf(character)).position;
  const start = await place();
  await player.holding("KeyW", () => until("a step", async () => metresBetween(await place(), start) > 1));
}

describe("a realm that listens on every interface", { skip }, () => {
  servingAsIn("serve --listen 0.0.0.0:8080\n");

  test("is played from the LAN with no other setting", async (t) => {
    await streamsBy(await housemateJoins(t), { from: HOUSEMATE, to: REALM.lan, protocol: "udp" });
  });
});

describe("a realm with IPv6", { skip }, () => {
  servingAsIn("[::]");

  test("is played over IPv6 alone", async (t) => {
    town.cafeRouter.blocks("meta nfproto ipv4");

    await streamsBy(await friendJoins(t, `[${REALM.ipv6}]`), { from: FRIEND.ipv6, to: REALM.ipv6, protocol: "udp" });
  });

  test("is played over IPv4 at the same ports", async (t) => {
    town.cafeRouter.blocks(IPV6);

    await streamsBy(await friendJoins(t), { from: FRIEND.cafe, to: REALM.public, protocol: "udp" });
  });
});

describe("a realm with a TURN relay", { skip }, () => {
  let coturn;
  servingAsIn("--turn ", { "turn.example": RELAY });
  before(async () => {
    const settings = scratchFile("turnserver.conf", exampleIn("reference/networks.md", "use-auth-secret", { SECRET: TURN_SECRET }));
    const own = scratchFolder();
    const files = ["--pidfile", `${own}/pid`, "--db", `${own}/db`, "--log-file", "stdout"];
    coturn = town.relay.start("turnserver", ["-c", settings, ...files]);
    await until("coturn to listen", () => {
      assert.equal(coturn.status, null, coturn.output);
      return town.relay.listensAt(3478);
    });
  });
  after(() => coturn?.kill());

  test("is played through it when the direct path is blocked", async (t) => {
    town.cafeRouter.blocks(MEDIA);

    await streamsBy(await friendJoins(t), { from: RELAY, to: REALM.public, protocol: "udp", relay: "udp" });
  });

  test("is played through it when UDP is blocked as well", async (t) => {
    town.cafeRouter.blocks(MEDIA, UDP);

    await streamsBy(await friendJoins(t), { from: RELAY, to: REALM.public, protocol: "udp", relay: "tcp" });
  });

  test("is played without it when nothing is blocked", async (t) => {
    await streamsBy(await friendJoins(t), { from: FRIEND.cafe, to: REALM.public, protocol: "udp" });
  });
});

describe("a realm behind NAT that announces two addresses", { skip }, () => {
  servingAsIn(`--announce ${REALM.lan}\n`);

  test("is played from the LAN and from behind another NAT at once", async (t) => {
    const housemate = await housemateJoins(t);
    const friend = await friendJoins(t);

    await streamsBy(housemate, { from: HOUSEMATE, to: REALM.lan, protocol: "udp" });
    await streamsBy(friend, { from: FRIEND.cafe, to: REALM.public, protocol: "udp" });
  });

  test("is played over TCP when UDP is blocked", async (t) => {
    town.cafeRouter.blocks(UDP);

    const friend = await friendJoins(t);

    await streamsBy(friend, { to: REALM.public, protocol: "tcp" });
    await walks(friend);
  });

  test("says so when video cannot get through, and logs the settings to check", async (t) => {
    town.cafeRouter.blocks(MEDIA);
    const friend = await arrives(t, friendsBrowser, REALM.public);
    const namesThem = (line) => ["WARN", "--media", "--announce", "--turn"].every((word) => line.includes(word));
    const hasWarned = () => realm.server.log.split("\n").some(namesThem);
    assert.ok(!hasWarned(), "it warned about players who had connected");

    await friend.pressPlay();

    await friend.reads(/firewall/i);
    await until("a warning in the log", hasWarned);
  });

  // The friend does not come back to the café, so this is the last.
  test("keeps the session of a player who changes networks", async (t) => {
    const friend = await friendJoins(t);
    const character = await friend.name();
    await streamsBy(friend, { from: FRIEND.cafe, to: REALM.public, protocol: "udp" });
    const { id } = await realm.sessionOf(character);

    town.friendLeavesTheCafe();

    await streamsBy(friend, { from: FRIEND.mobile, to: REALM.public, protocol: "udp" });
    await friend.entersTheWorld();
    await walks(friend);
    assert.equal((await realm.sessionOf(character)).id, id);
    assert.deepEqual(friend.errors, []);
  });
});
