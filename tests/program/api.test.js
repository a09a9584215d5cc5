// What the HTTP API says about itself, and about requests that it cannot use.

import assert from "node:assert/strict";
import { after, before, describe, test } from "node:test";

import { assertProblem } from "../support/problem.js";
import { Realm } from "../support/realm.js";

describe("the API of a realm without a render node", () => {
  let realm;
  before(async () => (realm = await Realm.start({ flags: ["--no-render"] })));
  after(() => realm?.stop());

  test("openapi.json lists the routes, and each one that it lists exists", async () => {
    const { paths } = (await realm.api("openapi.json")).body;

    for (const path of ["/realm", "/guests", "/sessions", "/connections", "/events", "/admin/nodes", "/admin/sessions"]) {
      assert.ok(path in paths, `${path} is not described`);
    }
    const headers = { Authorization: `Bearer ${realm.adminToken}` };
    for (const [path, methods] of Object.entries(paths)) {
      for (const method of Object.keys(methods)) {
        const { status } = await fetch(`${realm.url}/api/v1${path}`, { method, headers });
        assert.ok(status !== 404 && status !== 405, `${method} ${path} gives ${status}`);
      }
    }
  });

  test("a request that makes no sense gets a problem", async () => {
    assertProblem(await realm.api("nowhere"), 404, "not_found");
    assertProblem(await realm.api("guests"), 405, "wrong_method");
    assertProblem(await realm.api("admin/nodes", { token: realm.adminToken, body: {} }), 405, "wrong_method");
    assertProblem(await realm.api("guests", { body: { class: 7 } }), 400, "bad_request");
    assertProblem(await realm.api("guests", { body: { class: "bard" } }), 400, "bad_request");
  });

  test("a guest is told that there is no place", async () => {
    const { token } = (await realm.api("guests", { body: {} })).body;

    assertProblem(await realm.api("sessions", { token, body: {} }), 503, "full");
  });
});
