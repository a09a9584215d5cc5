// Fingers on an emulated touch screen. Playwright's own touch screen can only tap, with one.

export const PHONE = { hasTouch: true, isMobile: true };
export const PORTRAIT = { width: 390, height: 844 };
export const LANDSCAPE = { width: 844, height: 390 };

const STEPS = 4;

export class Touchscreen {
  #browserInput;
  #down = new Map();

  constructor(browserInput) {
    this.#browserInput = browserInput;
  }

  static async on(page) {
    return new Touchscreen(await page.context().newCDPSession(page));
  }

  /** Puts the finger numbered `id` on a point, or on the middle of a part of the page. */
  async put(id, position) {
    const box = await position.boundingBox?.();
    this.#down.set(id, box ? { id, x: box.x + box.width / 2, y: box.y + box.height / 2 } : { id, ...position });
    await this.#send("touchStart", [...this.#down.values()]);
  }

  async slide(id, across, down) {
    const finger = this.#down.get(id);
    for (let step = 0; step < STEPS; step++) {
      finger.x += across / STEPS;
      finger.y += down / STEPS;
      await this.#send("touchMove", [...this.#down.values()]);
    }
  }

  async lift(...ids) {
    for (const id of ids) {
      await this.#send("touchEnd", [this.#down.get(id)]);
      this.#down.delete(id);
    }
  }

  /** As when a call comes in. */
  async interrupt() {
    this.#down.clear();
    await this.#send("touchCancel", []);
  }

  #send(type, touchPoints) {
    return this.#browserInput.send("Input.dispatchTouchEvent", { type, touchPoints });
  }
}
