// The input device in use. The styles follow `data-device` on the root.

/** @typedef {"keyboard" | "touch" | "gamepad"} DeviceKind */

/** @returns {DeviceKind} The device that this machine comes with. */
export function defaultDevice() {
  return matchMedia("(pointer: coarse)").matches ? "touch" : "keyboard";
}

/** Fires "change". */
class Device extends EventTarget {
  kind = defaultDevice();

  constructor() {
    super();
    document.documentElement.dataset.device = this.kind;

    let lastPointer = this.kind;
    addEventListener(
      "pointerdown",
      ({ pointerType, target }) => {
        lastPointer = pointerType === "mouse" ? "keyboard" : "touch";
        if (target instanceof Element && target.closest("#picture")) this.use(lastPointer);
      },
      { capture: true },
    );
    // A gamepad hides the mouse, which must show again before it can click.
    addEventListener("pointermove", ({ pointerType, movementX }) => {
      if (this.kind === "gamepad" && pointerType === "mouse" && movementX !== 0) this.use("keyboard");
    });
    // Anywhere else the layout waits for the click, or a button would move from under the finger.
    addEventListener("click", ({ detail }) => detail > 0 && this.use(lastPointer), { capture: true });
  }

  /** @param {DeviceKind} kind */
  use(kind) {
    if (kind === this.kind) return;
    this.kind = document.documentElement.dataset.device = kind;
    this.dispatchEvent(new Event("change"));
  }
}

export const device = new Device();
