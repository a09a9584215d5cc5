// HTTPS, from the realm itself and from a real nginx before it.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { X509Certificate, createHash } from "node:crypto";
import { once } from "node:events";
import { copyFileSync, readFileSync, writeFileSync } from "node:fs";
import { request } from "node:https";
import { join } from "node:path";
import { after, before, describe, test } from "node:test";

import { exampleIn } from "../support/manual.js";
import { freePorts } from "../support/ports.js";
import { Program, installed } from "../support/program.js";
import { Realm } from "../support/realm.js";
import { scratchFile, scratchFolder } from "../support/scratch.js";
import { defer } from "../support/teardown.js";
import { until } from "../support/wait.js";
import { launchChromium } from "./support/chromium.js";
import { Player } from "./support/player.js";
import { waitForRoute } from "./support/route.js";
import { createWatchLink } from "./support/tab.js";

const NAME = "play.example";

/** A new key and a certificate that it has signed, in files named as Certbot names them. */
function createCertificate() {
  const folder = scratchFolder();
  const chain = join(folder, "fullchain.pem");
  const key = join(folder, "privkey.pem");
  const subject = ["-subj", `/CN=${NAME}`, "-addext", `subjectAltName=DNS:${NAME}`];
  const newKey = ["-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes", "-keyout", key];
  execFileSync("openssl", ["req", "-x509", ...subject, ...newKey, "-out", chain], { stdio: "pipe" });
  return { folder, chain, key, pem: readFileSync(chain) };
}

/** The status of a request by a client that trusts this one certificate, or null if it cannot be made. */
async function statusOf(port, { pem }, { path = "/", body, headers, from: localAddress } = {}) {
  const server = { host: "127.0.0.1", port, servername: NAME, ca: pem, agent: false, localAddress };
  const sent = request({ ...server, path, method: body ? "POST" : "GET", headers: { Host: `${NAME}:${port}`, ...headers } });
  const [response] = await once(sent.end(JSON.stringify(body)), "response").catch(() => []);
  return response?.resume().statusCode ?? null;
}

/** A guest who plays in a browser that trusts this one certificate, and gets the realm's events over it. */
async function joinOverHttps(t, port, { pem }, path = "/") {
  const publicKey = new X509Certificate(pem).publicKey.export({ type: "spki", format: "der" });
  const trust = `--ignore-certificate-errors-spki-list=${createHash("sha256").update(publicKey).digest("base64")}`;
  const browser = await launchChromium({ flags: [trust, `--host-resolver-rules=MAP ${NAME} 127.0.0.1`, "--no-proxy-server"] });
  defer(t, () => browser.close());
  const player = await Player.open(browser, `https://${NAME}:${port}${path}`, { initScripts: [recordOpenSockets] });

  await player.join();

  await waitForRoute(player, { to: "127.0.0.1", protocol: "udp" });
  const socket = await until("the WebSocket to open", () => player.page.evaluate(() => window.openedSocket));
  assert.equal(socket, `wss://${NAME}:${port}${path}api/v1/events`);
  assert.deepEqual(player.errors, []);
  return player;
}

/** Runs in the page. */
function recordOpenSockets() {
  window.WebSocket = class extends WebSocket {
    constructor(...args) {
      super(...args);
      this.addEventListener("open", () => (window.openedSocket = this.url));
    }
  };
}

test("a realm serves HTTPS itself, and takes a renewed certificate while people play", async (t) => {
  const first = createCertificate();
  const renewed = createCertificate();
  const realm = await Realm.during(t, { flags: ["--https", "127.0.0.1:0", "--tls-cert", first.chain, "--tls-key", first.key] });
  const [, port] = await until("the HTTPS port", () => /HTTPS is listening.*address=\S+:(\d+)/.exec(realm.server.log));
  const player = await joinOverHttps(t, port, first);
  const { ssrc } = await player.inbound("video");
  assert.equal(await statusOf(port, renewed), null);

  // A renewal writes one file and then the other.
  copyFileSync(renewed.chain, first.chain);
  assert.equal(await statusOf(port, first), 200);
  copyFileSync(renewed.key, first.key);

  await until("the renewed certificate", async () => (await statusOf(port, renewed)) === 200);
  await player.waitForFrames();
  assert.equal((await player.inbound("video")).ssrc, ssrc, "the page had to reconnect");
});

