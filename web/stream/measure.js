// From WebRTC's counters and the node's report to figures, and to a diagnosis of the connection.

/** @import { StreamStats } from "../generated/channel.js" */

/**
 * @typedef {{video: RTCInboundRtpStreamStats, audioPackets: number, roundTripS: number | undefined}} StatsSample
 *
 * @typedef {object} StreamMetrics What happened between two samples. A figure that cannot be had is NaN.
 * @property {number} fps
 * @property {number} kbps
 * @property {boolean} isSilent Not even sound arrived, which goes on while a node is slow to draw.
 * @property {number} lossPercent
 * @property {number} roundTripMs
 * @property {{network: number, render: number, encode: number, decode: number}} delayMs
 */

/** Resending hides lighter loss. */
const HEAVY_LOSS_PERCENT = 5;
/** From here on, the camera plainly trails the hand. */
const LONG_ROUND_TRIP_MS = 200;

/**
 * @param {RTCStatsReport} report
 * @returns {StatsSample | null}
 */
export function takeSample(report) {
  const entries = [...report.values()];
  const [video, audio] = ["video", "audio"].map((wanted) =>
    entries.find(({ type, kind }) => type === "inbound-rtp" && kind === wanted),
  );
  // Firefox marks the path in use, and the others name it in the transport.
  const pathId = entries.find(({ type }) => type === "transport")?.selectedCandidatePairId;
  const path = entries.find(({ id, selected }) => selected || id === pathId);
  return video ? { video, audioPackets: audio?.packetsReceived ?? 0, roundTripS: path?.currentRoundTripTime } : null;
}

/**
 * @param {StatsSample | null} now
 * @param {StatsSample | null} before
 * @param {StreamStats | null} node
 * @returns {StreamMetrics}
 */
export function compare(now, before, node) {
  // Counters start again with each connection.
  const start = before?.video.ssrc === now?.video.ssrc ? before : null;
  /** @param {keyof RTCInboundRtpStreamStats} counter */
  const gain = (counter) => Number(now?.video[counter]) - Number(start?.video[counter]);
  const frames = gain("framesDecoded");
  const lost = Math.max(0, gain("packetsLost"));
  // Older versions of Firefox do not measure it.
  const roundTripMs = now?.roundTripS === undefined ? (node?.round_trip_ms ?? NaN) : now.roundTripS * 1000;
  const awaitingPacketsMs = (gain("jitterBufferDelay") * 1000) / gain("jitterBufferEmittedCount");
  return {
    fps: (frames * 1000) / gain("timestamp"),
    kbps: (gain("bytesReceived") * 8) / gain("timestamp"),
    isSilent: gain("bytesReceived") === 0 && now?.audioPackets === start?.audioPackets,
    lossPercent: (lost * 100) / (lost + gain("packetsReceived")),
    roundTripMs,
    delayMs: {
      // Input goes up and the picture comes down, so the whole trip counts.
      network: roundTripMs + (awaitingPacketsMs || 0),
      render: node?.render_ms ?? NaN,
      encode: node?.encode_ms ?? NaN,
      decode: (gain("totalDecodeTime") * 1000) / frames,
    },
  };
}

/**
 * What is wrong with the connection, or null. A slow server or decoder is not the connection's fault.
 * @param {StreamMetrics} metrics
 * @param {StreamStats | null} node Null when it has not reported lately.
 */
export function diagnose({ isSilent, lossPercent, roundTripMs }, node) {
  if (isSilent) return "Connection interrupted";
  if (lossPercent > HEAVY_LOSS_PERCENT) return "Unsteady connection";
  if (node?.limited_by === "connection") return "Slow connection";
  return roundTripMs > LONG_ROUND_TRIP_MS ? "Laggy connection" : null;
}
