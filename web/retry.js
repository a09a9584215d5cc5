// Calling again when a request or its answer is lost.

import { isUnanswered } from "./api.js";
import { sleep } from "./time.js";

const RETRY_MS = 2000;
/** Short, because someone waits at a dialog that they cannot close meanwhile. */
const BRIEF_DELAYS_MS = [500, 1500];

/**
 * Calls for as long as it takes.
 * @template T
 * @param {() => Promise<T>} call
 * @param {(error: unknown) => void} [onFailure] May throw, to give up.
 */
export async function retryForever(call, onFailure) {
  for (;;) {
    try {
      return await call();
    } catch (error) {
      onFailure?.(error);
      await sleep(RETRY_MS);
    }
  }
}

/**
 * Repeats a call a few times while it gets no answer. It must be one that does no harm twice.
 * @template T
 * @param {() => Promise<T>} call
 */
export async function retryBriefly(call) {
  for (const delay of BRIEF_DELAYS_MS) {
    try {
      return await call();
    } catch (error) {
      if (!isUnanswered(error)) throw error;
      await sleep(delay);
    }
  }
  return call();
}
