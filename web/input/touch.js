// Fingers on the picture. One at the lower left walks, one elsewhere turns and tilts the camera, two
// pinch to zoom, and a tap picks a target.

import { find, pointerListener } from "../dom.js";
import { Stick } from "./stick.js";

/** @import { Controls } from "./controls.js" */
/** @import { PickTarget } from "./mouse.js" */

/** @typedef {{x: number, y: number, hasMoved: boolean, isTap: boolean}} Finger */

const RADIANS_PER_PX = 0.009;
/** Slower than turning, since its whole range is about a quarter of a turn. */
const PITCH_RADIANS_PER_PX = 0.006;
/** Spreading two fingers to e times their distance zooms in by this much. */
const ZOOM_PER_SPREAD = 0.6;
/** A finger that strays less than this has tapped. */
const TAP_SLOP_PX = 10;
/** Two fingers that land this close belong to one hand, so neither is meant for the stick. */
const ONE_HAND_PX = 170;
/** The stick's part of the window: left of this share, and below that one. */
const STICK_AREA = { right: 0.45, top: 0.35 };

/**
 * @param {HTMLElement} surface
 * @param {Controls} controls
 * @param {PickTarget} pick
 */
export function bindTouch(surface, controls, pick) {
  const on = pointerListener(surface, (pointerType) => pointerType !== "mouse");
  const stick = new Stick(controls);
  /** @type {Map<number, Finger>} */
  const fingers = new Map();
  /** @type {Finger | null} The one on the stick. */
  let thumb = null;

  const dropStick = () => {
    thumb = null;
    stick.release();
  };
  const onCamera = () => [...fingers.values()].filter((finger) => finger !== thumb);

  on("pointerdown", ({ pointerId, clientX: x, clientY: y }) => {
    surface.setPointerCapture(pointerId);
    const finger = { x, y, hasMoved: false, isTap: true };
    const partner = [...fingers.values()].find((other) => !other.hasMoved && distance(other, finger) < ONE_HAND_PX);
    const isInStickArea = x < STICK_AREA.right * innerWidth && y > STICK_AREA.top * innerHeight;
    fingers.set(pointerId, finger);
    if (partner) {
      partner.isTap = finger.isTap = false;
      if (partner === thumb) dropStick();
    } else if (!thumb && (isInStickArea || controls.isOverhead)) {
      thumb = finger;
      stick.grab(x, y);
    }
  });

  on("pointermove", ({ pointerId, clientX: x, clientY: y }) => {
    const finger = fingers.get(pointerId);
    if (!finger) return;
    finger.hasMoved ||= distance(finger, { x, y }) >= TAP_SLOP_PX;
    if (!finger.hasMoved) return;
    const other = onCamera().find((each) => each !== finger);
    if (finger === thumb) stick.push(x, y);
    else if (other) controls.zoomBy(ZOOM_PER_SPREAD * Math.log(distance(finger, other) / distance({ x, y }, other)));
    else controls.turnBy((finger.x - x) * RADIANS_PER_PX, (y - finger.y) * PITCH_RADIANS_PER_PX);
    Object.assign(finger, { x, y, isTap: false });
  });

  on("pointerup", ({ pointerId }) => {
    const finger = fingers.get(pointerId);
    if (finger?.isTap) pick(finger.x, finger.y);
  });

  // This also follows a cancel, as when a call comes in.
  on("lostpointercapture", ({ pointerId }) => {
    if (fingers.get(pointerId) === thumb) dropStick();
    fingers.delete(pointerId);
  });

  // Safari would zoom the page at a pinch, and show its magnifier at a long press.
  document.addEventListener("gesturestart", (event) => event.preventDefault());
  surface.addEventListener("touchstart", (event) => event.preventDefault(), { passive: false });
  enableMultiTouchClicks(find("#hud"));
}

/**
 * A browser makes no click of a tap while another finger is down, and here a thumb usually is.
 * @param {HTMLElement} within
 */
function enableMultiTouchClicks(within) {
  let isMultiTouch = false;
  addEventListener("touchstart", ({ touches }) => (isMultiTouch = touches.length > 1), { capture: true });
  within.addEventListener("touchend", (event) => {
    if (!isMultiTouch || event.defaultPrevented || !event.cancelable) return;
    for (const { target, clientX, clientY } of event.changedTouches) {
      const button = target instanceof Element && target.closest("button");
      if (!button || !button.contains(document.elementFromPoint(clientX, clientY))) continue;
      event.preventDefault();
      button.click();
    }
  });
}

/**
 * Never zero, so that two distances always have a ratio.
 * @param {{x: number, y: number}} one
 * @param {{x: number, y: number}} other
 */
function distance(one, other) {
  return Math.max(1, Math.hypot(one.x - other.x, one.y - other.y));
}
