// The statistics overlay: what the browser measures, beside what the node reports.

import { find } from "../dom.js";

/** @import { Panel } from "../hud/panel.js" */
/** @import { NodeStats } from "../protocol.js" */

/** @typedef {{video: RTCInboundRtpStreamStats, roundTripS: number | undefined}} Sample */

const SAMPLE_MS = 1000;

/**
 * Keeps the browser's half of the panel current. It measures only while the panel is open.
 * @param {Panel} panel
 * @param {() => Promise<RTCStatsReport>} getStats
 */
export function measureStream(panel, getStats) {
  /** @type {Sample | null} */
  let previous = null;
  setInterval(async () => {
    const sample = panel.isOpen ? await getStats().then(readSample, () => null) : null;
    // Counters start again with each connection.
    const comparable = sample && previous && sample.video.ssrc === previous.video.ssrc;
    showStream(sample, comparable ? previous : null);
    previous = sample;
  }, SAMPLE_MS);
}

/** @param {NodeStats} stats */
export function showNodeStats(stats) {
  showRows("#node-stats", {
    Adapter: stats.adapter,
    Encoder: stats.encoder,
    Quality: stats.quality,
    Size: `${stats.width}×${stats.height}`,
    Render: figure(stats.render_ms, 1, "ms"),
    Encode: figure(stats.encode_ms, 1, "ms"),
    Bitrate: figure(stats.bitrate_kbps, 0, "kbit/s"),
  });
}

/**
 * @param {RTCStatsReport} report
 * @returns {Sample | null}
 */
function readSample(report) {
  const entries = [...report.values()];
  const video = entries.find(({ type, kind }) => type === "inbound-rtp" && kind === "video");
  const path = entries.find(({ type, nominated }) => type === "candidate-pair" && nominated);
  return video ? { video, roundTripS: path?.currentRoundTripTime } : null;
}

/**
 * @param {Sample | null} now
 * @param {Sample | null} before
 */
function showStream(now, before) {
  /** @param {"timestamp" | "framesDecoded" | "bytesReceived" | "totalDecodeTime" | "packetsLost" | "packetsReceived"} counter */
  const gain = (counter) => (now?.video[counter] ?? NaN) - (before?.video[counter] ?? NaN);
  const frames = gain("framesDecoded");
  const lost = Math.max(0, gain("packetsLost"));
  showRows("#stream-stats", {
    "Frame rate": figure((frames * 1000) / gain("timestamp"), 0, "fps"),
    Size: now?.video.frameWidth ? `${now.video.frameWidth}×${now.video.frameHeight}` : "–",
    Received: figure((gain("bytesReceived") * 8) / gain("timestamp"), 0, "kbit/s"),
    "Round trip": figure((now?.roundTripS ?? NaN) * 1000, 0, "ms"),
    Decode: figure((gain("totalDecodeTime") * 1000) / frames, 1, "ms"),
    Loss: figure((lost * 100) / (lost + gain("packetsReceived")), 1, "%"),
  });
}

/**
 * @param {number} value Not finite when there is nothing to measure yet.
 * @param {number} decimals
 * @param {string} unit
 */
function figure(value, decimals, unit) {
  return Number.isFinite(value) ? `${value.toFixed(decimals)} ${unit}` : "–";
}

/**
 * @param {string} list
 * @param {Record<string, string>} rows
 */
function showRows(list, rows) {
  /** @type {(tag: string, textContent: string) => HTMLElement} */
  const cell = (tag, textContent) => Object.assign(document.createElement(tag), { textContent });
  const cells = Object.entries(rows).flatMap(([name, value]) => [cell("dt", name), cell("dd", value)]);
  find(list).replaceChildren(...cells);
}
