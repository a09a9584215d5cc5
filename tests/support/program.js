// The built program, run as a person or a script would run it.

import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { existsSync } from "node:fs";
import { delimiter, join, resolve } from "node:path";

import { scratchFolder } from "./scratch.js";
import { DEADLINE_MS, until } from "./wait.js";

const LOG_TAIL_CHARS = 8000;

export const FREE_PORTS = ["--listen", "127.0.0.1:0", "--bus", "127.0.0.1:0"];

const running = new Set();
process.once("exit", () => running.forEach((child) => child.kill("SIGKILL")));

export function binary() {
  const path = process.env.REALMCAST_BIN;
  if (!path) throw new Error("set REALMCAST_BIN to the realmcast binary, such as target/release/realmcast");
  return resolve(path);
}

/** The path of the first of these programs that is installed. Servers lie outside an ordinary user's PATH. */
export function installed(...names) {
  const folders = [...(process.env.PATH ?? "").split(delimiter), "/usr/sbin", "/sbin"];
  const path = names.flatMap((name) => folders.map((folder) => join(folder, name))).find(existsSync);
  if (!path) throw new Error(`${names[0]} is not on the PATH. Run ops/install-packages test`);
  return path;
}

/** Without the settings of whoever runs the tests. */
function environment() {
  return Object.fromEntries(Object.entries(process.env).filter(([name]) => !name.startsWith("REALMCAST_")));
}

/** One process. */
export class Program {
  output = "";
  log = "";
  /** The exit status or the signal, once it has ended. */
  status = null;
  #child;

  /** `path` is for another program than the built one. */
  constructor(args, { env = {}, cwd = scratchFolder(), path } = {}) {
    this.name = path ?? args[0];
    const options = { cwd, env: { ...environment(), ...env }, stdio: ["pipe", "pipe", "pipe"] };
    this.#child = spawn(path ?? binary(), args.map(String), options);
    this.#child.stdout.setEncoding("utf8").on("data", (text) => (this.output += text));
    this.#child.stderr.setEncoding("utf8").on("data", (text) => this.#appendLog(text));
    this.#child.on("error", (error) => this.#appendLog(error.message));
    running.add(this.#child);
    this.#child.on("close", (code, signal) => {
      this.status = signal ?? code;
      running.delete(this.#child);
    });
  }

  get pid() {
    return this.#child.pid;
  }

  /** Its standard output, which must be exactly one JSON document. */
  get json() {
    assert.notEqual(this.output, "", `${this.name} printed no result:\n${this.log}`);
    return JSON.parse(this.output);
  }

  /** Waits for the line that starts with `ready`, and keeps the address in it as `url`. */
  async ready() {
    [, this.url] = await until(`${this.name} to be ready`, () => {
      if (this.status !== null) throw new Error(`${this.name} ended before it was ready:\n${this.log}`);
      return /^ready.* (http:\S+)\n/m.exec(this.output);
    });
    return this;
  }

  async ended(deadlineMs = DEADLINE_MS) {
    try {
      await until(`${this.name} to exit`, () => this.status !== null, deadlineMs);
    } finally {
      this.#child.kill("SIGKILL");
    }
    return this;
  }

  /** Presses Ctrl-C, and fails unless the process exits cleanly. */
  async stop() {
    this.#child.kill("SIGINT");
    assertExit(await this.ended(), 0);
  }

  /** Types a line at its terminal. */
  type(line) {
    this.#child.stdin.write(`${line}\n`);
  }

  signal(name) {
    this.#child.kill(name);
  }

  /** Ends it as a crash would. */
  kill() {
    this.#child.kill("SIGKILL");
    return this.ended();
  }

  #appendLog(text) {
    this.log = (this.log + text).slice(-LOG_TAIL_CHARS);
    if (process.env.SHOW_SERVER_LOGS) process.stderr.write(text);
  }
}

/** Runs a command to its end. */
export function run(args, options) {
  return new Program(args, options).ended();
}

/** The `--json` result of a command that must succeed. */
export async function resultOf(args, options) {
  return assertExit(await run([...args, "--json"], options), 0).json;
}

export function assertExit(program, status) {
  const { name, output, log } = program;
  const printed = `${output.slice(0, LOG_TAIL_CHARS / 4)}\n${log}`;
  assert.equal(program.status, status, `${name} ended with ${program.status}:\n${printed}`);
  return program;
}

/** It ended with `status`, no result, and one error that holds each of `text`. */
export function assertRefused(program, status, ...text) {
  const { output, log } = assertExit(program, status);
  assert.equal(output, "");
  assert.equal(log.match(/^error: /gm)?.length, 1, `not exactly one error:\n${log}`);
  assert.doesNotMatch(log, /panicked/);
  const message = log.slice(log.search(/^error: /m));
  for (const word of text) assert.ok(message.includes(word), `"${word}" is not in:\n${message}`);
}