describe("two realms behind nginx, at / and at /game/, set up as the manual says", () => {
  let realm, nested, nginx, port, certificate;

  before(async () => {
    [port] = await freePorts(1);
    certificate = createCertificate();
    realm = await Realm.start({ flags: ["--trusted-proxy", "127.0.0.1"] });
    nested = await Realm.start({ flags: ["--trusted-proxy", "127.0.0.1"] });
    const location = exampleIn("reference/networks.md", "location /game/", { "http://127.0.0.1:8080": nested.url });
    const site = exampleIn("reference/networks.md", "ssl_certificate", {
      "listen 443": `listen 127.0.0.1:${port}`,
      "/etc/letsencrypt/live/play.example": certificate.folder,
      "http://127.0.0.1:8080": realm.url,
      "location / {": `${location} location / {`,
    });
    const folder = scratchFolder();
    const settings = scratchFile("nginx.conf");
    const ownFolders = ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"].map((name) => `${name}_temp_path ${name};`);
    const process = "daemon off; master_process off; pid pid; error_log stderr; events {}";
    writeFileSync(settings, `${process} http { access_log off; ${ownFolders.join(" ")}\n${site} }`);
    nginx = new Program(["-p", folder, "-c", settings, "-e", "stderr"], { path: installed("nginx") });
    await until("nginx to serve", () => {
      assert.equal(nginx.status, null, nginx.log);
      return statusOf(port, certificate);
    });
  });

  after(async () => {
    await nginx?.kill();
    await realm?.stop();
    await nested?.stop();
  });

  test("are both played in one browser, which keeps each one's token from the other", async (t) => {
    const player = await joinOverHttps(t, port, certificate);
    const { page } = player;
    const name = await player.name();
    // Browsers hold tokens under this key already.
    const stored = () => page.evaluate(() => localStorage["realmcast.token.warrior"]);
    const token = JSON.parse(await stored());
    const tokensSent = [];
    page.on("request", (sent) => sent.url().includes("/game/") && tokensSent.push(sent.headers().authorization));

    await page.goto(`https://${NAME}:${port}/game`);
    await player.join();
    await nested.sessionOf(await player.name());

    assert.ok(!tokensSent.includes(`Bearer ${token}`));
    assert.equal(JSON.parse(await stored()), token);
    await page.goto(`https://${NAME}:${port}/`);
    await player.join();
    assert.equal(await player.name(), name);
  });

  test("serve the game, its manifest, a watch link and the console without leaving /game/", async (t) => {
    const root = `https://${NAME}:${port}/game/`;
    const player = await joinOverHttps(t, port, certificate, "/game/");
    const { page } = player;
    const strays = [];
    page.context().on("response", (response) => {
      if (!response.url().startsWith(root) || response.status() === 404) strays.push(response.url());
    });
    await page.reload();
    await player.waitUntilPlaying();

    const { manifest } = await (await page.context().newCDPSession(page)).send("Page.getAppManifest");
    assert.deepEqual([manifest.id, manifest.startUrl, manifest.scope], [root, root, root]);
    for (const { url } of manifest.icons) {
      assert.ok(url.startsWith(root), url);
      assert.equal(await statusOf(port, certificate, { path: new URL(url).pathname }), 200);
    }

    const link = await createWatchLink(player);
    assert.ok(link.startsWith(`${root}watch#`), link);
    const other = new Player(await page.context().newPage());
    await other.page.goto(link.replace("#", "/#"));
    await other.page.getByRole("heading", { name: `Watching ${await player.name()}` }).waitFor();
    assert.equal(await other.page.locator("#status a").evaluate(({ href }) => href), root);

    await other.page.goto(`${root}admin/`);
    await other.page.getByLabel("Admin token").fill(nested.adminToken);
    await other.press("Sign in");
    await other.waitForText("#sessions", await player.name());

    assert.equal(await page.locator("#status a").evaluate(({ href }) => href), root);
    await page.keyboard.press("Escape");
    await player.press("Change character", await player.openPanel("character"));
    await page.getByRole("button", { name: "Play as guest" }).waitFor();
    assert.equal(page.url(), root);
    assert.deepEqual([strays, player.errors, other.errors], [[], [], []]);

    const tokensSent = [];
    other.page.on("request", (sent) => sent.url().startsWith(root) || tokensSent.push(sent.headers().authorization));
    await other.page.goto(`https://${NAME}:${port}/admin`);
    await other.page.getByLabel("Admin token").waitFor();
    assert.ok(!tokensSent.includes(`Bearer ${nested.adminToken}`));
  });

  test("limit each player by their own address, whatever they claim it is", async () => {
    let claims = 0;
    const newGuest = (from) => {
      const headers = { "X-Forwarded-For": `2001:db8:${++claims}::1`, "Content-Type": "application/json" };
      return statusOf(port, certificate, { path: "/api/v1/guests", body: {}, headers, from });
    };

    await until("one address to reach its limit", async () => {
      return (await Promise.all(Array(10).fill("127.0.0.2").map(newGuest))).includes(429);
    });

    assert.equal(await newGuest("127.0.0.3"), 201);
  });

  test("keep their metrics from the public", async () => {
    for (const path of ["/metrics", "/game/metrics"]) assert.equal(await statusOf(port, certificate, { path }), 401);
  });
});
