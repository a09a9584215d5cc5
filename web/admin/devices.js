// Each device's load against its budget, and the nodes that share it.

import { showDialog } from "../dialog.js";
import { button, make } from "../dom.js";
import { formatNumber } from "../format.js";
import { drain, undoDrain } from "./api.js";
import { badge, gauge, note, percent, pluralize, twoLines } from "./widgets.js";

/** @import { Device, Farm, Node, ResourceUsage } from "../generated/api.js" */
/** @import { Severity } from "./widgets.js" */

/** @type {Record<string, {label: string, unit: string, size: number, digits: number}>} */
const RESOURCES = {
  gpu: { label: "GPU", unit: " ms", size: 1, digits: 1 },
  encoder: { label: "Encoder", unit: " ms", size: 1, digits: 1 },
  cpu: { label: "CPU", unit: " ms", size: 1, digits: 1 },
  bandwidth: { label: "Network", unit: " kB", size: 1e3, digits: 0 },
  memory: { label: "Memory", unit: " GB", size: 1e9, digits: 1 },
  encoder_sessions: { label: "Encodes", unit: "", size: 1, digits: 0 },
};

/** @type {Record<string, Severity>} */
const SEVERITIES = { ready: "good", full: "quiet", draining: "warning", drained: "quiet", wrong_pack: "bad" };

/** @param {Farm} farm */
export function drawDevices({ devices, risk }) {
  if (devices.length === 0) return [note("No render node has joined. Start one: realmcast render --join BUS_ADDR")];
  return devices.map((device) => drawDevice(device, risk));
}

/**
 * @param {Device} device
 * @param {number} allowedRisk
 */
function drawDevice({ label, adapter, sessions, room, risk, resources, nodes }, allowedRisk) {
  const isAtRisk = risk > allowedRisk;
  return make(
    "article",
    { className: isAtRisk ? "device hot" : "device", ariaLabel: label },
    make("div", "spread", make("h3", {}, label), badge(`${percent(risk)} risk`, isAtRisk ? "warning" : "quiet")),
    make("small", {}, `${adapter} · ${pluralize(sessions, "session")} · room for ${formatNumber(room)}`),
    make("div", "gauges", ...resources.map(drawUsage)),
    make("ul", {}, ...nodes.map(drawNode)),
  );
}

/** @param {ResourceUsage} usage */
function drawUsage({ resource, mean, budget }) {
  const { label, unit, size, digits } = RESOURCES[resource] ?? { label: resource, unit: "", size: 1, digits: 1 };
  const [used, allowed] = [mean, budget].map((amount) => (amount / size).toFixed(digits));
  return gauge(label, budget > 0 ? mean / budget : 0, `${used} / ${allowed}${unit}`);
}

/** @param {Node} node */
function drawNode(node) {
  const { id, name, state, sessions, max_views: max, encoder, shortage, encoder_problem: problem } = node;
  const action =
    state === "draining" || state === "drained"
      ? button("Undo", () => askToUndo(node), { name: id, ariaLabel: `Undo the drain of ${name}` })
      : button("Drain", () => askToDrain(node), { name: id, ariaLabel: `Drain ${name}` });
  const about = twoLines(make("span", { title: id }, name), `${sessions} of ${max} · ${encoder}`);
  /** @type {(topic: string, text: string, severity: string) => HTMLElement} */
  const detail = (topic, text, severity) => make("small", severity, `${topic}: ${text}`);
  return make(
    "li",
    {},
    make("div", "row", about, badge(state.replace("_", " "), SEVERITIES[state] ?? "quiet"), action),
    shortage && (state === "draining" ? detail("Blocked", shortage, "warning") : detail("Short of", shortage, "")),
    problem && detail("Encoder", problem, "warning"),
    node.encoder_device && detail("Encodes on", node.encoder_device, ""),
    node.read_back_reason && detail("Reads frames back", node.read_back_reason, "warning"),
  );
}

/** @param {Node} node */
function askToDrain({ id, name }) {
  const text = "It takes no more players, and those on it move to other nodes as they play. With no room, they wait.";
  showDialog({ title: `Drain ${name}?`, content: [make("p", {}, text)], submitLabel: "Drain", onSubmit: () => drain(id) });
}

/** @param {Node} node */
function askToUndo({ id, name }) {
  const content = [make("p", {}, "It keeps the players that it still has, and takes new ones.")];
  showDialog({ title: `Undo the drain of ${name}?`, content, submitLabel: "Undo", onSubmit: () => undoDrain(id) });
}
