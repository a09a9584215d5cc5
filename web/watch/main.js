// The watcher's page. It shows the stream that a player has shared, and sends no input.

import { find } from "../dom.js";
import * as overlay from "../stream/overlay.js";
import { Playback } from "../stream/playback.js";
import { watch } from "./watcher.js";

/** The key is in the fragment, which a browser keeps out of requests, and so out of logs. */
const key = location.hash.slice(1);
addEventListener("hashchange", () => location.reload());

const playback = new Playback();
offerMute();
offerFullScreen();

if (!("RTCPeerConnection" in window)) {
  overlay.show("Cannot watch", "This game arrives as WebRTC video, which this browser lacks or has turned off.");
} else if (!/^[\w-]{22,64}$/.test(key)) {
  overlay.show("Incomplete link", "Part of this link is missing. Ask the player to send it again.");
} else {
  watch(key, playback);
}

function offerMute() {
  const button = find("#mute");
  button.addEventListener("click", () => {
    const isMuted = button.ariaPressed !== "true";
    button.ariaPressed = String(isMuted);
    playback.setVolume(isMuted ? 0 : 1);
  });
}

function offerFullScreen() {
  /** @type {HTMLVideoElement & {webkitEnterFullscreen?: () => void}} */
  const video = playback.video;
  const button = find("#full-screen");
  const toggle = () => {
    if (document.fullscreenElement) document.exitFullscreen();
    else if (document.fullscreenEnabled) document.documentElement.requestFullscreen();
    // An iPhone gives the screen to a video only.
    else video.webkitEnterFullscreen?.();
  };
  button.hidden = !document.fullscreenEnabled && !video.webkitEnterFullscreen;
  button.addEventListener("click", toggle);
  playback.surface.addEventListener("dblclick", toggle);
  document.addEventListener("fullscreenchange", () => {
    button.textContent = document.fullscreenElement ? "Leave full screen" : "Full screen";
  });
}
