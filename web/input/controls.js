// What the player is holding, and the camera, which the browser owns.

/** @import { Send } from "../protocol.js" */

/** @typedef {"forward" | "back" | "left" | "right" | "turnLeft" | "turnRight" | number} Action A number is a skill's slot. */

const TURN_RADIANS_PER_S = 2.2;
const DEFAULT_ZOOM = 0.45;
/** The node lets go of everything after 250 ms of silence, so what is held is repeated. */
const REPEAT_MS = 100;
/** A mouse may report 8,000 moves a second. They add up, and leave at most this often. */
const POINTER_INTERVAL_MS = 16;

export class Controls {
  /** @type {(yaw: number) => void} */
  onTurn = () => {};

  #send;
  /** @type {Map<string, Action>} By key, since two keys may mean the same. */
  #held = new Map();
  #yaw = 0;
  #zoom = DEFAULT_ZOOM;
  /** The rate that the node has been turning at since `#sentAt`. */
  #turn = 0;
  #sentAt = 0;
  #timer = 0;

  /** @param {Send} send */
  constructor(send) {
    this.#send = send;
  }

  /**
   * @param {string} key
   * @param {Action} action
   */
  press(key, action) {
    if (this.#held.has(key)) return;
    this.#held.set(key, action);
    if (typeof action === "number") this.#send({ type: "skill", slot: action });
    this.report();
  }

  /** @param {string} key */
  release(key) {
    if (this.#held.delete(key)) this.report();
  }

  releaseAll() {
    if (this.#held.size === 0) return;
    this.#held.clear();
    this.report();
  }

  /** @param {number} radians Positive turns the view left. */
  turnBy(radians) {
    this.#yaw += radians;
    this.#reportSoon();
  }

  /** @param {number} amount Positive moves the camera away. */
  zoomBy(amount) {
    this.#zoom = Math.min(1, Math.max(0, this.#zoom + amount));
    this.#reportSoon();
  }

  /** Tells the node the whole state, now. */
  report() {
    const now = performance.now();
    const actions = new Set(this.#held.values());
    /** @type {(positive: Action, negative: Action) => number} */
    const axis = (positive, negative) => Number(actions.has(positive)) - Number(actions.has(negative));

    this.#yaw = wrapAngle(this.#yaw + (this.#turn * (now - this.#sentAt)) / 1000);
    this.#turn = axis("turnLeft", "turnRight") * TURN_RADIANS_PER_S;
    this.#sentAt = now;
    this.#send({
      type: "controls",
      move: [axis("right", "left"), axis("forward", "back")],
      yaw: this.#yaw,
      turn: this.#turn,
      zoom: this.#zoom,
      skills: [...actions].filter((action) => typeof action === "number"),
    });

    this.onTurn(this.#yaw);

    clearTimeout(this.#timer);
    if (actions.size > 0) this.#timer = setTimeout(() => this.report(), REPEAT_MS);
  }

  #reportSoon() {
    const wait = this.#sentAt + POINTER_INTERVAL_MS - performance.now();
    if (wait <= 0) return this.report();
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => this.report(), Math.ceil(wait));
  }
}

/**
 * The same direction, between -π and π.
 * @param {number} radians
 */
function wrapAngle(radians) {
  return radians - 2 * Math.PI * Math.round(radians / (2 * Math.PI));
}
