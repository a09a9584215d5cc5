// The manual's own examples, so that what it tells people to write is what is tested.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";

/**
 * The block of code in docs/`page` that holds `excerpt`.
 * @param {string} page
 * @param {string} excerpt
 * @param {Record<string, string | number>} [changes] Texts to replace, each of which must be there.
 */
export function exampleIn(page, excerpt, changes = {}) {
  const text = readFileSync(new URL(`../../docs/${page}`, import.meta.url), "utf8");
  let block = [...text.matchAll(/^```\w*\n(.*?)^```/gms)].find(([, code]) => code.includes(excerpt))?.[1];
  assert.ok(block, `docs/${page} has no example with "${excerpt}"`);
  for (const [old, replacement] of Object.entries(changes)) {
    assert.ok(block.includes(old), `"${old}" is not in:\n${block}`);
    block = block.replaceAll(old, replacement);
  }
  return block;
}
