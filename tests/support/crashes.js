// A market whose server is killed again and again, and audited after each restart.

import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";

import { FREE_PORTS, Program, assertExit } from "./program.js";
import { scratchFile, scratchFolder } from "./scratch.js";
import { until } from "./wait.js";

const BOTS = 16;

/** In every third round bots join over this long, so that the kill comes while they do. */
const RAMP_MS = 1500;

/** A kill comes at most this long after the first trade is reported, or during a ramp the first join. */
const WINDOW_MS = 1200;

/** One database, and a server on it that can be started anew. */
class MarketServer {
  #data = ["--data", scratchFolder()];
  #database;
  /** @type {Program} */
  server;

  /** @param {string} [database] A URL. Without it, SQLite in the data folder. */
  constructor(database) {
    this.#database = database ? ["--database", database] : [];
  }

  async start() {
    this.server = new Program(["serve", ...FREE_PORTS, "--no-render", ...this.#data, ...this.#database]);
    await this.server.ready();
  }

  /** Starts a load test that goes on until it or the server is stopped. */
  open(flags = []) {
    const receipts = scratchFile("receipts.json");
    const market = ["--scenario", "market", "--bots", BOTS, "--duration", "10m", "--receipts", receipts];
    return { tester: this.#tool(["loadtest", ...market, ...flags]), receipts };
  }

  /** The result of an audit, which must be clean and honour the receipts. */
  async audit(receipts) {
    const audit = assertExit(await this.#tool(["admin", "audit", "--receipts", receipts]).ended(), 0).json;
    assert.deepEqual([audit.ok, audit.lost, audit.duplicated_items, audit.gold_unaccounted], [true, [], 0, 0]);
    return audit;
  }

  /** The value of one of the server's metrics. */
  async metric(name) {
    const token = readFileSync(`${this.#data[1]}/admin-token`, "utf8").trim();
    const metrics = await (await fetch(`${this.server.url}/metrics`, { headers: { Authorization: `Bearer ${token}` } })).text();
    const line = new RegExp(`^\\w*${name}(?:_total)? (\\S+)$`, "m").exec(metrics);
    assert.ok(line, `there is no metric ${name}`);
    return Number(line[1]);
  }

  #tool(args) {
    return new Program([...args, "--url", this.server.url, ...this.#data, "--json"]);
  }
}

/** The trades that a tester has reported as confirmed so far. */
function tradesOf(tester) {
  return Number([...tester.log.matchAll(/trades (\d+)\s/g)].at(-1)?.[1] ?? 0);
}

/** A share from 0 to 1 that follows from its arguments alone. */
function chance(seed, round) {
  return createHash("sha256").update(`${seed} ${round}`).digest().readUInt32BE() / 2 ** 32;
}

/**
 * Kills the server `kills` times, and throws at the first loss or unclean audit.
 * @param {{ kills: number, database?: string, seed?: number, report?: (totals: object) => void }} plan
 */
export async function surviveKills({ kills, database, seed = 1, report = () => {} }) {
  const marketplace = new MarketServer(database);
  const totals = { kills: 0, receipts: 0, confirmed_trades: 0, stored_trades: 0, items: 0, gold: 0 };
  try {
    await marketplace.start();
    for (let round = 0; round < kills; round++) {
      const isDuringRamp = round % 3 === 1;
      const ramp = isDuringRamp ? RAMP_MS : 0;
      const { tester, receipts } = marketplace.open(["--seed", seed + round, "--ramp", `${ramp}ms`]);
      await until("the market to open", async () => {
        assert.equal(tester.status, null, tester.log);
        return isDuringRamp ? (await marketplace.metric("world_sessions")) > 0 : tradesOf(tester) > 0;
      });
      await sleep(chance(seed, round) * WINDOW_MS);

      await marketplace.server.kill();
      await Promise.all([tester.ended(), marketplace.start()]);

      const { bots } = assertExit(tester, 1).json;
      const audit = await marketplace.audit(receipts);
      const held = JSON.parse(readFileSync(receipts, "utf8"));
      assert.equal(held.length, bots.joins, "each bot that joined has a receipt");
      assert.ok(bots.confirmed_trades <= audit.trades - totals.stored_trades, "more trades were confirmed than stored");
      totals.kills += 1;
      totals.receipts += held.length;
      totals.confirmed_trades += bots.confirmed_trades;
      Object.assign(totals, { stored_trades: audit.trades, items: audit.items, gold: audit.gold });
      report(totals);
    }
  } finally {
    await marketplace.server?.kill();
  }
  assert.ok(totals.confirmed_trades > 0, "no trade was confirmed");
  return totals;
}
