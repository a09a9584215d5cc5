// A real Kubernetes API server on loopback, and a stand-in for the kubelet that it lacks.
// Every client gets this server's kubeconfig, and none sees the settings of whoever runs the tests.

import { execFile, execFileSync, spawn, spawnSync } from "node:child_process";
import { generateKeyPairSync, randomBytes } from "node:crypto";
import { once } from "node:events";
import { existsSync, readFileSync } from "node:fs";
import { request } from "node:https";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";

import { freePorts } from "./ports.js";
import { Program } from "./program.js";
import { scratchFile, scratchFolder } from "./scratch.js";
import { until } from "./wait.js";

export const OPS = fileURLToPath(new URL("../../ops", import.meta.url));
export const CHART = join(OPS, "helm/realmcast");

/** The name of every release that the tests install. */
export const RELEASE = "realm";

const LOG_TAIL_CHARS = 4000;

const servers = new Set();
process.once("exit", () => servers.forEach((child) => child.kill("SIGKILL")));

/** The reason to skip the tests that need what `ops/tools install` installs, if it has not. */
export function lackOfTools() {
  const { status } = spawnSync(join(OPS, "tools"), ["path", "helm"]);
  return status !== 0 && "run ops/tools install, which needs micromamba, mamba or conda";
}

/**
 * The path of a program that `ops/tools install` has installed.
 * @param {string} name
 * @returns {string}
 */
export function toolPath(name) {
  return execFileSync(join(OPS, "tools"), ["path", name], { encoding: "utf8" }).trim();
}

/**
 * Runs one of those programs with no variables but `env`, and gives what it printed.
 * @param {string} name
 * @param {string[]} args
 * @param {Record<string, string>} [env]
 * @returns {Promise<{ stdout: string, stderr: string }>}
 */
export function runTool(name, args, env = {}) {
  const home = scratchFolder();
  return promisify(execFile)(toolPath(name), args, { cwd: home, env: { HOME: home, ...env } });
}

export class Cluster {
  #token = randomBytes(16).toString("hex");
  #children = [];
  #log = "";
  #url;
  #certificate;

  static async start() {
    const cluster = new Cluster();
    try {
      await cluster.#serve();
      return cluster;
    } catch (error) {
      await cluster.stop();
      throw new Error(`the API server did not start:\n${cluster.#log}`, { cause: error });
    }
  }

  async stop() {
    const living = this.#children.filter((child) => servers.has(child));
    await Promise.all(living.map((child) => (child.kill("SIGKILL"), once(child, "exit"))));
  }

