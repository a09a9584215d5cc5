// Hosts and switches made of network namespaces. They have no way to this machine's own network,
// have no names that could be left behind, and end with the test's process.

import { execFileSync, spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { chmodSync } from "node:fs";

import { Program, installed } from "./program.js";
import { scratchFile } from "./scratch.js";

/** Root needs the first. Anyone else needs the second, which some systems forbid. */
const UNSHARE_FLAGS = [["--net"], ["--map-root-user", "--net"]];

/** A browser drops its requests when an address appears, so none may wait for a check for duplicates. */
const BOOT = `
  echo 0 >/proc/sys/net/ipv6/conf/default/accept_dad
  ip link set lo up`;

/** Everything that the tests ask of the kernel. */
const PROBE = `${BOOT}
  ip link add name one type veth peer name other
  ip link add name hub type bridge
  nft 'add table ip t; add chain ip t c { type nat hook postrouting priority 0; masquerade; }'`;

const env = { ...process.env, PATH: `${process.env.PATH}:/usr/sbin:/sbin` };

/**
 * Runs this test file again in a namespace of its own, and exits as that run does. It returns only
 * in that run, with `false`, or where there can be no such run, with the reason to skip the tests.
 * @returns {string | false}
 */
export function isolate() {
  if (process.env.TEST_IS_ISOLATED) return false;
  let probe;
  for (const flags of UNSHARE_FLAGS) {
    probe = spawnSync("unshare", [...flags, "sh", "-ec", PROBE], { env, encoding: "utf8" });
    if (probe.status !== 0) continue;
    const again = [...flags, process.execPath, ...process.execArgv, ...process.argv.slice(1)];
    process.exit(spawnSync("unshare", again, { env: { ...env, TEST_IS_ISOLATED: "1" }, stdio: "inherit" }).status ?? 1);
  }
  return `network namespaces cannot be made here: ${probe.error?.message ?? probe.stderr.split("\n")[0]}`;
}

export class Host {
  /** @param {number} pid A process in its namespace. */
  constructor(pid) {
    if (!process.env.TEST_IS_ISOLATED) throw new Error("call isolate() first, or this would change the real network");
    this.pid = pid;
    this.sh(BOOT);
  }

  /** The one that the test runs on, with every process that it starts in the usual way. */
  static own() {
    return new Host(process.pid);
  }

  static async create() {
    // It holds the namespace open until its input closes, which it does however this process ends.
    const holder = spawn("unshare", ["--net", "sh", "-c", "echo; exec cat"], { stdio: ["pipe", "pipe", "inherit"] });
    await once(holder.stdout, "data");
    for (const handle of [holder, holder.stdin, holder.stdout]) handle.unref();
    return new Host(holder.pid);
  }

  get #entry() {
    return `--net=/proc/${this.pid}/ns/net`;
  }

  sh(script) {
    return execFileSync("nsenter", [this.#entry, "sh", "-ec", script], { stdio: "pipe", encoding: "utf8" });
  }

  isListening(port) {
    return this.sh(`ss --no-header --listening --tcp sport = ${port}`) !== "";
  }

  /** Starts an installed program on this host. */
  start(name, args) {
    return new Program([this.#entry, installed(name), ...args], { path: "nsenter" });
  }

  /** The path of a script that runs the program at `path` on this host. */
  launcher(path) {
    const script = scratchFile("launch", `#!/bin/sh\nexec nsenter ${this.#entry} '${path}' "$@"\n`);
    chmodSync(script, 0o755);
    return script;
  }

  /** Makes it a router that hides its other networks' IPv4 addresses from `outside`. */
  masquerade(outside) {
    this.sh("echo 1 >/proc/sys/net/ipv4/ip_forward; echo 1 >/proc/sys/net/ipv6/conf/all/forwarding");
    this.#chain("hiding", "nat hook postrouting", [`meta nfproto ipv4 oifname ${outside.name} masquerade`]);
  }

  /** Passes TCP and UDP that come to its address `from` at one of `ports` on to the address `to`. */
  forwardPorts(ports, { from, to }) {
    this.#chain("forwarding", "nat hook prerouting", [
      `ip daddr ${from} meta l4proto { tcp, udp } th dport { ${ports} } dnat ip to ${to}`,
    ]);
  }

  /** From now on silently drops what it would route, if it fits one of these nftables `matches`. */
  block(...matches) {
    this.#chain("blocking", "filter hook forward", matches.map((match) => `${match} drop`));
  }

  #chain(name, type, rules) {
    this.sh(`nft --file - <<END
      table inet ${name}
      flush table inet ${name}
      table inet ${name} {
        chain rules { type ${type} priority 0; ${rules.map((rule) => `${rule};`).join(" ")} }
      }\nEND`);
  }
}

/** An Ethernet switch. Its name is also that of the interface on each host that is plugged in. */
export class Switch {
  #ports = 0;

  static async create(name) {
    const box = await Host.create();
    box.sh("ip link add name hub up type bridge mcast_snooping 0");
    return Object.assign(new Switch(), { name, box });
  }

  /**
   * @param {Host} host
   * @param {string[]} addresses Each with its prefix length.
   * @param {string[]} [gateways]
   */
  plug(host, addresses, gateways = []) {
    this.box.sh(`ip link add name port${++this.#ports} up master hub type veth peer name ${this.name} netns ${host.pid}`);
    host.sh(
      [
        `ip link set dev ${this.name} up`,
        ...addresses.map((address) => `ip address add ${address} dev ${this.name}`),
        ...gateways.map((gateway) => `ip route add default via ${gateway}`),
      ].join("\n"),
    );
  }

  /** @param {Host} host */
  unplug(host) {
    host.sh(`ip link delete dev ${this.name}`);
  }
}
