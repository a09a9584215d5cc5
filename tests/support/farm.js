// A realm whose roles run apart, on PostgreSQL and Redis, and can each be killed and replaced.

import { newDatabase } from "./postgres.js";
import { FREE_PORTS, Program, assertExit } from "./program.js";
import { ownRedis } from "./redis.js";
import { scratchFolder } from "./scratch.js";
import { defer } from "./teardown.js";
import { until } from "./wait.js";

const SECRETS = { REALMCAST_SECRET: "the farm's cluster secret", REALMCAST_ADMIN_TOKEN: "the-farms-admin-token" };

export class Farm {
  /** The running processes of each role. */
  roles = { orchestrator: [], world: [], render: [] };
  #database;
  #tools = [];

  /** Two orchestrators, and a world or a node for each list of flags. All of it ends with the test. */
  static async during(t, { worlds = [[]], nodes = [], flags = [] }) {
    const farm = new Farm();
    farm.#database = await newDatabase(t);
    farm.redis = await ownRedis(t);
    defer(t, () => Promise.all([...Object.values(farm.roles).flat(), ...farm.#tools].map((role) => role.kill())));
    for (let count = 0; count < 2; count++) await farm.add("orchestrator", flags);
    for (const more of worlds) await farm.add("world", more);
    for (const more of nodes) await farm.add("render", more);
    await farm.waitUntilSettled();
    const general = farm.roles.world[worlds.findIndex(({ length }) => length === 0)];
    await until("the village's world", () => /took a zone zone="vale"/.test(general.log));
    return farm;
  }

  get url() {
    return this.roles.orchestrator[0].url;
  }

  /** Starts a role. An orchestrator takes the HTTP address of the one that it `replaces`. */
  async add(role, flags = [], replaces = null) {
    const http = replaces ? ["--listen", new URL(replaces.url).host, "--bus", replaces.bus ?? "127.0.0.1:0"] : FREE_PORTS;
    const seed = async () => ["--join", (await this.api("admin/cluster")).body.bus];
    const own = role === "orchestrator" ? [...http, "--redis", this.redis.url] : await seed();
    const database = role === "render" ? [] : ["--database", this.#database];
    const process = new Program([role, ...own, ...database, ...flags, "--data", scratchFolder()], { env: SECRETS });
    
    this.roles[role].push(process);
    await process.ready();
    process.id = process.output.split(" ")[2];
    return process;
  }

  /** Sends a signal, and waits for the process to end. */
  async end(process, signal) {
    this.roles[process.name] = this.roles[process.name].filter((other) => other !== process);
    process.signal(signal);
    return process.ended();
  }

  /** Waits until every orchestrator knows of every process. */
  async waitUntilSettled() {
    for (const { url } of this.roles.orchestrator) {
      await until("the farm to settle", async () => {
        const { orchestrators, worlds, devices } = (await this.api("admin/farm", { url })).body;
        const counts = [orchestrators, worlds, devices.flatMap(({ nodes }) => nodes).length];
        return `${counts}` === `${Object.values(this.roles).map(({ length }) => length)}`;
      });
    }
  }

  /** Calls a route under /api/v1/, as the admin unless there is a `token`. */
  async api(path, { url = this.url, token = SECRETS.REALMCAST_ADMIN_TOKEN, body, headers } = {}) {
    const options = { method: body ? "POST" : "GET", body: JSON.stringify(body) };
    const response = await fetch(`${url}/api/v1/${path}`, { ...options, headers: { Authorization: `Bearer ${token}`, ...headers } });
    return { status: response.status, body: await response.json() };
  }

  /** Starts a tool that knows every orchestrator. */
  tool(args) {
    const urls = this.roles.orchestrator.map(({ url }) => url).join();
    const tool = new Program([...args, "--url", urls, "--json"], { env: SECRETS });
    this.#tools.push(tool);
    return tool;
  }

  async resultOf(args) {
    return assertExit(await this.tool(args).ended(), 0).json;
  }

  async sessions() {
    return (await this.api("admin/sessions")).body;
  }

  sessionOf(character) {
    return until(`a session for ${character}`, async () => (await this.sessions()).find((one) => one.character === character));
  }

  /** The world that runs a zone, once players are in it. */
  async worldOf(zone) {
    const find = async () => (await this.api("admin/zones")).body.find(({ name, players }) => name === zone && players > 0);
    const { world } = await until(`players in ${zone}`, find);
    return this.roles.world.find(({ id }) => id === world);
  }
}
