// Tells a guest when their character would be deleted.

const DAY_SECONDS = 86_400;

/** @type {[unit: string, seconds: number][]} */
const UNITS = [
  ["day", DAY_SECONDS],
  ["hour", 3600],
  ["minute", 60],
];

/** @param {number} seconds The realm's `guest_expiry_seconds`. */
export function describeExpiryRule(seconds) {
  return `A guest's character is deleted after ${formatDuration(seconds)} away. Register to keep it.`;
}

/**
 * For a guest who is here now. Time for which the realm is down does not count, so the date is the earliest.
 * @param {number} seconds
 */
export function describeExpiry(seconds) {
  const end = new Date(Date.now() + seconds * 1000);
  const date = end.toLocaleString("en", { dateStyle: "long", timeStyle: seconds < 2 * DAY_SECONDS ? "short" : undefined });
  return `Unless you register, this character is deleted after ${formatDuration(seconds)} away: on ${date} at the earliest.`;
}

/**
 * Rounded down, so that it never promises more time than there is.
 * @param {number} seconds
 */
function formatDuration(seconds) {
  const [unit, size] = UNITS.find(([, each]) => seconds >= 2 * each) ?? ["second", 1];
  return Math.floor(seconds / size).toLocaleString("en", { style: "unit", unit, unitDisplay: "long" });
}
