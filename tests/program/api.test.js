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

    const playing = ["/realm", "/guests", "/sessions", "/connections", "/events"];
    const accounts = ["/accounts", "/logins", "/account", "/account/password", "/recoveries", "/characters/{id}"];
    const orders = ["kick", "ban", "unban", "mute", "unmute", "announce", "teleport", "grant", "recover"];
    const admin = [...orders, "nodes", "sessions", "log", "reports", "audit"].map((name) => `/admin/${name}`);
    for (const path of [...playing, ...accounts, ...admin]) {
      assert.ok(path in paths, `${path} is not described`);
    }
    const headers = { Authorization: `Bearer ${realm.adminToken}` };
    for (const [path, methods] of Object.entries(paths)) {
      for (const method of Object.keys(methods)) {
        const answer = await fetch(`${realm.url}/api/v1${path}`, { method, headers });
        assert.doesNotMatch(await answer.text(), /"code":"(not_found|wrong_method)"/, `${method} ${path}`);
      }
    }
  });

  test("openapi.json defines every body that it refers to, and names each operation once", async () => {
    const document = (await realm.api("openapi.json")).body;
    const operations = Object.values(document.paths).flatMap(Object.values);

    for (const [, name] of JSON.stringify(document).matchAll(/"#\/components\/schemas\/(\w+)"/g)) {
      assert.ok(name in document.components.schemas, `${name} is not defined`);
    }
    assert.equal(new Set(operations.map(({ operationId }) => operationId)).size, operations.length);
  });

  test("a request that makes no sense gets a problem", async () => {
    assertProblem(await realm.api("nowhere"), 404, "not_found");
    assertProblem(await realm.api("guests"), 405, "wrong_method");
    assertProblem(await realm.api("admin/nodes", { token: realm.adminToken, body: {} }), 405, "wrong_method");
    assertProblem(await realm.api("logins"), 405, "wrong_method");
    assertProblem(await realm.api("logins", { body: { username: "Wren" } }), 400, "bad_request");
    assertProblem(await realm.api("admin/log?limit=many", { token: realm.adminToken }), 400, "bad_request");
    const misspelt = { account: { username: "Wren" }, second: 60 };
    assertProblem(await realm.api("admin/ban", { token: realm.adminToken, body: misspelt }), 400, "bad_request");
    assertProblem(await realm.api("guests", { body: { class: 7 } }), 400, "bad_request");
    assertProblem(await realm.api("guests", { body: { class: "bard" } }), 400, "bad_request");
  });

  test("a guest is told that there is no place", async () => {
    const { token } = (await realm.api("guests", { body: {} })).body;

    assertProblem(await realm.api("sessions", { token, body: {} }), 503, "full");
  });
});
