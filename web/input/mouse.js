// On the picture, a drag turns the camera, the wheel zooms, a click picks a target, and the pointer aims.

import { pointerListener } from "../dom.js";

/** @import { Playback } from "../stream/playback.js" */
/** @import { Controls } from "./controls.js" */

/** @typedef {(clientX: number, clientY: number) => void} PickTarget Targets whoever is at a point of the window. */

// Distances are in CSS pixels, so the feel is the same at any resolution or pixel ratio.
const RADIANS_PER_PX = 0.006;
/** Slower than turning, since its whole range is about a quarter of a turn. */
const PITCH_RADIANS_PER_PX = 0.004;
const ZOOM_PER_PX = 0.0008;
const WHEEL_LINE_PX = 33;
/** A press that strays less than this is a click. */
const DRAG_THRESHOLD_PX = 4;

/**
 * @param {Playback} playback
 * @param {Controls} controls
 * @param {PickTarget} pick
 */
export function bindMouse(playback, controls, pick) {
  const { surface } = playback;
  /** @type {{x: number, y: number, dragged: boolean} | null} */
  let press = null;
  const on = pointerListener(surface, (pointerType) => pointerType === "mouse");

  on("pointerdown", ({ pointerId, button, clientX, clientY }) => {
    surface.setPointerCapture(pointerId);
    // With the aiming key down, the button is the weapon's trigger.
    if (button === 0 && controls.isAiming && !controls.alwaysAims) controls.press("mouse", "skill1");
    else press = { x: clientX, y: clientY, dragged: false };
  });

  on("pointermove", ({ clientX, clientY }) => {
    controls.point(() => playback.locate(clientX, clientY));
    if (!press) return;
    press.dragged ||= Math.hypot(clientX - press.x, clientY - press.y) >= DRAG_THRESHOLD_PX;
    if (!press.dragged) return;
    controls.turnBy((press.x - clientX) * RADIANS_PER_PX, (clientY - press.y) * PITCH_RADIANS_PER_PX);
    press.x = clientX;
    press.y = clientY;
  });

  on("pointerup", ({ button, clientX, clientY }) => {
    if (press && !press.dragged && button === 0) pick(clientX, clientY);
  });

  on("lostpointercapture", () => {
    press = null;
    controls.release("mouse");
  });

  on("pointerleave", () => controls.point(null));

  surface.addEventListener(
    "wheel",
    (event) => {
      event.preventDefault();
      const unit = event.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? 1 : WHEEL_LINE_PX;
      controls.zoomBy(event.deltaY * unit * ZOOM_PER_PX);
    },
    { passive: false },
  );

  surface.addEventListener("contextmenu", (event) => event.preventDefault());
}
