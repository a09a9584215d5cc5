// Bots and viewers come and go for a long time, and the server must stop growing.
//
//   REALMCAST_BIN=target/release/realmcast npm run --silent bench:soak -- --duration 30m

import { setTimeout as sleep } from "node:timers/promises";
import { parseArgs } from "node:util";

import { footprint } from "../support/footprint.js";
import { Realm } from "../support/realm.js";
import { scratchFile } from "../support/scratch.js";

const USAGE = "usage: bench:soak -- [--duration 30m] [--bots 100] [--viewers 2]";

const SCENARIO = `
zone = "field"
square_metres_each = 100
monsters_per_bot = 1
size = "320x180"
quality = "low"
stay = "8s"
`;

/** Each row of the table is the median of its samples, since a sample may catch a player half in. */
const ROWS = 12;
const SAMPLES_A_ROW = 9;

/** How far the last third of the run may lie above the middle third. The first third is for warming up. */
const SLACK = { megabytes: (middle) => 0.05 * middle, threads: () => 2, descriptors: () => 4 };
const MEASURES = Object.keys(SLACK);

function settings() {
  const text = (fallback) => ({ type: "string", default: fallback });
  try {
    const { values } = parseArgs({ options: { duration: text("30m"), bots: text("100"), viewers: text("2") } });
    const [, count, unit] = /^([1-9]\d{0,4})([smh])$/.exec(values.duration) ?? [];
    if (!count) throw new Error("write --duration like 90s, 30m or 2h");
    if (![values.bots, values.viewers].every((number) => /^\d+$/.test(number))) throw new Error("--bots and --viewers take whole numbers");
    return { ...values, seconds: count * { s: 1, m: 60, h: 3600 }[unit] };
  } catch (error) {
    console.error(`error: ${error.message}\n${USAGE}`);
    return process.exit(2);
  }
}

function medians(samples) {
  const median = (name) => samples.map((sample) => sample[name]).sort((a, b) => a - b)[samples.length >> 1];
  return Object.fromEntries(MEASURES.map((name) => [name, median(name)]));
}

const printRow = (...cells) => console.log(cells.map((cell) => String(cell).padStart(13)).join(""));

/** Samples the server for as long as the tester runs, printing the table as it goes. */
async function watch(server, tester, seconds) {
  const samples = [];
  printRow("seconds", ...MEASURES);
  for (let row = 1; row <= ROWS; row++) {
    for (let count = 0; count < SAMPLES_A_ROW; count++) {
      await sleep((1000 * seconds) / ROWS / SAMPLES_A_ROW);
      const ended = [server, tester].find(({ status }) => status !== null);
      if (ended) throw new Error(`${ended.name} ended early, with ${ended.status}:\n${ended.log}`);
      samples.push(footprint(server.pid));
    }
    printRow(Math.round((seconds * row) / ROWS), ...Object.values(medians(samples.slice(-SAMPLES_A_ROW))));
  }
  return samples;
}

function growthIn(samples) {
  const third = samples.length / 3;
  const middle = medians(samples.slice(third, 2 * third));
  const last = medians(samples.slice(2 * third));
  const grown = MEASURES.filter((name) => last[name] > middle[name] + SLACK[name](middle[name]));
  return grown.map((name) => `${name} did not level off: ${middle[name]} in the middle third, and ${last[name]} in the last`);
}

const { seconds, bots, viewers } = settings();
// The server is killed when this process exits, and exiting on Ctrl-C lets that happen.
process.once("SIGINT", () => process.exit(1));
const realm = await Realm.start();
// The tester outlasts the sampling, so that no sample is of a realm that is emptying.
const load = ["--scenario", scratchFile("soak.toml", SCENARIO), "--bots", bots, "--viewers", viewers, "--duration", `${seconds + 5}s`];
const tester = realm.tool(["loadtest", ...load]);

const samples = await watch(realm.server, tester, seconds);

const result = (await tester.ended(seconds * 1000 + 60_000)).json;
await realm.stop();
const faults = [...growthIn(samples), ...result.error_messages];
console.log(`\n${result.bots.joins} bots and ${result.viewers.joins} viewers came and went, with ${result.errors} errors.`);
console.log(faults.join("\n") || "Memory, threads and descriptors levelled off.");
process.exitCode = faults.length > 0 ? 1 : 0;
