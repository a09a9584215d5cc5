import assert from "node:assert/strict";

/** An answer from `Realm.api` is an error in the API's one form. */
export function assertProblem({ status, type, body }, expectedStatus, code) {
  assert.deepEqual(
    { status, type, statusInBody: body.status, code: body.code },
    { status: expectedStatus, type: "application/problem+json", statusInBody: expectedStatus, code },
  );
  assert.ok(body.title && body.detail, `it lacks words for a person: ${JSON.stringify(body)}`);
}
