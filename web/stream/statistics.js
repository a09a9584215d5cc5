// The statistics overlay: where the delay comes from, what the browser measures, and what the node reports.

import { find, make, setText } from "../dom.js";
import { ConnectionIndicator } from "./indicator.js";
import { compare, diagnose, takeSample } from "./measure.js";
import { isPlaying } from "./status.js";

/** @import { StreamStats } from "../generated/channel.js" */
/** @import { Panel } from "../hud/panel.js" */
/** @import { StatsSample, StreamMetrics } from "./measure.js" */

const SAMPLE_MS = 1000;
/** A node reports every second. */
const STALE_MS = 2500;

const DELAY_STAGES = /** @type {const} */ ([
  ["network", "Network"],
  ["render", "Render"],
  ["encode", "Encode"],
  ["decode", "Decode"],
]);
const LIMITS = { connection: "Your connection", device: "The server", cap: "Your bandwidth limit" };

/** @type {{stats: StreamStats, at: number} | null} */
let lastReport = null;

/**
 * Keeps the panel and the connection indicator current.
 * @param {Panel} panel
 * @param {() => Promise<RTCStatsReport>} getStats
 */
export function measureStream(panel, getStats) {
  const indicator = new ConnectionIndicator();
  const showDelay = addDelayChart(panel.card);
  /** @type {StatsSample | null} */
  let previous = null;
  setInterval(async () => {
    const isLive = isPlaying() && !document.hidden;
    const sample = isLive ? await getStats().then(takeSample, () => null) : null;
    const node = lastReport && performance.now() - lastReport.at < STALE_MS ? lastReport.stats : null;
    const metrics = compare(sample, previous, node);
    previous = sample;
    indicator.update(isLive ? diagnose(metrics, node) : null);
    showDelay(metrics.delayMs);
    showRows(find("#stream-stats"), {
      "Frame rate": formatMeasurement(metrics.fps, 0, "fps"),
      Size: sample?.video.frameWidth ? `${sample.video.frameWidth}×${sample.video.frameHeight}` : "–",
      Received: formatMeasurement(metrics.kbps, 0, "kbit/s"),
      "Round trip": formatMeasurement(metrics.roundTripMs, 0, "ms"),
      Loss: formatMeasurement(metrics.lossPercent, 1, "%"),
    });
  }, SAMPLE_MS);
}

/** @param {StreamStats} stats */
export function showNodeStats(stats) {
  lastReport = { stats, at: performance.now() };
  showRows(find("#node-stats"), {
    Adapter: stats.adapter,
    Encoder: stats.encoder,
    Quality: stats.quality,
    Sending: `${stats.width}×${stats.height}, ${formatMeasurement(stats.fps, 0, "fps")}`,
    Bitrate: formatMeasurement(stats.bitrate_kbps, 0, "kbit/s"),
    "Limited by": stats.limited_by ? LIMITS[stats.limited_by] : "Nothing",
  });
}

/**
 * One bar with a share for each stage, in the order of the rows beneath it.
 * @param {HTMLElement} card
 * @returns {(delayMs: StreamMetrics["delayMs"]) => void}
 */
function addDelayChart(card) {
  const total = make("span");
  const stages = DELAY_STAGES.map(([id, name]) => ({ id, name, share: make("span", id), value: make("dd") }));
  const bar = make("div", { className: "shares", ariaHidden: "true" }, ...stages.map(({ share }) => share));
  const rows = make("dl", {}, ...stages.flatMap(({ id, name, value }) => [make("dt", id, name), value]));
  find("h3", card).before(make("div", { id: "delay" }, make("h3", "spread", "Delay", total), bar, rows));
  return (delayMs) => {
    setText(total, formatMeasurement(stages.reduce((sum, { id }) => sum + delayMs[id], 0), 0, "ms"));
    for (const { id, share, value } of stages) {
      share.style.flexGrow = String(delayMs[id] || 0);
      setText(value, formatMeasurement(delayMs[id], 1, "ms"));
    }
  };
}

/**
 * @param {number} value Not finite when there is nothing to measure yet.
 * @param {number} decimals
 * @param {string} unit
 */
function formatMeasurement(value, decimals, unit) {
  return Number.isFinite(value) ? `${value.toFixed(decimals)} ${unit}` : "–";
}

/**
 * @param {HTMLElement} list
 * @param {Record<string, string>} rows
 */
function showRows(list, rows) {
  list.replaceChildren(...Object.entries(rows).flatMap(([name, value]) => [make("dt", {}, name), make("dd", {}, value)]));
}
