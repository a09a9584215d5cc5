// Measures what a player feels: the wait for the first picture, the frame rate, and the time from
// an arrow key to the turned picture. Prints one JSON document.
//
//   npm run --silent bench:browser -- [--window WxH] [--bots N] [--screenshot FILE] [--no-audio]

import { setTimeout as sleep } from "node:timers/promises";
import { parseArgs } from "node:util";

import { launchChromium } from "../browser/support/chromium.js";
import { Player } from "../browser/support/player.js";
import { countFrames, stripAudio, timeFirstPicture, watchForTurn } from "../browser/support/probes.js";
import { Realm } from "../support/realm.js";

/** Time for the node to settle on a size and a bitrate. */
const WARM_UP_MS = 3000;
const FRAME_RATE_MS = 10_000;
const TRIALS = 40;
/** Time for the picture to come to rest. A random part spreads the presses across a frame. */
const restMs = () => 400 + Math.random() * 100;

const options = readOptions();
const realm = await Realm.start({ flags: ["--risk", "1%", "--bots", options.bots ?? 0] });
let browser;
try {
  browser = await launchChromium();
  const initScripts = options.audio ? [timeFirstPicture] : [timeFirstPicture, stripAudio];
  const player = await Player.open(browser, realm.url, { viewport: options.viewport, initScripts });
  console.log(JSON.stringify(await measure(player), null, 2));
} finally {
  await browser?.close();
  await realm.stop();
}

function readOptions() {
  const { values } = parseArgs({
    options: {
      window: { type: "string", default: "1280x720" },
      bots: { type: "string" },
      screenshot: { type: "string" },
      "no-audio": { type: "boolean", default: false },
    },
  });
  const size = /^(\d+)x(\d+)$/.exec(values.window);
  if (!size) throw new Error(`--window is "${values.window}"; write it like 1280x720`);
  return { ...values, audio: !values["no-audio"], viewport: { width: Number(size[1]), height: Number(size[2]) } };
}

async function measure(player) {
  const { page } = player;
  await player.join();
  const firstPictureMs = await page.evaluate(() => window.firstPictureMs);

  await sleep(WARM_UP_MS);
  const fps = await page.evaluate(countFrames, FRAME_RATE_MS);
  const { frameWidth, frameHeight } = await player.inbound("video");
  if (options.screenshot) await page.screenshot({ path: options.screenshot });

  const trials = [];
  for (let trial = 0; trial < TRIALS; trial++) {
    trials.push(await timeTurn(player, trial % 2 === 0 ? "ArrowLeft" : "ArrowRight"));
  }
  const turns = trials.filter((ms) => ms !== null).sort((a, b) => a - b);

  return {
    window: options.window,
    bots: Number(options.bots ?? 0),
    audio: options.audio,
    first_picture_ms: round(firstPictureMs),
    width: frameWidth,
    height: frameHeight,
    fps: round(fps),
    input_ms: { p50: round(percentile(turns, 0.5)), p95: round(percentile(turns, 0.95)) },
    trials: TRIALS,
    discarded_trials: TRIALS - turns.length,
  };
}

async function timeTurn(player, key) {
  const watch = await player.page.evaluateHandle(watchForTurn, restMs());
  await sleep(Math.random() * 50);
  const ms = await player.whileHolding(key, () => watch.evaluate(({ turned }) => turned));
  await watch.dispose();
  return ms;
}

function percentile(sorted, share) {
  return sorted[Math.ceil(share * sorted.length) - 1];
}

function round(value) {
  return Math.round(value * 10) / 10;
}
