// The pages load in a few requests, and get over the loss of any of them.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { after, before, test } from "node:test";

import { Realm } from "../support/realm.js";
import { defer } from "../support/teardown.js";
import { until } from "../support/wait.js";
import { launchChromium } from "./support/chromium.js";
import { HttpProxy } from "./support/http-proxy.js";
import { Player } from "./support/player.js";

const MAX_REQUESTS = 10;
const BUNDLES = ["/main.js", "/main.css"];
const NOT_LOADED = "Part of this page did not load. Trying again…";

let realm;
let browser;

before(async () => {
  realm = await Realm.start();
  browser = await launchChromium();
});

after(async () => {
  await browser?.close();
  await realm?.stop();
});

/** A new browser profile that has begun to load `path` through a proxy. */
async function startLoading(t, path, prepare) {
  const proxy = await HttpProxy.during(t, realm);
  const player = await Player.open(browser, "about:blank");
  defer(t, () => player.leave());
  await prepare?.(proxy, player);
  await player.page.goto(proxy.url + path, { waitUntil: "commit" });
  return { proxy, player };
}

/** Waits until the script has run and nothing covers the page, and checks that it has its styles and icons. */
async function assertLoaded({ page, errors }) {
  await page.getByRole("button", { name: "Play as guest" }).click({ trial: true });
  assert.equal(await page.locator("#title").evaluate((title) => getComputedStyle(title).position), "fixed");
  assert.equal(await page.locator("#icons").count(), 1);
  assert.deepEqual(errors, []);
}

test("the page takes a few compressed requests, and a second visit fetches no file again", async (t) => {
  const { proxy, player } = await startLoading(t, "/");
  await assertLoaded(player);
  await player.page.waitForLoadState();

  const first = proxy.responses.splice(0);
  assert.ok(first.length <= MAX_REQUESTS, `${first.length} requests`);
  for (const path of ["/", "/icons.svg", ...BUNDLES]) {
    assert.equal(first.find((answer) => answer.path === path).headers["content-encoding"], "gzip", path);
  }

  await player.page.goto("about:blank");
  await player.page.goto(proxy.url);
  await assertLoaded(player);
  const repeated = proxy.responses.filter(({ path }) => first.some((answer) => answer.path === path));
  const sentAgain = repeated.filter(({ path, status }) => status !== 304 || BUNDLES.includes(path));
  assert.deepEqual(sentAgain.map(({ path }) => path), ["/api/v1/realm"]);
});

// A bundler that does not know nested rules takes `button:not(.close) {` for a declaration, and the rule is lost.
test("each bundled stylesheet has every rule of its sources", async (t) => {
  const page = await browser.newPage();
  defer(t, () => page.close());
  const rulesIn = (css) =>
    page.evaluate((text) => {
      const sheet = new CSSStyleSheet();
      sheet.replaceSync(text);
      const walk = ({ cssRules = [] }) => [...cssRules].flatMap((rule) => [rule.selectorText ?? [], walk(rule)].flat());
      return walk(sheet);
    }, css);
  const withImports = (url) =>
    readFileSync(url, "utf8").replace(/@import "(.+)";/g, (_, path) => withImports(new URL(path, url)));

  for (const entry of ["main.css", "admin/main.css", "watch/main.css"]) {
    const served = await rulesIn(await (await fetch(`${realm.url}/${entry}`)).text());
    const written = await rulesIn(withImports(new URL(`../../web/${entry}`, import.meta.url)));
    assert.deepEqual(written.filter((selector) => !served.includes(selector)), [], entry);
  }
});

test("a player gets in though the first answer for every file and every call is lost", async (t) => {
  const seen = new Set(["/"]);
  const { player } = await startLoading(t, "/", (proxy) => {
    proxy.policy = (path) => !seen.has(path) && seen.add(path) && "cut";
  });

  await assertLoaded(player);
  await player.join();

  await player.waitForFrames();
  assert.ok(seen.has("/api/v1/connections"));
  assert.deepEqual(player.errors, []);
});

const NOTICES = {
  "/main.js": NOT_LOADED,
  "/main.css": NOT_LOADED,
  "/icons.svg": "The server cannot be reached. Trying again…",
  "/api/v1/realm": "The server cannot be reached. Trying again…",
};

for (const [lost, text] of Object.entries(NOTICES)) {
  test(`the page says so while ${lost} is lost, and goes on when it comes`, async (t) => {
    const { proxy, player } = await startLoading(t, "/", (lossy) => (lossy.policy = (path) => path === lost && "cut"));
    await player.waitForText("[role=alert]", text);

    proxy.release();

    await assertLoaded(player);
    assert.ok(await player.page.getByText(text).isHidden());
  });
}

for (const stalled of BUNDLES) {
  test(`a request for ${stalled} that hangs is made again, and the page starts once though both arrive`, async (t) => {
    const { proxy, player } = await startLoading(t, "/", (lossy, { page }) => {
      lossy.policy = (path) => path === stalled && "hold";
      return page.clock.install();
    });
    await until("the request", () => proxy.responses.some(({ path }) => path === stalled));
    proxy.policy = () => "pass";

    await player.page.clock.fastForward(10_000);
    await assertLoaded(player);
    proxy.release();

    await player.page.waitForLoadState();
    await assertLoaded(player);
    assert.equal(await player.page.locator("#classes input[value=mage]").count(), 1);
  });
}

const OTHER_PAGES = { admin: "Admin token", watch: "Incomplete link" };

for (const [name, text] of Object.entries(OTHER_PAGES)) {
  test(`/${name} gets over a lost script and stylesheet too`, async (t) => {
    const lost = [`/${name}/main.js`, `/${name}/main.css`];
    const { proxy, player } = await startLoading(t, `/${name}`, (lossy) => lossy.cutOnce(lost));

    await player.page.getByText(text, { exact: true }).click();

    for (const path of lost) assert.equal(proxy.responses.filter((answer) => answer.path === path).length, 2, path);
    assert.deepEqual(player.errors, []);
  });
}
