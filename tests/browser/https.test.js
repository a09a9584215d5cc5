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
import { until } from "../support/wait.js";
import { launchChromium } from "./support/chromium.js";
import { Player } from "./support/player.js";
import { streamsBy } from "./support/route.js";

const NAME = "play.example";

/** A new key and a certificate that it has signed, in files named as Certbot names them. */
function certify() {
  const folder = scratchFolder();
  const [chain, key] = [join(folder, "fullchain.pem"), join(folder, "privkey.pem")];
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

/** A guest who plays in a browser that trusts this one certificate, and hears the realm's news over it. */
async function plays(t, port, { pem }) {
  const publicKey = new X509Certificate(pem).publicKey.export({ type: "spki", format: "der" });
  const trust = `--ignore-certificate-errors-spki-list=${createHash("sha256").update(publicKey).digest("base64")}`;
  const browser = await launchChromium({ flags: [trust, `--host-resolver-rules=MAP ${NAME} 127.0.0.1`, "--no-proxy-server"] });
  t.after(() => browser.close());
  const player = await Player.arrive(browser, `https://${NAME}:${port}`, { initScripts: [noteOpenSockets] });

  await player.join();

  await streamsBy(player, { to: "127.0.0.1", protocol: "udp" });
  const socket = await until("the WebSocket to open", () => player.page.evaluate(() => window.openedSocket));
  assert.equal(new URL(socket).origin, `wss://${NAME}:${port}`);
  assert.deepEqual(player.errors, []);
  return player;
}

/** Runs in the page. */
function noteOpenSockets() {
  window.WebSocket = class extends WebSocket {
    constructor(...args) {
      super(...args);
      this.addEventListener("open", () => (window.openedSocket = this.url));
    }
  };
}

test("a realm serves HTTPS itself, and takes a renewed certificate while people play", async (t) => {
  const [first, renewed] = [certify(), certify()];
  const realm = await Realm.during(t, { flags: ["--https", "127.0.0.1:0", "--tls-cert", first.chain, "--tls-key", first.key] });
  const [, port] = await until("the HTTPS port", () => /HTTPS is listening.*address=\S+:(\d+)/.exec(realm.server.log));
  const player = await plays(t, port, first);
  const { ssrc } = await player.inbound("video");
  assert.equal(await statusOf(port, renewed), null);

  // A renewal writes one file and then the other.
  copyFileSync(renewed.chain, first.chain);
  assert.equal(await statusOf(port, first), 200);
  copyFileSync(renewed.key, first.key);

  await until("the renewed certificate", async () => (await statusOf(port, renewed)) === 200);
  await player.receivesMoreFrames();
  assert.equal((await player.inbound("video")).ssrc, ssrc, "the page had to reconnect");
});

describe("a realm behind nginx, set up as the manual says", () => {
  let realm, nginx, port, certificate;

  before(async () => {
    [[port], certificate] = [await freePorts(1), certify()];
    realm = await Realm.start({ flags: ["--trusted-proxy", "127.0.0.1"] });
    const site = exampleIn("reference/networks.md", "proxy_pass", {
      "listen 443": `listen 127.0.0.1:${port}`,
      "/etc/letsencrypt/live/play.example": certificate.folder,
      "http://127.0.0.1:8080": realm.url,
    });
    const [folder, settings] = [scratchFolder(), scratchFile("nginx.conf")];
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
  });

  test("is played", async (t) => {
    await plays(t, port, certificate);
  });

  test("limits each player by their own address, whatever they claim it is", async () => {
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

  test("keeps its metrics from the public", async () => {
    assert.equal(await statusOf(port, certificate, { path: "/metrics" }), 404);
  });
});
