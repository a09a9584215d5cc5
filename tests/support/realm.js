// A realm of real `realmcast` processes, on free ports and in a temporary folder.

import { createHmac } from "node:crypto";
import { readFileSync } from "node:fs";
import { join } from "node:path";

import { Program, assertExit } from "./program.js";
import { scratchFolder } from "./scratch.js";
import { defer, runAll } from "./teardown.js";
import { until } from "./wait.js";

export class Realm {
  /** The data folder, where every command finds the secrets that the server generated. */
  data = join(scratchFolder(), "data");
  /** The process that serves the page. */
  server;
  #roles = [];
  /** Places are limited by --max-views alone, or whatever else this machine is doing would decide who plays. */
  #env = { REALMCAST_RISK: "100%", REALMCAST_CALIBRATE: "never" };

  /** Starts `role` with `flags`, and a `render` process for each list of flags in `nodes`. */
  static async start({ role = "serve", listen = "127.0.0.1:0", flags = [], nodes = [], env = {} } = {}) {
    const realm = new Realm();
    Object.assign(realm.#env, env);
    try {
      realm.server = await realm.#start([role, "--listen", listen, "--bus", "127.0.0.1:0", ...flags]);
      for (const nodeFlags of nodes) await realm.add("render", nodeFlags);
      return realm;
    } catch (error) {
      await realm.stop().catch(() => {});
      throw error;
    }
  }

  /** A realm that ends with the test `t`. */
  static async during(t, layout) {
    const realm = await Realm.start(layout);
    defer(t, () => realm.stop());
    return realm;
  }

  get url() {
    return this.server.url;
  }

  get adminToken() {
    return readFileSync(join(this.data, "admin-token"), "utf8").trim();
  }

  /** What `loadtest` derives from the cluster secret, for the routes under testing/. */
  get testerToken() {
    const secret = readFileSync(join(this.data, "secret"), "utf8").trim();
    return createHmac("sha256", secret).update("realmcast tester").digest("hex");
  }

  async busAddress() {
    return (await this.api("admin/cluster", { token: this.adminToken })).body.bus;
  }

  /** Starts a role that joins the realm. */
  async add(role, flags = []) {
    return this.#start([role, "--join", await this.busAddress(), ...flags]);
  }

  /** Serves again after `stop`, with the same data and at the same address. */
  async restart(flags = []) {
    this.server = await this.#start(["serve", "--listen", new URL(this.url).host, "--bus", "127.0.0.1:0", ...flags]);
  }

  /** The process that gave this id in its `ready` line. */
  processOf(id) {
    return this.#roles.find((role) => role.output.includes(` ${id} `));
  }

  /** Ends one of its processes as a crash would. */
  crash(role) {
    this.#roles = this.#roles.filter((other) => other !== role);
    return role.kill();
  }

  /** Calls a route under /api/v1/, with POST if there is a `body`. */
  async api(path, { token, body, method = body ? "POST" : "GET", headers: more } = {}) {
    const headers = { ...(token && { Authorization: `Bearer ${token}` }), ...more };
    const response = await fetch(`${this.url}/api/v1/${path}`, { method, headers, body: JSON.stringify(body) });
    const answer = response.status === 204 ? null : await response.json();
    return { status: response.status, type: response.headers.get("Content-Type"), body: answer };
  }

  /** Starts a tool that is pointed at this realm. */
  tool(args, options) {
    return new Program([...args, "--url", this.url, "--data", this.data, "--json"], options);
  }

  /** The result of a tool that must succeed. */
  async resultOf(args) {
    return assertExit(await this.tool(args).ended(), 0).json;
  }

  sessions() {
    return this.resultOf(["admin", "sessions"]);
  }

  /** What `admin sessions` says about a character. */
  sessionOf(character) {
    return until(`a session for ${character}`, async () => {
      return (await this.sessions()).find((session) => session.character === character);
    });
  }

  /** Stops its processes, the newest first. It may be called again. */
  stop() {
    const newestFirst = this.#roles.splice(0).reverse();
    return runAll(newestFirst.map((role) => () => role.stop()));
  }

  #start(args) {
    const role = new Program([...args, "--data", this.data], { env: this.#env });
    this.#roles.push(role);
    return role.ready();
  }
}
