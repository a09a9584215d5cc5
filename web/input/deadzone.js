// No stick rests at exactly zero, whether it is made of plastic or of a thumb on glass.

/** Finer steps than this are only the stick's trembling, and each would be a message. */
const STEPS = 100;

/**
 * A stick's position with the slack at its middle taken out, and at most 1 from there.
 * @param {number} x
 * @param {number} y
 * @param {number} slack
 * @returns {[x: number, y: number]}
 */
export function beyondDeadZone(x, y, slack) {
  const length = Math.hypot(x, y);
  if (!(length > slack)) return [0, 0];
  const scale = Math.min(1, (length - slack) / (1 - slack)) / length;
  return [Math.round(x * scale * STEPS) / STEPS, Math.round(y * scale * STEPS) / STEPS];
}
