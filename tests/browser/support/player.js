// The page object for a player's tab. The page has no hooks for tests: this sees what a player would, and
// reaches WebRTC by wrapping its constructor.

import { DEADLINE_MS, until } from "../../support/wait.js";

const SMALL_WINDOW = { width: 640, height: 360 };
const PANEL_KEYS = { bag: "KeyB", character: "KeyC", quests: "KeyL", social: "KeyP", npc: "KeyE" };

export class Player {
  /** Uncaught exceptions and refusals by the content security policy. */
  errors = [];

  constructor(page) {
    this.page = page;
    page.on("pageerror", (error) => this.errors.push(error.message));
    page.on("console", (message) => {
      if (message.text().includes("Content Security Policy")) this.errors.push(message.text());
    });
  }

  /** Opens the title screen in a browser profile of its own. `device` holds Playwright's options, such as `hasTouch`. */
  static async open(browser, url, { viewport = SMALL_WINDOW, initScripts = [], device = {} } = {}) {
    const context = await browser.newContext({ viewport, ...device });
    context.setDefaultTimeout(DEADLINE_MS);
    for (const script of [exposePeer, ...initScripts]) await context.addInitScript(script);
    const player = new Player(await context.newPage());
    await player.page.goto(url);
    return player;
  }

  /** The same person, in a second tab. */
  async openAnotherTab() {
    const secondTab = new Player(await this.page.context().newPage());
    await secondTab.page.goto(this.page.url());
    return secondTab;
  }

  async pressPlay(classId) {
    if (classId) await this.page.locator(`input[name=class][value=${classId}]`).check();
    await this.page.getByRole("button", { name: "Play as guest", exact: true }).click();
  }

  async join(classId) {
    await this.pressPlay(classId);
    await this.waitUntilPlaying();
  }

  async waitUntilPlaying() {
    await this.page.locator("#status").waitFor({ state: "hidden" });
    await this.page.locator("#action-bar button").first().waitFor();
  }

  /** Closes the tab as a person would, so that the page hangs up. */
  async leave() {
    if (this.page.isClosed()) return;
    await this.page.goto("about:blank");
    await this.page.context().close();
  }

  /** Waits for the page to say something about the connection. */
  waitForStatus(text) {
    return this.page.locator("#status").getByText(text).first().waitFor();
  }

  name() {
    return this.page.locator("#player .name").textContent();
  }

  async kills() {
    return Number(await this.page.locator("#kills").textContent());
  }

  /** Presses the button with exactly this name, anywhere or `within` a part of the page. */
  press(name, within = this.page) {
    return within.getByRole("button", { name, exact: true }).click();
  }

  /** Opens a panel with its key, unless it is open. */
  async openPanel(id) {
    const panel = this.page.locator(`#${id}`);
    if (await panel.isHidden()) await this.page.keyboard.press(PANEL_KEYS[id]);
    await panel.waitFor();
    return panel;
  }

  /** Waits for exactly this text in a part of the page. */
  waitForText(selector, text) {
    return this.page.locator(selector).getByText(text, { exact: true }).first().waitFor();
  }

  /** Fills in the dialog that is open, by its fields' labels, and submits it. */
  async submitDialog(fields, button) {
    const dialog = this.page.getByRole("dialog");
    for (const [label, value] of Object.entries(fields)) await dialog.getByLabel(label, { exact: true }).fill(value);
    await this.press(button, dialog);
  }

  /** Reads the recovery code, and closes its dialog. */
  async saveRecoveryCode() {
    const code = await this.page.getByRole("dialog").locator("code").textContent();
    await this.press("I have saved it");
    return code;
  }

  /** Sends a line or a command through the chat. */
  async sendChat(line) {
    await this.page.keyboard.press("Enter");
    await this.page.getByRole("textbox", { name: "Message" }).fill(line);
    await this.page.keyboard.press("Enter");
  }

  /** Every line of chat so far, also those that have faded. */
  chatLines() {
    return this.page.locator("#chat .lines p").allTextContents();
  }

  waitForChat(line) {
    return until(`the line "${line}"`, async () => (await this.chatLines()).includes(line));
  }

  /** Holds a key for as long as `task` takes. */
  async whileHolding(key, task) {
    await this.page.keyboard.down(key);
    try {
      return await task();
    } finally {
      await this.page.keyboard.up(key);
    }
  }

  /** WebRTC's `inbound-rtp` statistics for "video" or "audio". */
  inbound(kind) {
    return this.page.evaluate(async (wanted) => {
      const entries = [...(await window.peer.getStats()).values()];
      return entries.find((entry) => entry.type === "inbound-rtp" && entry.kind === wanted) ?? {};
    }, kind);
  }

  async videoCodec() {
    const { codecId } = await this.inbound("video");
    return this.page.evaluate(async (id) => (await window.peer.getStats()).get(id).mimeType, codecId);
  }

  async waitForFrames(count = 10) {
    const decoded = async () => (await this.inbound("video")).framesDecoded ?? 0;
    const start = await decoded();
    await until(`${count} more decoded frames`, async () => (await decoded()) >= start + count);
  }

  /** The current frame as the decoder gave it: its colour space, and the middle row of each plane. */
  decodedRow() {
    return this.page.evaluate(async () => {
      const frame = new VideoFrame(document.querySelector("video"));
      const { format, colorSpace, visibleRect } = frame;
      const bytes = new Uint8Array(frame.allocationSize());
      const planes = (await frame.copyTo(bytes)).map(({ offset, stride }, plane) => {
        const start = offset + stride * (visibleRect.height >> (plane === 0 ? 1 : 2));
        return [...bytes.subarray(start, start + stride)];
      });
      frame.close();
      return { format, matrix: colorSpace.matrix, fullRange: colorSpace.fullRange, planes };
    });
  }

  /** Where in the window a point of the picture shows, between whatever bars lie around it. */
  async onScreen(point) {
    const [screen, picture] = await this.page.evaluate(() => {
      const { videoWidth, videoHeight } = document.querySelector("video");
      return [[innerWidth, innerHeight], [videoWidth, videoHeight]];
    });
    const scale = Math.min(screen[0] / picture[0], screen[1] / picture[1]);
    const along = (axis, share) => (screen[axis] - picture[axis] * scale) / 2 + share * picture[axis] * scale;
    return { x: along(0, point.x), y: along(1, point.y) };
  }

  /** The video's current frame, scaled down and without the HUD, as RGBA bytes. */
  async picture() {
    const width = 320;
    const height = 180;
    const base64 = await this.page.evaluate(
      ([w, h]) => {
        const canvas = new OffscreenCanvas(w, h).getContext("2d");
        canvas.drawImage(document.querySelector("video"), 0, 0, w, h);
        const { data } = canvas.getImageData(0, 0, w, h);
        return btoa(Array.from(data, (byte) => String.fromCharCode(byte)).join(""));
      },
      [width, height],
    );
    return { width, height, rgba: Buffer.from(base64, "base64") };
  }
}

/** Runs in the page. `window.peer` is the connection that last received a track. */
function exposePeer() {
  window.RTCPeerConnection = class extends RTCPeerConnection {
    /** For each kind of track, the ids of the streams that the answer put it in. */
    remoteStreams = {};

    constructor(configuration) {
      super(configuration);
      this.addEventListener("track", ({ track, streams }) => {
        this.remoteStreams[track.kind] = streams.map((stream) => stream.id);
        window.peer = this;
      });
    }
  };
}
