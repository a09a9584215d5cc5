import assert from "node:assert/strict";

/** Each dotted name, such as `tick_ms.p50`, is a measured number in `result`. */
export function assertFigures(result, names) {
  for (const name of names) {
    const value = name.split(".").reduce((within, key) => within?.[key], result);
    assert.ok(Number.isFinite(value) && value >= 0, `${name} is ${value}`);
  }
}
