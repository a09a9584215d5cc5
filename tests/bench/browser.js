// Measures what a player feels: the wait for the first picture, the frame rate, and the time from
// a key to the picture that shows a turn, a walk, or a skill's result. Prints one JSON document.
//
//   npm run --silent bench:browser -- [--window WxH] [--bots N] [--screenshot FILE] [--no-audio]

import { setTimeout as sleep } from "node:timers/promises";
import { parseArgs } from "node:util";

import { launchChromium } from "../browser/support/chromium.js";
import { Player } from "../browser/support/player.js";
import { countFrames, stripAudio, timeFirstPicture, watchForChange } from "../browser/support/probes.js";
import { Pack } from "../support/pack.js";
import { Realm } from "../support/realm.js";

/** Time for the node to settle on a size and a bitrate. */
const WARM_UP_MS = 3000;
const FRAME_RATE_MS = 10_000;
const TRIALS = 40;

/**
 * What is timed. Trials take turns with the `keys`, each after `restMs` for the picture to come to rest. A trial ends
 * when `share` of the picture, or of its `region`, has changed: more than a few characters cover.
 */
const INPUTS = {
  // The node turns the camera, so this never reaches the world.
  input_ms: { keys: ["ArrowLeft", "ArrowRight"], restMs: 400, share: 0.1 },
  // The node predicts the walk, so this does not wait for the world either. Its first frame may move only a little.
  walk_ms: { keys: ["KeyA", "KeyD"], restMs: 600, share: 0.06 },
  // The mage's Healing Circle is an entity that only the world makes, and has no delay of its own. It tints the
  // ground around the mage. The region is the ground between the mage and the camera, where nothing is animated.
  skill_ms: { keys: ["Digit3"], restMs: 1000, share: 0.6, region: { top: 0.69, width: 0.24, height: 0.08 } },
};

const options = readOptions();
// The circle must be gone, and ready again, within a trial's rest.
const pack = new Pack();
pack.edit("skills.toml", /pulses = 4, every = "600ms"( }\nrange = 15\ncooldown = )"9s"/, 'pulses = 1, every = "450ms"$1"600ms"');
const realm = await Realm.start({ flags: ["--risk", "1%", "--bots", options.bots ?? 0, "--content", pack.folder] });
let browser;
try {
  browser = await launchChromium();
  const initScripts = options.audio ? [timeFirstPicture] : [timeFirstPicture, stripAudio];
  const player = await Player.open(browser, realm.url, { viewport: options.viewport, initScripts });
  const result = await measure(player);
  console.log(JSON.stringify(result, null, 2));
  for (const name of Object.keys(INPUTS)) {
    if (result[name].discarded_trials <= TRIALS / 2) continue;
    console.error(`error: most trials of ${name} were discarded: the picture did not change, or was never at rest`);
    process.exitCode = 1;
  }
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
  await player.join("mage");
  const firstPictureMs = await page.evaluate(() => window.firstPictureMs);

  await sleep(WARM_UP_MS);
  const fps = await page.evaluate(countFrames, FRAME_RATE_MS);
  const { frameWidth, frameHeight } = await player.inbound("video");
  if (options.screenshot) await page.screenshot({ path: options.screenshot });

  const latencies = {};
  for (const [name, input] of Object.entries(INPUTS)) latencies[name] = await measureLatency(player, input);

  return {
    window: options.window,
    bots: Number(options.bots ?? 0),
    audio: options.audio,
    first_picture_ms: round(firstPictureMs),
    width: frameWidth,
    height: frameHeight,
    fps: round(fps),
    trials: TRIALS,
    discarded_trials: latencies.input_ms.discarded_trials,
    ...latencies,
  };
}

async function measureLatency(player, { keys, ...change }) {
  const trials = [];
  for (let trial = 0; trial < TRIALS; trial++) trials.push(await timeKey(player, keys[trial % keys.length], change));
  const kept = trials.filter((ms) => ms !== null).sort((a, b) => a - b);
  return {
    p50: round(percentile(kept, 0.5)),
    p95: round(percentile(kept, 0.95)),
    discarded_trials: TRIALS - kept.length,
  };
}

async function timeKey(player, key, change) {
  // The random parts spread the presses across a frame and a tick.
  const restMs = change.restMs + Math.random() * 100;
  const watch = await player.page.evaluateHandle(watchForChange, { ...change, restMs });
  await sleep(Math.random() * 50);
  const ms = await player.whileHolding(key, () => watch.evaluate(({ changed }) => changed));
  await watch.dispose();
  return ms;
}

function percentile(sorted, share) {
  return sorted[Math.ceil(share * sorted.length) - 1];
}

function round(value) {
  return Math.round(value * 10) / 10;
}
