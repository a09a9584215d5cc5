// Colours reach the screen as they were drawn, through either codec.

import assert from "node:assert/strict";
import { test } from "node:test";

import { until } from "../support/wait.js";
import { barColours } from "./support/picture.js";
import { playing } from "./support/visit.js";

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
const TOLERATED_LEVELS = 6;

/** Runs in the page, and adds a wish for colour bars wherever it sends its settings. */
function askForBars() {
  const { send } = RTCDataChannel.prototype;
  RTCDataChannel.prototype.send = function (text) {
    const message = JSON.parse(text);
    send.call(this, message.type === "settings" ? JSON.stringify({ ...message, color_bars: true }) : text);
  };
  const plainFetch = window.fetch;
  window.fetch = (url, options) => {
    if (!url.endsWith("/connections")) return plainFetch(url, options);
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
    const { player } = await playing(t, { initScripts: [askForBars, ...scripts] });

    let shown;
    const showsTheBars = async () => {
      shown = barColours(await player.picture(), BARS.length);
      return shown.flat().every((level, index) => Math.abs(level - BARS.flat()[index]) <= TOLERATED_LEVELS);
    };
    await until("the bars' true colours", showsTheBars).finally(() => t.diagnostic(JSON.stringify(shown)));

    assert.equal(await player.videoCodec(), `video/${codec}`);
  });
}
