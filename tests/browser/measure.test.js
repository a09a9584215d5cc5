// The figures and the verdict that the page draws from WebRTC's counters.

import assert from "node:assert/strict";
import { test } from "node:test";

import { compare, diagnose, takeSample } from "../../web/stream/measure.js";

const NODE = { render_ms: 6, encode_ms: 4, round_trip_ms: 50, limited_by: null };

const CHROMIUM = [
  { type: "candidate-pair", id: "old", nominated: true, currentRoundTripTime: 0.9 },
  { type: "candidate-pair", id: "used", nominated: true, currentRoundTripTime: 0.02 },
  { type: "transport", id: "transport", selectedCandidatePairId: "used" },
];
const firefox = (currentRoundTripTime) => [{ type: "candidate-pair", id: "used", selected: true, currentRoundTripTime }];

/** What a steady stream has counted after `seconds`. */
function sampleAt(seconds, paths, changes) {
  const video = {
    ...{ type: "inbound-rtp", id: "video", kind: "video", ssrc: 1, timestamp: 1000 * seconds },
    ...{ framesDecoded: 25 * seconds, totalDecodeTime: 0.05 * seconds, bytesReceived: 125_000 * seconds },
    ...{ jitterBufferEmittedCount: 25 * seconds, jitterBufferDelay: 0.125 * seconds },
    ...{ packetsReceived: 90 * seconds, packetsLost: 0, ...changes },
  };
  return takeSample(new Map([video, ...paths].map((entry) => [entry.id, entry])));
}

function secondOf(paths, changes, node = NODE) {
  return compare(sampleAt(2, paths, changes), sampleAt(1, paths), node);
}

test("the delay is split by stage, over the path that is in use", () => {
  for (const paths of [CHROMIUM, firefox(0.02)]) {
    const delayMs = { network: 25, render: 6, encode: 4, decode: 2 };
    assert.deepEqual(secondOf(paths), { fps: 25, kbps: 1000, isSilent: false, lossPercent: 0, roundTripMs: 20, delayMs });
  }
});

test("the node's round trip stands in where the browser measures none", () => {
  assert.equal(secondOf(firefox(undefined)).delayMs.network, 55);
});

test("the counters of two connections are not compared", () => {
  assert.ok(Number.isNaN(secondOf(CHROMIUM, { ssrc: 2 }).fps));
});

test("the connection is blamed for loss, lag, silence and want of bandwidth", () => {
  assert.equal(diagnose(secondOf(CHROMIUM, { packetsLost: 10 }), NODE), "Unsteady connection");
  assert.equal(diagnose(secondOf(firefox(0.3)), NODE), "Laggy connection");
  assert.equal(diagnose(secondOf(CHROMIUM, { bytesReceived: 125_000 }), null), "Connection interrupted");
  assert.equal(diagnose(secondOf(CHROMIUM), { ...NODE, limited_by: "connection" }), "Slow connection");
});

test("the connection is not blamed for a stray loss, or for a server that is slow or has stalled", () => {
  assert.equal(diagnose(secondOf(CHROMIUM, { packetsLost: 1 }), NODE), null);
  assert.equal(diagnose(secondOf(CHROMIUM), { ...NODE, limited_by: "device", render_ms: 400 }), null);
  const sound = (packetsReceived) => [...CHROMIUM, { type: "inbound-rtp", id: "audio", kind: "audio", packetsReceived }];
  assert.equal(diagnose(compare(sampleAt(2, sound(100), { bytesReceived: 125_000 }), sampleAt(1, sound(50)), null), null), null);
});
