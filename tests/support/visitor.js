// Someone who uses the API as the page does, from an address of their own.

import assert from "node:assert/strict";

import { until } from "./wait.js";
import { offerWith } from "./offer.js";

export const PASSWORD = "correct horse battery";

/** The tests play the proxy, so that each visitor is counted apart. */
export const BEHIND_PROXY = ["--trusted-proxy", "127.0.0.1"];

const SETTINGS = { width: 320, height: 180, quality: "low" };

let visitors = 0;

/** The body of an answer that must have this status. */
export function bodyOf({ status, body }, expected) {
  assert.equal(status, expected, JSON.stringify(body));
  return body;
}

export class Visitor {
  address = `2001:db8:${(++visitors).toString(16)}::1`;
  token;
  /** The latest recovery code. */
  code;

  constructor(realm) {
    this.realm = realm;
  }

  static async guest(realm) {
    const visitor = new Visitor(realm);
    const { token, character } = bodyOf(await visitor.call("POST", "guests", {}), 201);
    return Object.assign(visitor, { token, character });
  }

  /** An account with characters of these `names`. */
  static async registered(realm, username, ...names) {
    const visitor = new Visitor(realm);
    bodyOf(await visitor.register(username), 201);
    for (const name of names) bodyOf(await visitor.call("POST", "characters", { name }), 201);
    return visitor;
  }

  call(method, path, body) {
    return this.realm.api(path, { method, body, token: this.token, headers: { "X-Forwarded-For": this.address } });
  }

  register(username, password = PASSWORD) {
    return this.#admit("accounts", { username, password });
  }

  signIn(username, password = PASSWORD) {
    return this.#admit("logins", { username, password });
  }

  recover(username, code, password) {
    return this.#admit("recoveries", { username, code, password });
  }

  async characters() {
    return bodyOf(await this.call("GET", "account"), 200).characters;
  }

  /** Waits for a place on the realm's render node, and gives the ticket. */
  ticket(character) {
    return until("a place", async () => {
      const answer = await this.call("POST", "sessions", { character: character.id, settings: SETTINGS });
      return answer.body.code !== "full" && bodyOf(answer, 201).ticket;
    });
  }

  connect(ticket) {
    return this.call("POST", "connections", { ticket, offer: offerWith(), settings: SETTINGS });
  }

  async enter(character) {
    bodyOf(await this.connect(await this.ticket(character)), 201);
    return this.realm.sessionOf(character.name);
  }

  async #admit(path, body) {
    const answer = await this.call("POST", path, body);
    if (answer.status === 201) {
      this.token = answer.body.token;
      this.code = answer.body.recovery_code ?? this.code;
    }
    return answer;
  }
}
