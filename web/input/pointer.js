// On the picture, a drag turns the camera, the wheel zooms, and a click picks a target.

/** @import { Controls } from "./controls.js" */
/** @import { Playback } from "../stream/playback.js" */
/** @import { Send } from "../protocol.js" */

// Distances are in CSS pixels, so the feel is the same at any resolution or pixel ratio.
const RADIANS_PER_PX = 0.006;
const ZOOM_PER_PX = 0.0008;
const WHEEL_LINE_PX = 33;
/** A press that strays less than this is a click. */
const DRAG_THRESHOLD_PX = 4;

/**
 * @param {Playback} playback
 * @param {Controls} controls
 * @param {Send} send
 */
export function bindPointer(playback, controls, send) {
  const { surface } = playback;
  /** @type {{pointerId: number, x: number, dragged: boolean} | null} */
  let press = null;

  surface.addEventListener("pointerdown", ({ pointerId, clientX }) => {
    press ??= { pointerId, x: clientX, dragged: false };
    surface.setPointerCapture(pointerId);
  });

  surface.addEventListener("pointermove", ({ pointerId, clientX }) => {
    if (press?.pointerId !== pointerId) return;
    press.dragged ||= Math.abs(clientX - press.x) >= DRAG_THRESHOLD_PX;
    if (!press.dragged) return;
    controls.turnBy((press.x - clientX) * RADIANS_PER_PX);
    press.x = clientX;
  });

  surface.addEventListener("pointerup", ({ pointerId, button, clientX, clientY }) => {
    if (press?.pointerId !== pointerId || press.dragged || button !== 0) return;
    const point = playback.locate(clientX, clientY);
    if (point) send({ type: "click", frame: playback.frame, ...point });
  });

  surface.addEventListener("lostpointercapture", ({ pointerId }) => {
    if (press?.pointerId === pointerId) press = null;
  });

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
