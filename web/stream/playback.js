// Shows the picture and plays the sound.

import { find, findAs } from "../dom.js";

/**
 * A stream that is not on screen yet.
 * @typedef {{ready: Promise<void>, show: () => void, discard: () => void}} StandbyVideo
 */

/** The user gestures that one browser or another requires before it plays sound. */
const GESTURES = ["click", "keydown", "pointerup", "touchend"];

export class Playback {
  /** What the pointer acts on. The video within it is replaced at each migration to another node. */
  surface = find("#picture");
  video = findAs("video", HTMLVideoElement);
  /** @type {number | null} The RTP timestamp of the frame on screen, where the browser reports it. */
  frame = null;

  #audio = findAs("audio", HTMLAudioElement);
  #unmute = find("#unmute");
  #frameRequest = 0;

  constructor() {
    for (const gesture of GESTURES) addEventListener(gesture, () => this.#start(), { capture: true });
    // An iPhone pauses a page's media when it is put away, and leaves them so.
    document.addEventListener("visibilitychange", () => document.hidden || this.#start());
  }

  /**
   * Each track gets a stream and an element of its own: together, lip sync would hold the picture
   * back to wait for the sound.
   * @param {{video: MediaStreamTrack, audio: MediaStreamTrack}} tracks
   * @returns {Promise<void>} Resolves on the first picture.
   */
  play(tracks) {
    this.video.srcObject = new MediaStream([tracks.video]);
    this.#audio.srcObject = new MediaStream([tracks.audio]);
    this.#start();
    this.#followFrames();
    return new Promise((resolve) => (this.video.onloadeddata = () => resolve()));
  }

  /**
   * Decodes another stream beneath the picture, which goes on meanwhile.
   * @param {{video: MediaStreamTrack, audio: MediaStreamTrack}} tracks
   * @returns {StandbyVideo}
   */
  prepare(tracks) {
    const next = /** @type {HTMLVideoElement} */ (this.video.cloneNode());
    next.muted = true;
    next.srcObject = new MediaStream([tracks.video]);
    this.video.before(next);
    // Safari's autoplay passes over a video that it thinks is out of sight.
    next.play().catch(() => {});
    return {
      ready: new Promise((resolve) => (next.onloadeddata = () => resolve())),
      discard: () => next.remove(),
      show: () => {
        this.video.cancelVideoFrameCallback?.(this.#frameRequest);
        this.video.remove();
        this.video.srcObject = null;
        this.video = next;
        this.#audio.srcObject = new MediaStream([tracks.audio]);
        this.#start();
        this.#followFrames();
      },
    };
  }

  /** @param {number} volume From 0 to 1. */
  setVolume(volume) {
    this.#audio.volume = volume;
    // An iPhone ignores the volume.
    this.#audio.muted = volume === 0;
  }

  /**
   * Where a point of the window lies in the picture, from 0 to 1, or null if it is on the bars.
   * @param {number} clientX
   * @param {number} clientY
   */
  locate(clientX, clientY) {
    const { videoWidth, videoHeight } = this.video;
    const box = this.video.getBoundingClientRect();
    const scale = Math.min(box.width / videoWidth, box.height / videoHeight);
    const x = 0.5 + (clientX - box.left - box.width / 2) / (videoWidth * scale);
    const y = 0.5 + (clientY - box.top - box.height / 2) / (videoHeight * scale);
    return x >= 0 && x <= 1 && y >= 0 && y <= 1 ? { x, y } : null;
  }

  /** A browser may refuse until the page is touched: sound often, and video on an iPhone that is saving power. */
  async #start() {
    const paused = [this.video, this.#audio].filter((media) => media.srcObject && media.paused);
    if (paused.length === 0 && this.#unmute.hidden) return;
    const outcomes = await Promise.allSettled(paused.map((media) => media.play()));
    // Any other error only means that a newer stream has replaced this one.
    this.#unmute.hidden = !outcomes.some((each) => each.status === "rejected" && each.reason.name === "NotAllowedError");
  }

  #followFrames() {
    if (!this.video.requestVideoFrameCallback) return;
    /** @type {VideoFrameRequestCallback} */
    const note = (_now, { rtpTimestamp }) => {
      this.frame = rtpTimestamp ?? null;
      this.#frameRequest = this.video.requestVideoFrameCallback(note);
    };
    this.frame = null;
    this.video.cancelVideoFrameCallback(this.#frameRequest);
    this.#frameRequest = this.video.requestVideoFrameCallback(note);
  }
}
