// What the lines that are typed into the chat mean. This part of the page needs no browser.

import assert from "node:assert/strict";
import { test } from "node:test";

import { parseChatInput } from "../../web/social/slash.js";

const parse = (line, context) => parseChatInput(line, { names: [], target: null, whisperer: null, ...context });
const request = (line, context) => parse(line, context).command?.company;

test("a line goes to those nearby unless it names a channel", () => {
  assert.deepEqual(request("hello /z"), { say: { channel: "nearby", text: "hello /z" } });
  assert.deepEqual(request("/Z  hello"), { say: { channel: "zone", text: "hello" } });
});

test("a name with spaces is found by its quotes, or by being known", () => {
  const whisper = (to, text) => ({ whisper: { to, text } });
  const known = { names: ["Ann", "Ann Lee", "Ann Le"] };

  assert.deepEqual(request("/w Ann Lee hello"), whisper("Ann", "Lee hello"));
  assert.deepEqual(request("/w “Ann Lee” hello"), whisper("Ann Lee", "hello"));
  assert.deepEqual(request("/w ann lee hello", known), whisper("Ann Lee", "hello"));
  assert.deepEqual(request("/w Ann Leeks are cheap", known), whisper("Ann", "Leeks are cheap"));
  assert.deepEqual(request('/w "Ann" Lee is late', known), whisper("Ann", "Lee is late"));
});

test("a command that takes only a name needs no quotes, and falls back on the target", () => {
  const target = { target: "Old Tom" };

  assert.deepEqual(request("/invite Ann Lee", target), { invite_to_party: { name: "Ann Lee" } });
  assert.deepEqual(request("/invite", target), { invite_to_party: { name: "Old Tom" } });
  assert.deepEqual(parse('/trade "Ann Lee"').command, { trade: { with: "Ann Lee" } });
});

test("a command that the page does not know goes to the scripts, and is never said aloud", () => {
  const script = (name, text) => ({ command: { script: { name, text } } });

  assert.deepEqual(parse("/Roll  2 Dice"), script("roll", "2 Dice"));
  assert.deepEqual(parse("/constructor"), script("constructor", ""));
  assert.deepEqual(parse("/wisper Ann a secret"), script("wisper", "Ann a secret"));
});

test("a slip is explained, and nothing is sent", () => {
  const slips = [
    "/",
    "/ roll",
    `/roll ${"9".repeat(300)}`,
    "/w Ann",
    "/r hi",
    "/p",
    "/invite",
    "/guild leave me be",
    "x".repeat(301),
  ];

  for (const line of slips) assert.deepEqual(Object.keys(parse(line)), ["problem"], line);
  assert.ok(request("😀".repeat(300)));
});
