// The dead zone. Neither a gamepad's stick nor a thumb on the screen rests at exactly zero.

/** Finer steps than this are only the stick's jitter, and each would be a message. */
const STEPS = 100;

/**
 * A stick's position with the dead zone taken out, and a length of at most 1.
 * @param {number} x
 * @param {number} y
 * @param {number} deadZone
 * @returns {[x: number, y: number]}
 */
export function applyDeadZone(x, y, deadZone) {
  const length = Math.hypot(x, y);
  if (!(length > deadZone)) return [0, 0];
  const scale = Math.min(1, (length - deadZone) / (1 - deadZone)) / length;
  return [Math.round(x * scale * STEPS) / STEPS, Math.round(y * scale * STEPS) / STEPS];
}
