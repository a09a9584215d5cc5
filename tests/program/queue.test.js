// More players than places, all at once.

import assert from "node:assert/strict";
import { test } from "node:test";

import { assertProblem } from "../support/problem.js";
import { Realm } from "../support/realm.js";

const RACERS = 200;
/** So few and so small that --max-views is the limit, and not the processor. */
const PLACES = 3;
const SETTINGS = { width: 320, height: 180, quality: "low" };

test("of 200 joins that race for 3 places, exactly 3 win, and the rest each get a place in the queue", async (t) => {
  const realm = await Realm.during(t, { flags: ["--max-views", PLACES] });
  const newGuest = async () => (await realm.api("testing/guests", { token: realm.testerToken, body: {} })).body;
  const guests = await Promise.all(Array.from({ length: RACERS }, newGuest));

  const answers = await Promise.all(
    guests.map(({ token }) => realm.api("sessions", { token, body: { settings: SETTINGS } })),
  );

  const queued = answers.filter(({ status }) => status !== 201);
  assert.equal(RACERS - queued.length, PLACES);
  for (const answer of queued) assertProblem(answer, 503, "full");
  assert.deepEqual(
    queued.map(({ body }) => body.position).sort((a, b) => a - b),
    queued.map((_, index) => index + 1),
  );
});
