// A changed page sends what no real one would, while somebody else plays.

import assert from "node:assert/strict";
import { after, before, describe, test } from "node:test";

import { assertExit, run } from "../support/program.js";
import { Realm } from "../support/realm.js";
import { until } from "../support/wait.js";
import { launchChromium } from "./support/chromium.js";
import { Player } from "./support/player.js";
import { exposeChannel, streamId, waitForReconnect } from "./support/tab.js";

const MESSAGE_BYTES = 4096;
const MESSAGES_A_SECOND = 1000;

describe("a rogue page beside an honest one", () => {
  let realm, browser, rogue, honest, honestStream;

  before(async () => {
    realm = await Realm.start();
    browser = await launchChromium();
    rogue = await Player.open(browser, realm.url, { initScripts: [exposeChannel] });
    honest = await Player.open(browser, realm.url);
    for (const player of [rogue, honest]) await player.join();
    honestStream = await streamId(honest);
  });

  after(async () => {
    await browser?.close();
    await realm?.stop();
  });

  /** Sends each text `times` over, and keeps the node's reason for closing in `window.closeReason`. */
  function sendRaw(texts, times = 1) {
    const send = ([all, count]) => {
      const { channel } = window.peer;
      window.closeReason = null;
      channel.addEventListener("message", ({ data }) => (window.closeReason ??= JSON.parse(data).reason));
      for (let round = 0; round < count; round++) all.forEach((text) => channel.send(text));
    };
    return rogue.page.evaluate(send, [texts, times]);
  }

  async function assertUndisturbed() {
    await honest.waitForFrames();
    assert.equal(await streamId(honest), honestStream, "the other player had to reconnect");
    assert.doesNotMatch(realm.server.log, /panicked/);
  }

  test("malformed, deep and absurd messages change nothing", async () => {
    const stream = await streamId(rogue);
    const absurd = [
      { type: "teleport" },
      { type: "skill", slot: 255 },
      { type: "click", frame: 2 ** 32 - 1, x: -1e38, y: 1e38 },
      { type: "controls", move: [1e38, -1e38], yaw: 1e38, turn: 1e38, zoom: -1e38, pitch: 1e38, aim: [1e38, -1e38], skills: [200] },
      { type: "settings", width: 0, height: 0, max_kbps: 0, fps: 0 },
      { type: "settings", width: 640, height: 360 },
      { type: "share", key: "short" },
      { type: "command", id: -1, command: "recall" },
    ];
    const deep = `{"type":"controls","more":${"[".repeat(2000)}${"]".repeat(2000)}}`;

    await sendRaw(["", "{", "null", "\u0000", '{"type":"controls","yaw":1e999}', deep, ...absurd.map((each) => JSON.stringify(each))]);

    await rogue.sendChat("still here");
    await honest.waitForChat(`Nearby ${await rogue.name()}: still here`);
    await rogue.waitForFrames();
    assert.equal(await streamId(rogue), stream);
    assert.ok((await realm.sessionOf(await rogue.name())).position.every(Number.isFinite));
    await assertUndisturbed();
  });

  const VIOLATIONS = {
    "a message that is too long": [[" ".repeat(MESSAGE_BYTES + 1)]],
    "a message of a quarter of a megabyte": [[" ".repeat(250_000)]],
    "a flood of messages": [['{"type":"next_target"}'], 3 * MESSAGES_A_SECOND],
  };
  for (const [violation, messages] of Object.entries(VIOLATIONS)) {
    test(`${violation} ends that connection alone, with the reason`, async () => {
      const stream = await streamId(rogue);

      await sendRaw(...messages);

      assert.equal(await until("a reason for closing", () => rogue.page.evaluate(() => window.closeReason)), "flooding");
      await assertUndisturbed();
      await waitForReconnect(rogue, stream);
    });
  }

  test("what a player types is stored and shown as text, and reaches no export", async () => {
    const Rogue = await rogue.name();
    const Honest = await honest.name();
    const payload = `=1+1,"x'); DROP TABLE reports; -- <img src=x> %s {} $1`;

    await rogue.sendChat(`/report ${Honest} ${payload}\u001b[2J`);

    const [report] = await until("a report", async () => {
      const reports = await realm.resultOf(["admin", "reports"]);
      return reports.length > 0 && reports;
    });
    assert.deepEqual([report.reporter, report.reason], [Rogue, `${payload}[2J`]);
    const printed = async (what) => assertExit(await run(["admin", what, "--url", realm.url, "--data", realm.data]), 0).output;
    assert.ok(!((await printed("reports")) + realm.server.log).includes("\u001b[2J"));
    for (const table of [await printed("frames"), await printed("ticks")]) {
      const cells = table.trim().split("\n").slice(1).flatMap((row) => row.split(","));
      assert.ok(cells.length > 0);
      assert.deepEqual(cells.filter((cell) => !/^([\da-f.]*|low|medium|high)$/.test(cell)), []);
    }
  });

  test("markup that did get into the page could run no script", async () => {
    const ran = await honest.page.evaluate(async () => {
      const refusal = new Promise((resolve) => addEventListener("securitypolicyviolation", () => resolve(false)));
      const success = new Promise((resolve) => (window.intrude = () => resolve(true)));
      document.body.insertAdjacentHTML("beforeend", '<img src="data:," onerror="intrude()">');
      return Promise.race([refusal, success]);
    });

    assert.equal(ran, false);
  });
});
