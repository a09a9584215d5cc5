// What the player is holding, and the camera, which the browser owns.

import { SKILLS } from "./actions.js";

/** @import { SendMessage, WelcomeMessage } from "../stream/messages.js" */
/** @import { HeldAction } from "./actions.js" */

/** @typedef {{right: number, forward: number, turn: number}} Tilt Of a pair of sticks, each from -1 to 1. */
/** @typedef {() => {x: number, y: number} | null} Locate Where the mouse is in the picture. */

const TURN_RADIANS_PER_S = 2.2;
const PITCH_RADIANS_PER_S = 1.2;
const DEFAULT_ZOOM = 0.45;
/** The node keeps to the same ranges, so going further here would only add slack on the way back. */
const ZOOM_RANGE = { min: -0.4, max: 1 };
const PITCH_RANGE_RADIANS = { min: -0.75, max: 0.9 };
const AXIS_RANGE = { min: -1, max: 1 };
/** The node lets go of everything after 250 ms of silence, so what is held is repeated. */
const REPEAT_MS = 100;
/** A mouse may report 8,000 moves a second. They add up, and leave at most this often. */
const POINTER_INTERVAL_MS = 16;

export class Controls {
  /** @type {(state: {yaw: number, isAiming: boolean}) => void} */
  onReport = () => {};
  /** Scales every way of turning the camera. */
  turnSpeed = 1;
  /** Turns the aiming key around: skills go to the mouse unless it is held. */
  alwaysAims = false;
  /** Turns a drag or a stick around: down looks up. The keys do as they are named. */
  invertsPitch = false;

  #send;
  /** @type {Map<string, HeldAction>} By key, button or finger, since two may mean the same. */
  #held = new Map();
  /** @type {Map<string, Tilt>} By device. One at rest is left out. */
  #tilts = new Map();
  /** @type {Locate | null} */
  #locate = null;
  /** @type {string | null} */
  #zone = null;
  #isOverhead = false;
  #yaw = 0;
  #zoom = DEFAULT_ZOOM;
  #pitch = 0;
  /** The rate at which keys have been changing the pitch since `#sentAt`. */
  #pitchRate = 0;
  /** The rate that the node has been turning at since `#sentAt`. */
  #turn = 0;
  #sentAt = 0;
  #isDirty = false;
  #timer = 0;

  /** @param {SendMessage} send */
  constructor(send) {
    this.#send = send;
  }

  /** As in the maze: the camera is fixed, so whatever would turn it steers, and there are no skills. */
  get isOverhead() {
    return this.#isOverhead;
  }

