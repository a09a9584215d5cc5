// A realm of real `realmcast` processes, on free ports and in a temporary folder.

import { execFile, spawn } from "node:child_process";
import { randomBytes } from "node:crypto";
import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { promisify } from "node:util";

import { DEADLINE_MS, until } from "./wait.js";

const LOG_TAIL_CHARS = 8000;

function binary() {
  const path = process.env.REALMCAST_BIN;
  if (!path) throw new Error("set REALMCAST_BIN to the realmcast binary, such as target/release/realmcast");
  return path;
}

/** One long-running process. */
class Role {
  #child;
  #output = "";
  #log = "";
  #ended = false;

  constructor(args, env) {
    this.name = args[0];
    this.#child = spawn(binary(), args, { env, stdio: ["ignore", "pipe", "pipe"] });
    this.#child.stdout.on("data", (text) => (this.#output += text));
    this.#child.stderr.on("data", (text) => this.#note(text));
    this.#child.on("error", (error) => this.#note(error.message));
    const kill = () => this.#child.kill("SIGKILL");
    process.once("exit", kill);
    this.#child.on("close", () => {
      this.#ended = true;
      process.off("exit", kill);
    });
  }

  /** Resolves to the rest of the line that starts with `ready`. */
  async ready() {
    const [, rest] = await until(`${this.name} to be ready`, () => {
      if (this.#ended) throw new Error(`${this.name} ended before it was ready:\n${this.#log}`);
      return /^ready(.*)\n/m.exec(this.#output);
    });
    return rest.trim();
  }

  /** Presses Ctrl-C, and fails unless the process exits cleanly. */
  async stop() {
    this.#child.kill("SIGINT");
    const timer = setTimeout(() => this.#child.kill("SIGKILL"), DEADLINE_MS / 2);
    await until(`${this.name} to exit`, () => this.#ended);
    clearTimeout(timer);
    const status = this.#child.signalCode ?? this.#child.exitCode;
    if (status !== 0) throw new Error(`${this.name} ended with ${status}:\n${this.#log}`);
  }

  #note(text) {
    this.#log = (this.#log + text).slice(-LOG_TAIL_CHARS);
    if (process.env.SHOW_SERVER_LOGS) process.stderr.write(text);
  }
}

export class Realm {
  url = "";
  #data = "";
  #roles = [];
  #env = {
    ...process.env,
    REALMCAST_SECRET: randomBytes(32).toString("hex"),
    REALMCAST_ADMIN_TOKEN: randomBytes(32).toString("hex"),
  };

  /** Starts `serve` with `flags`, and a `render` process for each list of flags in `nodes`. */
  static async start({ flags = [], nodes = [] } = {}) {
    const realm = new Realm();
    try {
      await realm.#serve(flags);
      for (const nodeFlags of nodes) await realm.#addNode(nodeFlags);
      return realm;
    } catch (error) {
      await realm.stop().catch(() => {});
      throw error;
    }
  }

  /** What `admin sessions` says about a character. */
  sessionOf(character) {
    return until(`a session for ${character}`, async () => {
      return (await this.sessions()).find((session) => session.character === character);
    });
  }

  async sessions() {
    const args = ["admin", "sessions", "--url", this.url, "--json"];
    const { stdout } = await promisify(execFile)(binary(), args, { env: this.#env, timeout: DEADLINE_MS });
    return JSON.parse(stdout);
  }

  /** Stops the nodes and then `serve`. It may be called again. */
  async stop() {
    const failures = [];
    for (const role of this.#roles.splice(0).reverse()) {
      await role.stop().catch((error) => failures.push(error));
    }
    await rm(this.#data, { recursive: true, force: true });
    if (failures.length > 0) throw failures[0];
  }

  async #serve(flags) {
    this.#data = await mkdtemp(join(tmpdir(), "realmcast-"));
    const addresses = ["--listen", "127.0.0.1:0", "--bus", "127.0.0.1:0"];
    this.url = await this.#run(["serve", ...addresses, "--data", this.#data, ...flags]);
  }

  async #addNode(flags) {
    const response = await fetch(`${this.url}/api/v1/admin/cluster`, {
      headers: { Authorization: `Bearer ${this.#env.REALMCAST_ADMIN_TOKEN}` },
    });
    if (!response.ok) throw new Error(`asking for the bus's address gave ${response.status}`);
    const { bus } = await response.json();
    await this.#run(["render", "--join", bus, ...flags]);
  }

  #run(args) {
    const role = new Role(args, this.#env);
    this.#roles.push(role);
    return role.ready();
  }
}
