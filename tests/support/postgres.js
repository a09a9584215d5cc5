// PostgreSQL: databases on the server that `ops/with-postgres` starts, and servers of a test's own.

import { execFile, execFileSync } from "node:child_process";
import { randomBytes } from "node:crypto";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";

import { defer } from "./teardown.js";

const SCRIPT = fileURLToPath(new URL("../../ops/postgres", import.meta.url));

/** The folders of servers that still exist. They outlive this process unless they are removed. */
const servers = new Set();
process.once("exit", () => servers.forEach((folder) => execFileSync(SCRIPT, ["remove", folder])));

async function outputOf(program, args) {
  return (await promisify(execFile)(program, args)).stdout.trim();
}

/**
 * Runs statements, and gives a line for each row, with `|` between its columns.
 * @param {string} url
 * @param {string} text
 * @returns {Promise<string>}
 */
async function sql(url, text) {
  const psql = join(await outputOf(SCRIPT, ["bin"]), "psql");
  const plain = ["--no-psqlrc", "--no-password", "--quiet", "--no-align", "--tuples-only"];
  return outputOf(psql, [...plain, "--dbname", url, "--command", text]);
}

/**
 * The URL of an empty database, which is dropped when the test ends.
 * @param {import("node:test").TestContext} t
 * @returns {Promise<string>}
 */
export async function newDatabase(t) {
  const server = process.env.TEST_POSTGRES_URL;
  if (!server) throw new Error("TEST_POSTGRES_URL is not set; put ops/with-postgres before the command");
  const name = `test_${randomBytes(8).toString("hex")}`;
  await sql(server, `CREATE DATABASE ${name}`);
  defer(t, () => sql(server, `DROP DATABASE ${name} WITH (FORCE)`));
  const url = new URL(server);
  url.pathname = name;
  return url.href;
}

/**
 * A running server with an empty database. `stop` ends it as a crash would, and `start` brings it
 * back at the same URL. It is deleted when the test ends.
 * @param {import("node:test").TestContext} t
 * @param {{ certificate: string, key: string }} [tls] With these files, it takes only TLS.
 * @returns {Promise<{ url: string, stop(): Promise<unknown>, start(): Promise<unknown> }>}
 */
export async function ownPostgres(t, tls) {
  const folder = await outputOf(SCRIPT, ["create", ...(tls ? [tls.certificate, tls.key] : [])]);
  servers.add(folder);
  defer(t, () => {
    servers.delete(folder);
    return outputOf(SCRIPT, ["remove", folder]);
  });
  return {
    url: readFileSync(join(folder, "url"), "utf8").trim(),
    stop: () => outputOf(SCRIPT, ["stop", folder]),
    start: () => outputOf(SCRIPT, ["start", folder]),
  };
}