  set isOverhead(isOverhead) {
    if (isOverhead === this.#isOverhead) return;
    this.#isOverhead = isOverhead;
    this.#yaw = this.#turn = this.#pitchRate = 0;
    this.report();
  }

  get isAiming() {
    return !this.#isOverhead && this.#holds("aim") !== this.alwaysAims;
  }

  /**
   * @param {string} source
   * @param {HeldAction} action
   */
  press(source, action) {
    if (this.#held.has(source)) return;
    const slot = SKILLS.findIndex((skill) => skill === action);
    if (slot >= 0) this.useSkill(slot);
    this.#held.set(source, action);
    this.report();
  }

  /** @param {string} source */
  release(source) {
    if (this.#held.delete(source) || this.#tilts.delete(source)) this.report();
  }

  releaseAll() {
    if (this.#held.size + this.#tilts.size === 0) return;
    this.#held.clear();
    this.#tilts.clear();
    this.report();
  }

  /** @param {number} slot */
  useSkill(slot) {
    if (this.#isOverhead) return;
    // The skill goes to the last aim that the node received.
    if (this.#isDirty) this.report();
    this.#send({ type: "skill", slot });
  }

  /**
   * @param {string} source
   * @param {Tilt} tilt
   */
  tilt(source, tilt) {
    const before = this.#tilts.get(source);
    if (!tilt.right && !tilt.forward && !tilt.turn) return this.release(source);
    if (before?.right === tilt.right && before.forward === tilt.forward && before.turn === tilt.turn) return;
    this.#tilts.set(source, tilt);
    this.#reportSoon();
  }

  /** @param {Locate | null} locate Null once the mouse has left the picture. */
  point(locate) {
    this.#locate = locate;
    if (this.isAiming) this.#reportSoon();
  }

  /**
   * @param {number} left Radians by which to turn the view.
   * @param {number} down Radians by which to raise the camera, so that it looks further down.
   */
  turnBy(left, down) {
    if (this.#isOverhead) return;
    this.#yaw += left * this.turnSpeed;
    this.#addPitch((this.invertsPitch ? -down : down) * this.turnSpeed);
    this.#reportSoon();
  }

  /**
   * Faces away from a portal, so that walking on does not lead straight out again.
   * @param {WelcomeMessage} welcome Each new connection repeats it, which must turn nothing.
   */
  enterZone({ zone, yaw }) {
    const hasTravelled = this.#zone !== null && zone !== this.#zone;
    this.#zone = zone;
    if (!hasTravelled || yaw === null || this.#isOverhead) return;
    const alreadyFacesAway = Math.cos(yaw - this.#yaw) > 0;
    if (alreadyFacesAway) return;
    this.#yaw = yaw;
    this.#turn = 0;
    this.report();
  }

  /** @param {number} amount Positive moves the camera away. */
  zoomBy(amount) {
    if (this.#isOverhead) return;
    this.#zoom = clamp(this.#zoom + amount, ZOOM_RANGE);
    this.#reportSoon();
  }

  /** Sends the node the whole state, now. */
  report() {
    const now = performance.now();
    const { right, forward, turn } = this.#combinedInput();
    const aim = this.isAiming ? this.#locate?.() : null;
    const elapsedS = (now - this.#sentAt) / 1000;

    this.#yaw = wrapAngle(this.#yaw + this.#turn * elapsedS);
    this.#turn = turn * this.turnSpeed * TURN_RADIANS_PER_S;
    this.#addPitch(this.#pitchRate * elapsedS);
    this.#pitchRate = this.#pitchKeys() * this.turnSpeed * PITCH_RADIANS_PER_S;
    this.#sentAt = now;
    this.#isDirty = false;
    this.#send({
      type: "controls",
      move: [right, forward],
      yaw: this.#yaw,
      turn: this.#turn,
      zoom: this.#zoom,
      pitch: this.#isOverhead ? 0 : this.#pitch,
      skills: this.#isOverhead ? [] : this.#heldSlots(),
      aim: aim ? [aim.x, aim.y] : null,
    });
    this.onReport({ yaw: this.#yaw, isAiming: this.isAiming });

    clearTimeout(this.#timer);
    // The node goes on turning between messages, but the pitch moves only as often as it is sent.
    const repeatMs = this.#pitchRate === 0 ? REPEAT_MS : POINTER_INTERVAL_MS;
    if (this.#held.size + this.#tilts.size > 0) this.#timer = setTimeout(() => this.report(), repeatMs);
  }

  /** @param {number} radians */
  #addPitch(radians) {
    this.#pitch = clamp(this.#pitch + radians, PITCH_RANGE_RADIANS);
  }

  /** 1 to look down, -1 to look up, or 0. */
  #pitchKeys() {
    return this.#isOverhead ? 0 : Number(this.#holds("lookDown")) - Number(this.#holds("lookUp"));
  }

  /** @returns {Tilt} Keys and sticks together. */
  #combinedInput() {
    const sticks = [...this.#tilts.values()].map((tilt) => (this.#isOverhead ? snapToAxis(tilt) : tilt));
    /** @type {(name: keyof Tilt, positive: HeldAction, negative: HeldAction) => number} */
    const axis = (name, positive, negative) =>
      sticks.reduce((sum, tilt) => sum + tilt[name], Number(this.#holds(positive)) - Number(this.#holds(negative)));
    const right = axis("right", "right", "left");
    const turn = axis("turn", "turnLeft", "turnRight");
    const forward = clampAxis(axis("forward", "forward", "back"));
    if (this.#isOverhead) return { right: clampAxis(right - turn), forward, turn: 0 };
    return { right: clampAxis(right), forward, turn: clampAxis(turn) };
  }

  /** The latest last, since the node prefers that one. */
  #heldSlots() {
    const slots = [...this.#held.values()].map((action) => SKILLS.findIndex((skill) => skill === action));
    return [...new Set(slots)].filter((slot) => slot >= 0);
  }

  /** @param {HeldAction} action */
  #holds(action) {
    return [...this.#held.values()].includes(action);
  }

  #reportSoon() {
    const wait = this.#sentAt + POINTER_INTERVAL_MS - performance.now();
    if (wait <= 0) return this.report();
    if (this.#isDirty) return;
    this.#isDirty = true;
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => this.report(), Math.ceil(wait));
  }
}

/**
 * The nearest of the four directions, since a thumb never pushes quite straight.
 * @param {Tilt} tilt
 * @returns {Tilt}
 */
function snapToAxis({ right, forward }) {
  const isAcross = Math.abs(right) > Math.abs(forward);
  return { right: isAcross ? Math.sign(right) : 0, forward: isAcross ? 0 : Math.sign(forward), turn: 0 };
}

/** @param {number} value */
function clampAxis(value) {
  return clamp(value, AXIS_RANGE);
}

/**
 * @param {number} value
 * @param {{min: number, max: number}} range
 */
function clamp(value, { min, max }) {
  return Math.min(max, Math.max(min, value));
}

/**
 * The same direction, between -π and π.
 * @param {number} radians
 */
function wrapAngle(radians) {
  return radians - 2 * Math.PI * Math.round(radians / (2 * Math.PI));
}
