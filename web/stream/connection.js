// One WebRTC connection to a render node: video, audio and the "game" channel.

import { sleep } from "../time.js";

/** @import { ConnectionAnswer } from "../generated/api.js" */
/** @import { CloseReason, FromPage, ToPage } from "../generated/channel.js" */

/**
 * Why a connection ended: the node said so, the network failed after (`lost`) or before
 * (`unreachable`) it opened, or the page gave it up to make another at once (`abandoned`).
 * @typedef {CloseReason | "lost" | "unreachable" | "abandoned"} EndReason
 */

/** By then the page says that it cannot connect. A browser takes 15 s or more to admit it. */
export const CONNECT_DEADLINE_MS = 8000;

/** How long a path that has gone silent gets to come back. */
const GRACE_MS = 2000;
/** Packets that were on their way when a path was cut are counted within this. */
const DRAIN_MS = 500;

/** Past this the path is stalled, and controls are dropped: they would arrive stale. */
const MAX_BUFFERED_BYTES = 16 * 1024;

export class Connection {
  onOpen = () => {};
  /** @type {(message: ToPage) => void} */
  onMessage = () => {};

  // The node is ICE-lite and puts its candidates in the answer, so the page need not send its own.
  #peer = new RTCPeerConnection({ bundlePolicy: "max-bundle" });
  #video = this.#peer.addTransceiver("video", { direction: "recvonly" }).receiver;
  #audio = this.#peer.addTransceiver("audio", { direction: "recvonly" }).receiver;
  #channel = this.#peer.createDataChannel("game");
  // The first offer of a page is slow to make, so a connection is built before it is needed.
  #offer = this.#peer.createOffer();
  #hasOpened = false;
  #graceTimer = 0;
  /** @type {(reason: EndReason) => void} */
  #settle = () => {};

  /** @type {Promise<void>} */
  opened = new Promise((resolve) => this.#channel.addEventListener("open", () => resolve()));
  /** @type {Promise<EndReason>} */
  ended = new Promise((resolve) => (this.#settle = resolve));

  constructor() {
    this.#video.jitterBufferTarget = 0;
    this.#peer.onconnectionstatechange = () => this.#watchPath();
    this.#channel.onclose = () => this.#fail();
    this.#channel.onopen = () => {
      this.#hasOpened = true;
      this.#closeOnPageHide();
      this.onOpen();
    };
    this.#channel.onmessage = ({ data }) => {
      /** @type {ToPage} */
      const message = JSON.parse(data);
      if (message.type === "closed") this.close(message.reason);
      else this.onMessage(message);
    };
  }

  get tracks() {
    return { video: this.#video.track, audio: this.#audio.track };
  }

  get hasOpened() {
    return this.#hasOpened;
  }

  /**
   * Trades the offer for a node's answer.
   * @template {Pick<ConnectionAnswer, "answer" | "ice_servers">} T
   * @param {(offer: string) => Promise<T>} exchange
   */
  async negotiate(exchange) {
    const offer = withStereo((await this.#offer).sdp ?? "");
    const reply = await exchange(offer);
    // The local description starts the search for paths, so the relays must be known before it.
    this.#useRelays(reply.ice_servers);
    await this.#peer.setLocalDescription({ type: "offer", sdp: offer });
    await this.#peer.setRemoteDescription({ type: "answer", sdp: reply.answer });
    return reply;
  }

  /**
   * @param {FromPage} message
   * @returns Whether it was sent.
   */
  send(message) {
    const { readyState, bufferedAmount } = this.#channel;
    const stale = message.type === "controls" && bufferedAmount > MAX_BUFFERED_BYTES;
    if (readyState !== "open" || stale) return false;
    this.#channel.send(JSON.stringify(message));
    return true;
  }

  getStats() {
    return this.#peer.getStats();
  }

  /** Whether picture and sound have stopped, and stay so until the grace is over. */
  async staysSilent() {
    const packets = async () => {
      const streams = [...(await this.getStats()).values()].filter(({ type }) => type === "inbound-rtp");
      return streams.reduce((sum, { packetsReceived }) => sum + packetsReceived, 0);
    };
    try {
      await sleep(DRAIN_MS);
      const before = await packets();
      await sleep(GRACE_MS - DRAIN_MS);
      return (await packets()) === before;
    } catch {
      // Some browsers have no statistics for a connection that is closed.
      return true;
    }
  }

  /** @param {EndReason} reason Only the first one given counts. */
  close(reason) {
    clearTimeout(this.#graceTimer);
    this.#settle(reason);
    this.#peer.close();
  }

  /** @param {RTCIceServer[]} iceServers */
  #useRelays(iceServers) {
    try {
      this.#peer.setConfiguration({ ...this.#peer.getConfiguration(), iceServers });
    } catch (error) {
      // Firefox refuses some ports, for one. Most players need no relay, and must not be shut out by it.
      console.warn("This browser cannot use the server's relay:", error);
    }
  }

  /** A tab that is closed says nothing by itself, so the node and any watchers would wait for it to time out. */
  #closeOnPageHide() {
    const listening = new AbortController();
    const { signal } = listening;
    this.ended.then(() => listening.abort());
    const hangUp = () => {
      // `ended` would set off the next connection, which is of use only if the browser brings this page back.
      this.#channel.onclose = null;
      this.#peer.close();
      addEventListener("pageshow", () => this.close("abandoned"), { signal });
    };
    addEventListener("pagehide", hangUp, { signal });
  }

  #watchPath() {
    clearTimeout(this.#graceTimer);
    const state = this.#peer.connectionState;
    if (state === "failed") this.#fail();
    if (state === "disconnected") this.#graceTimer = setTimeout(() => this.#fail(), GRACE_MS);
  }

  #fail() {
    this.close(this.#hasOpened ? "lost" : "unreachable");
  }
}

/**
 * Chromium mixes Opus down to mono unless its own description asks for stereo.
 * @param {string} sdp
 */
function withStereo(sdp) {
  const payloadType = /^a=rtpmap:(\d+) opus\//im.exec(sdp)?.[1];
  if (!payloadType) return sdp;
  return sdp.replace(new RegExp(`^a=fmtp:${payloadType} (?!.*\\bstereo=).*`, "m"), "$&;stereo=1");
}
