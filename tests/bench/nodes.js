// What real render nodes cost while viewers play: memory shared and apart, and cores for a frame rate.
//
//   REALMCAST_BIN=target/release/realmcast npm run --silent bench:nodes

import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";

import { assertExit } from "../support/program.js";
import { Realm } from "../support/realm.js";
import { until } from "../support/wait.js";

const MEASURED_SECONDS = 20;
const CLOCK_TICKS = Number(execFileSync("getconf", ["CLK_TCK"]));

/** Memory that no file backs, and that is therefore shared with no other process. */
function privateMegabytes({ pid }) {
  const fields = readFileSync(`/proc/${pid}/status`, "utf8").matchAll(/^Rss(?:Anon|Shmem):\s*(\d+)/gm);
  return sum([...fields].map(([, kibibytes]) => (kibibytes * 1024) / 1e6));
}

function cpuSeconds({ pid }) {
  const fields = readFileSync(`/proc/${pid}/stat`, "utf8").split(") ")[1].split(" ");
  return (Number(fields[11]) + Number(fields[12])) / CLOCK_TICKS;
}

function sum(values) {
  return values.reduce((total, value) => total + value, 0);
}

/** Plays `viewers` among 30 bots on `processes` nodes, and measures the nodes once all are streaming. */
async function measure({ processes, viewers, size }) {
  // Placement must queue nobody: whether the machine keeps up is what the frame rate is to show.
  const realm = await Realm.start({ flags: ["--no-render", "--risk", "100%"] });
  try {
    const nodes = [];
    while (nodes.length < processes) nodes.push(await realm.add("render", ["--max-views", viewers / processes]));
    const duration = `${MEASURED_SECONDS + 5}s`;
    const flags = ["--bots", 30, "--viewers", viewers, "--size", size, "--quality", "low", "--duration", duration];
    const test = realm.tool(["loadtest", ...flags]);
    const streams = async () => (await realm.sessions()).filter((session) => session.fps > 0);
    await until("every viewer to stream", async () => (await streams()).length === viewers);

    const before = sum(nodes.map(cpuSeconds));
    await sleep(MEASURED_SECONDS * 1000);
    const cores = (sum(nodes.map(cpuSeconds)) - before) / MEASURED_SECONDS;
    const megabytes = sum(nodes.map(privateMegabytes));
    const { fps, sizes } = assertExit(await test.ended(), 0).json.viewers;
    return { processes, viewers, sizes, fps, node_cores: Number(cores.toFixed(2)), private_mb: Math.round(megabytes) };
  } finally {
    await realm.stop();
  }
}

const one = await measure({ processes: 1, viewers: 1, size: "960x540" });
const four = await measure({ processes: 1, viewers: 4, size: "640x360" });
const shared = await measure({ processes: 1, viewers: 8, size: "640x360" });
const apart = await measure({ processes: 8, viewers: 8, size: "640x360" });
const memory_gain = Number((apart.private_mb / shared.private_mb).toFixed(2));
console.log(JSON.stringify({ one, four, shared, apart, memory_gain }, null, 2));
