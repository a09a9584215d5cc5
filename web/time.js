// Waiting, and counting down.

/** Often enough for a sweep to look alive, and seldom enough to cost little with no GPU. */
const COUNTDOWN_STEP_MS = 80;

/** @param {number} ms */
export function sleep(ms) {
  return new Promise((resolve) => setTimeout(resolve, ms));
}

/** Reports the time left until it reaches zero, and is idle from then on. */
export class Countdown {
  #show;
  #timer = 0;

  /** @param {(leftMs: number) => void} show */
  constructor(show) {
    this.#show = show;
  }

  /** @param {number} leftMs */
  set(leftMs) {
    clearTimeout(this.#timer);
    const end = performance.now() + leftMs;
    const step = () => {
      const left = Math.max(0, end - performance.now());
      this.#show(left);
      if (left > 0) this.#timer = setTimeout(step, Math.min(left, COUNTDOWN_STEP_MS));
    };
    step();
  }
}
