// The settings panel. Its form is the state, and the browser remembers it.

import { find, findAs } from "../dom.js";
import { load, save } from "../storage.js";

/** @import { QualityChoice, ViewSettings } from "../generated/channel.js" */
/** @import { SendMessage } from "./messages.js" */

/** A new size restarts the node's encoder, so a window that is being dragged gets to settle. */
const RESIZE_SETTLE_MS = 250;

export class Settings {
  #form = findAs("#settings form", HTMLFormElement);
  #quality = /** @type {RadioNodeList} */ (this.#form.elements.namedItem("quality"));
  #fps = /** @type {RadioNodeList} */ (this.#form.elements.namedItem("fps"));
  #motionBlur = findAs("[name=motion_blur]", HTMLInputElement, this.#form);
  #maxKbps = findAs("[name=max_kbps]", HTMLSelectElement, this.#form);
  #holding = findAs("[name=holding]", HTMLInputElement, this.#form);
  #sharpFight = findAs("[name=sharp_fight]", HTMLInputElement, this.#form);
  #checkboxes = [this.#motionBlur, this.#holding, this.#sharpFight];
  #volume = findAs("[name=volume]", HTMLInputElement, this.#form);
  #picture = find("#picture");
  #send;
  /** What the node was last sent, as JSON. */
  #lastSent = "";

  /**
   * @param {SendMessage} send
   * @param {(volume: number) => void} setVolume
   */
  constructor(send, setVolume) {
    this.#send = send;
    this.#restore();
    setVolume(this.#volume.valueAsNumber);

    this.#form.addEventListener("submit", (event) => event.preventDefault());
    this.#form.addEventListener("input", () => {
      this.#save();
      setVolume(this.#volume.valueAsNumber);
      this.report();
    });

    let timer = 0;
    const reportOnceSettled = () => {
      clearTimeout(timer);
      timer = setTimeout(() => this.report(), RESIZE_SETTLE_MS);
    };
    // When a phone is turned, the window's own event may come before its new size does.
    new ResizeObserver(reportOnceSettled).observe(this.#picture);
    followPixelRatio(reportOnceSettled);
  }

  /** The settings that a new reservation or connection is requested with. */
  offer() {
    const settings = this.#current();
    this.#lastSent = JSON.stringify(settings);
    return settings;
  }

  /** Sends the node any change since the last report. */
  report() {
    const settings = this.#current();
    if (JSON.stringify(settings) === this.#lastSent) return;
    // The channel may not be open yet, in which case the next report must try again.
    if (this.#send({ type: "settings", ...settings })) this.#lastSent = JSON.stringify(settings);
  }

  /** @returns {ViewSettings} */
  #current() {
    return {
      width: Math.max(1, Math.round(this.#picture.clientWidth * devicePixelRatio)),
      height: Math.max(1, Math.round(this.#picture.clientHeight * devicePixelRatio)),
      quality: /** @type {QualityChoice} */ (this.#quality.value),
      fps: Number(this.#fps.value),
      motion_blur: this.#motionBlur.checked,
      max_kbps: Number(this.#maxKbps.value) || null,
      holding: this.#holding.checked,
      sharp_fight: this.#sharpFight.checked,
      color_bars: false,
    };
  }

  #save() {
    save("quality", this.#quality.value);
    save("fps", this.#fps.value);
    save("max_kbps", this.#maxKbps.value);
    for (const { name, checked } of this.#checkboxes) save(name, checked);
    save("volume", this.#volume.valueAsNumber);
  }

  /** The controls themselves ignore an unknown choice, and clamp the volume. */
  #restore() {
    const [quality, fps, maxKbps, volume] = ["quality", "fps", "max_kbps", "volume"].map(load);
    if (typeof quality === "string") this.#quality.value = quality;
    if (typeof fps === "string") this.#fps.value = fps;
    for (const option of this.#maxKbps.options) {
      if (option.value === maxKbps) option.selected = true;
    }
    for (const checkbox of this.#checkboxes) {
      const checked = load(checkbox.name);
      if (typeof checked === "boolean") checkbox.checked = checked;
    }
    if (typeof volume === "number") this.#volume.value = String(volume);
  }
}

/**
 * A window that is dragged to another screen changes its ratio and keeps its size, and no event reports that.
 * @param {() => void} onChange
 */
function followPixelRatio(onChange) {
  const changed = () => {
    onChange();
    followPixelRatio(onChange);
  };
  matchMedia(`(resolution: ${devicePixelRatio}dppx)`).addEventListener("change", changed, { once: true });
}
