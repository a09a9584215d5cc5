// Kills a busy market's server at random moments, and checks that nothing confirmed is lost.
//
//   REALMCAST_BIN=target/release/realmcast npm run --silent bench:crashes -- --kills 100 --database postgres

import { parseArgs } from "node:util";

import { surviveKills } from "../support/crashes.js";
import { ownPostgres } from "../support/postgres.js";

const USAGE = "usage: bench:crashes -- [--kills N] [--database sqlite|postgres] [--seed N]";

function settings() {
  const text = (fallback) => ({ type: "string", default: fallback });
  try {
    const { values } = parseArgs({ options: { kills: text("100"), database: text("sqlite"), seed: text("1") } });
    if (!/^[1-9]\d*$/.test(values.kills)) throw new Error("--kills must be a whole number from 1");
    if (!/^\d{1,15}$/.test(values.seed)) throw new Error("--seed must be a whole number");
    if (!["sqlite", "postgres"].includes(values.database)) throw new Error("--database must be sqlite or postgres");
    return { kills: Number(values.kills), kind: values.database, seed: Number(values.seed) };
  } catch (error) {
    console.error(`error: ${error.message}\n${USAGE}`);
    return process.exit(2);
  }
}

const { kills, kind, seed } = settings();
// The server is removed when this process exits, and exiting on Ctrl-C lets that happen.
process.once("SIGINT", () => process.exit(1));
const database = kind === "postgres" ? (await ownPostgres({ after() {} })).url : undefined;
const began = performance.now();
const report = (totals) => console.error(`kill ${totals.kills} of ${kills}: ${totals.confirmed_trades} trades confirmed, none lost`);

const totals = await surviveKills({ kills, database, seed, report });

const seconds = Math.round((performance.now() - began) / 1000);
console.log(JSON.stringify({ database: kind, seed, ...totals, seconds }, null, 2));
