// Chromium plays through FFmpeg's real h264_nvenc, on the stand-ins for NVIDIA's libraries.

import assert from "node:assert/strict";
import { test } from "node:test";

import { FakeNvidia } from "../support/nvidia.js";
import { Realm } from "../support/realm.js";
import { defer } from "../support/teardown.js";
import { until } from "../support/wait.js";
import { launchChromium } from "./support/chromium.js";
import { Player } from "./support/player.js";
import { openSettings, streamId } from "./support/tab.js";

async function playingOn(t, nvidia) {
  const realm = await Realm.during(t, { env: nvidia.env });
  const browser = await launchChromium();
  defer(t, () => browser.close());
  const player = await Player.open(browser, realm.url);
  const since = nvidia.fromNow("open", "reconfigure", "download", "upload", "close");
  await player.join();
  await player.waitForFrames();
  const name = await player.name();
  const session = () => until("an encoder", async () => (await realm.sessions()).find((one) => one.character === name && one.encoder));
  return { realm, player, session, since };
}

const videoSize = (player) => player.page.locator("video").evaluate((video) => `${video.videoWidth}x${video.videoHeight}`);

test("frames go from Vulkan to NVENC without a copy, on one CUDA context, at the true rate", async (t) => {
  const nvidia = new FakeNvidia();
  const { player, session, since } = await playingOn(t, nvidia);

  const { encoder, codec, frame_path } = await session();
  assert.deepEqual({ encoder, codec, frame_path }, { encoder: "h264_nvenc", codec: "h264", frame_path: "gpu" });
  const { rgba } = await player.picture();
  assert.ok(new Set(rgba).size > 100, "the picture is blank");
  assert.match(await player.page.evaluate(() => window.peer.remoteDescription.sdp), /profile-level-id=42[0e]034/);

  const settings = await openSettings(player);
  await settings.getByRole("radio", { name: "15" }).check();
  await until("an encoder for 15 frames a second", () => since("open").some(({ fps }) => fps === 15));
  await player.waitForFrames();
  await player.leave();

  await until("every session to close", () => since("close").length === since("open").length);
  // A busy machine may have changed the size too.
  assert.deepEqual([...new Set(since("open").map(({ fps, rate_control }) => `${fps} ${rate_control}`))], ["30 vbr", "15 vbr"]);
  assert.ok(since("close").every(({ frames, imported_frames }) => frames > 0 && imported_frames === frames));
  assert.deepEqual([since("download"), since("upload"), nvidia.events("context").length], [[], [], 1]);
});

test("with no session to spare, a bitrate changes in place and a resize keeps the session", async (t) => {
  const { realm, player, session, since } = await playingOn(t, new FakeNvidia({ SESSIONS: 1 }));
  const id = await streamId(player);

  await (await openSettings(player)).getByLabel("Bandwidth limit").selectOption("1000");
  await until("a lower bitrate", () => since("reconfigure").some(({ max_bitrate }) => max_bitrate < 1_000_000));
  const formats = since("open").map(({ width, height, fps }) => `${width}x${height} at ${fps}`);
  assert.ok(formats.every((format, index) => format !== formats[index - 1]), `it was reopened for a bitrate: ${formats}`);

  await player.page.setViewportSize({ width: 480, height: 360 });
  await until("the new size", async () => (await videoSize(player)) === "480x360");
  await until("its report", async () => (await session()).width === 480);

  const [node] = await realm.resultOf(["admin", "nodes"]);
  assert.deepEqual([(await session()).encoder, await streamId(player)], ["h264_nvenc", id]);
  assert.deepEqual([node.encoder_problem, node.encoder_session_limit], [null, null]);
});
