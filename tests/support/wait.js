import { setTimeout as sleep } from "node:timers/promises";

/** Generous, because CI renders, encodes and decodes in software on a few shared cores. */
export const DEADLINE_MS = 60_000;

const POLL_MS = 100;

/** Polls until `check` gives something truthy, and returns that. `what` names it in a failure. */
export async function until(what, check, deadlineMs = DEADLINE_MS) {
  const deadline = performance.now() + deadlineMs;
  for (;;) {
    const result = await check();
    if (result) return result;
    if (performance.now() > deadline) throw new Error(`waited ${deadlineMs} ms for ${what}`);
    await sleep(POLL_MS);
  }
}
