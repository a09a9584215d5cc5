// A client that uses the API as the page does, from an address of its own.

import assert from "node:assert/strict";

export const PASSWORD = "correct horse battery";

/** The tests play the proxy, so that each client is counted apart. */
export const BEHIND_PROXY = ["--trusted-proxy", "127.0.0.1"];

let clients = 0;

/** The body of an answer that must have this status. */
export function bodyOf({ status, body }, expected) {
  assert.equal(status, expected, JSON.stringify(body));
  return body;
}

export class ApiClient {
  address = `2001:db8:${(++clients).toString(16)}::1`;
  token;
  /** The latest recovery code. */
  code;

  constructor(realm) {
    this.realm = realm;
  }

  /** An account with characters of these `names`. */
  static async registered(realm, username, ...names) {
    const client = new ApiClient(realm);
    bodyOf(await client.register(username), 201);
    for (const name of names) bodyOf(await client.call("POST", "characters", { name }), 201);
    return client;
  }

  call(method, path, body) {
    return this.realm.api(path, { method, body, token: this.token, headers: { "X-Forwarded-For": this.address } });
  }

  register(username, password = PASSWORD) {
    return this.#authenticate("accounts", { username, password });
  }

  signIn(username, password = PASSWORD) {
    return this.#authenticate("logins", { username, password });
  }

  recover(username, code, password) {
    return this.#authenticate("recoveries", { username, code, password });
  }

  async #authenticate(path, body) {
    const answer = await this.call("POST", path, body);
    if (answer.status === 201) {
      this.token = answer.body.token;
      this.code = answer.body.recovery_code ?? this.code;
    }
    return answer;
  }
}