  /**
   * Calls the API, as the cluster's admin unless `token` is another's.
   * @param {string} method
   * @param {string} path
   * @param {{ body?: object, token?: string }} [options]
   * @returns {Promise<{ status: number, body: any }>}
   */
  async call(method, path, { body, token = this.#token } = {}) {
    const sent = body ? JSON.stringify(body) : "";
    const headers = {
      Authorization: `Bearer ${token}`,
      "Content-Type": method === "PATCH" ? "application/merge-patch+json" : "application/json",
      "Content-Length": Buffer.byteLength(sent),
    };
    const options = { method, headers, ca: readFileSync(this.#certificate), agent: false };
    const [response] = await once(request(this.#url + path, options).end(sent), "response");
    const answer = await text(response);
    const isJson = response.headers["content-type"]?.includes("json");
    return { status: response.statusCode, body: isJson ? JSON.parse(answer) : answer };
  }

  /** The body of a call that must succeed. */
  async must(method, path, body) {
    const answer = await this.call(method, path, { body });
    if (answer.status >= 300) throw new Error(`${method} ${path}: ${answer.body.message}`);
    return answer.body;
  }

  /** A new, empty namespace. */
  async namespace(labels = {}) {
    const name = `test-${randomBytes(4).toString("hex")}`;
    await this.must("POST", "/api/v1/namespaces", { metadata: { name, labels } });
    return new Namespace(this, name);
  }

  /** The path of a new kubeconfig for this server. */
  kubeconfig(namespace, token = this.#token) {
    const settings = {
      apiVersion: "v1",
      kind: "Config",
      "current-context": "test",
      clusters: [{ name: "test", cluster: { server: this.#url, "certificate-authority": this.#certificate } }],
      users: [{ name: "test", user: { token } }],
      contexts: [{ name: "test", context: { cluster: "test", user: "test", namespace } }],
    };
    return scratchFile("kubeconfig", JSON.stringify(settings));
  }

  async #serve() {
    const { privateKey } = generateKeyPairSync("ec", { namedCurve: "P-256" });
    const folder = scratchFolder({
      "accounts.key": privateKey.export({ type: "sec1", format: "pem" }),
      "tokens.csv": `${this.#token},admin,admin,system:masters\n`,
    });
    const [clientPort, peerPort, port] = await freePorts(3);
    const [clients, peers] = [clientPort, peerPort].map((number) => `http://127.0.0.1:${number}`);
    this.#url = `https://127.0.0.1:${port}`;
    this.#certificate = join(folder, "apiserver.crt");
    this.#spawn("etcd", folder, {
      "data-dir": "etcd",
      "listen-client-urls": clients,
      "advertise-client-urls": clients,
      "listen-peer-urls": peers,
      "initial-advertise-peer-urls": peers,
      "initial-cluster": `default=${peers}`,
    });
    this.#spawn("kube-apiserver", folder, {
      "etcd-servers": clients,
      "bind-address": "127.0.0.1",
      "advertise-address": "127.0.0.1",
      "secure-port": port,
      "endpoint-reconciler-type": "none",
      "cert-dir": folder,
      "token-auth-file": "tokens.csv",
      "authorization-mode": "RBAC",
      "enable-admission-plugins": "OwnerReferencesPermissionEnforcement",
      "service-account-issuer": this.#url,
      "service-account-key-file": "accounts.key",
      "service-account-signing-key-file": "accounts.key",
      "service-cluster-ip-range": "10.0.0.0/24",
    });
    await until("the API server to be ready", async () => {
      if (!this.#children.every((child) => servers.has(child))) throw new Error("it has ended");
      return existsSync(this.#certificate) && (await this.call("GET", "/readyz").catch(() => null))?.status === 200;
    });
  }

  #spawn(name, cwd, flags) {
    const args = Object.entries(flags).map(([flag, value]) => `--${flag}=${value}`);
    const child = spawn(toolPath(name), args, { cwd, env: {}, stdio: ["ignore", "ignore", "pipe"] });
    child.stderr.on("data", (lines) => (this.#log = (this.#log + lines).slice(-LOG_TAIL_CHARS)));
    child.on("exit", () => servers.delete(child));
    servers.add(child);
    this.#children.push(child);
  }
}

const GROUPS = { deployments: "apps", poddisruptionbudgets: "policy", ingresses: "networking.k8s.io" };

export class Namespace {
  constructor(cluster, name) {
    this.cluster = cluster;
    this.name = name;
  }

  /** The API's path for a `resource` such as `pods` or `pods/NAME`. */
  path(resource) {
    const group = GROUPS[resource.split("/")[0]];
    return `${group ? `/apis/${group}` : "/api"}/v1/namespaces/${this.name}/${resource}`;
  }

  /** One object, or the items of a list. */
  async get(resource) {
    const body = await this.cluster.must("GET", this.path(resource));
    return body.items ?? body;
  }

  helm(args) {
    return runTool("helm", args, { KUBECONFIG: this.cluster.kubeconfig(this.name) });
  }

  /** Installs the chart with `values`, or upgrades it to them. */
  install(values) {
    const file = scratchFile("values.json", JSON.stringify({ image: { repository: "realmcast" }, ...values }));
    return this.helm(["upgrade", "--install", RELEASE, CHART, "--values", file]);
  }

  /** The token that Kubernetes would give a pod with this spec. */
  async tokenFor({ serviceAccountName }) {
    const path = this.path(`serviceaccounts/${serviceAccountName}/token`);
    return (await this.cluster.must("POST", path, { spec: {} })).status.token;
  }

  async secret(name, key) {
    return Buffer.from((await this.get(`secrets/${name}`)).data[key], "base64").toString();
  }

  /**
   * Runs a pod's container as a process, with its own flags and variables, but on loopback.
   * @param {{ metadata: object, spec: object }} pod
   * @param {string} bus Stands for the Service through which the pod would join.
   * @returns {Promise<Program>}
   */
  async run({ metadata, spec }, bus) {
    const [container] = spec.containers;
    const fields = { "metadata.name": metadata.name, "status.hostIP": "127.0.0.1", "status.podIP": "127.0.0.1" };
    const env = { KUBECONFIG: this.cluster.kubeconfig(this.name, await this.tokenFor(spec)), HTTPS_PROXY: "", https_proxy: "" };
    for (const { name, value, valueFrom: { secretKeyRef: from, fieldRef } = {} } of container.env) {
      env[name] = value ?? (from ? await this.secret(from.name, from.key) : fields[fieldRef.fieldPath]);
    }
    const onLoopback = (argument) =>
      argument
        .replace(/^--join=.*/, `--join=${bus}`)
        .replace(/=0\.0\.0\.0:\d+$/, "=127.0.0.1:0")
        .replace(/\$\((\w+)\)/g, (_, name) => env[name]);
    return new Program(container.args.map(onLoopback), { env });
  }
}

/** Runs a namespace's render pods, and sends SIGTERM to those that are deleted. */
export class Kubelet {
  /** By the pod's name. Those that have ended stay. @type {Map<string, Program>} */
  programs = new Map();
  #signalled = new Set();

  constructor(namespace, bus) {
    this.namespace = namespace;
    this.bus = bus;
  }

  /** Works until `check` gives something truthy for the render pods, and returns that. */
  until(what, check, deadlineMs) {
    const checkAfterWork = async () => {
      const pods = await this.namespace.get("pods?labelSelector=app.kubernetes.io/component=render");
      for (const pod of pods) await this.#tend(pod);
      return check(pods);
    };
    return until(what, checkAfterWork, deadlineMs);
  }

  stop() {
    return Promise.all([...this.programs.values()].map((program) => program.kill()));
  }

  async #tend(pod) {
    const { name, deletionTimestamp } = pod.metadata;
    const { cluster } = this.namespace;
    const path = this.namespace.path(`pods/${name}`);
    const program = this.programs.get(name);
    if (!program) {
      // A pod that is on no host would be deleted with no grace period.
      await cluster.must("POST", `${path}/binding`, { metadata: { name }, target: { name: "host" } });
      this.programs.set(name, await this.namespace.run(pod, this.bus));
    } else if (program.status !== null) {
      if (deletionTimestamp) await cluster.call("DELETE", path, { body: { gracePeriodSeconds: 0 } });
      else await cluster.call("PATCH", `${path}/status`, { body: { status: { phase: "Failed" } } });
    } else if (deletionTimestamp && !this.#signalled.has(name)) {
      this.#signalled.add(name);
      process.kill(program.pid, "SIGTERM");
    }
  }
}
