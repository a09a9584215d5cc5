// Colours reach the screen as they were drawn, through either codec.

import assert from "node:assert/strict";
import { test } from "node:test";

import { startInGame } from "./support/fixtures.js";
import { barColours, decodedBarColours } from "./support/picture.js";

const BARS = [
  [235, 235, 235],
  [191, 191, 0],
  [0, 191, 191],
  [0, 191, 0],
  [191, 0, 191],
  [191, 0, 0],
  [0, 0, 191],
  [16, 16, 16],
];
const TOLERATED_LEVELS = [6, 6, 6];

/**
 * Without a GPU, Chromium converts with libyuv, which weighs U by 2 where BT.709 says 2.11. That
 * moves the blue of a perfect stream's bars by up to 9 levels.
 */
const TOLERATED_ON_SCREEN = [6, 6, 12];

function areTheBars(colours, tolerated) {
  const isNear = (colour, bar) => colour.every((level, at) => Math.abs(level - BARS[bar][at]) <= tolerated[at]);
  return colours.every(isNear);
}

/** Runs in the page, and adds a request for colour bars wherever it sends its settings. */
function askForBars() {
  const { send } = RTCDataChannel.prototype;
  RTCDataChannel.prototype.send = function (text) {
    const message = JSON.parse(text);
    send.call(this, message.type === "settings" ? JSON.stringify({ ...message, color_bars: true }) : text);
  };
  const plainFetch = window.fetch;
  window.fetch = (url, options) => {
    if (!String(url).endsWith("/connections")) return plainFetch(url, options);
    const body = JSON.parse(options.body);
    body.settings.color_bars = true;
    return plainFetch(url, { ...options, body: JSON.stringify(body) });
  };
}

/** Runs in the page, and makes the browser one of those that are built without H.264. */
function offerNoH264() {
  const { addTransceiver } = RTCPeerConnection.prototype;
  RTCPeerConnection.prototype.addTransceiver = function (kind, init) {
    const transceiver = addTransceiver.call(this, kind, init);
    const { codecs } = RTCRtpReceiver.getCapabilities(kind);
    transceiver.setCodecPreferences(codecs.filter(({ mimeType }) => mimeType !== "video/H264"));
    return transceiver;
  };
}

for (const [codec, scripts] of Object.entries({ H264: [], VP8: [offerNoH264] })) {
  test(`colour bars come through ${codec} within a few levels`, async (t) => {
    const { player } = await startInGame(t, { initScripts: [askForBars, ...scripts] });

    await player.waitForFrames();

    const { format, matrix, fullRange, planes } = await player.decodedRow();
    const decoded = decodedBarColours(planes, BARS.length);
    const shown = barColours(await player.picture(), BARS.length);
    assert.equal(await player.videoCodec(), `video/${codec}`);
    assert.deepEqual({ format, matrix, fullRange }, { format: "I420", matrix: "bt709", fullRange: false });
    assert.ok(areTheBars(decoded, TOLERATED_LEVELS), `the browser decoded ${JSON.stringify(decoded)}`);
    assert.ok(areTheBars(shown, TOLERATED_ON_SCREEN), `the browser shows ${JSON.stringify(shown)}`);
  });
}
