// An HTTP proxy that records responses, and can drop or delay them. Playwright's own routing would turn the cache off.

import { once } from "node:events";
import { createServer, request } from "node:http";

import { defer } from "../../support/teardown.js";

export class HttpProxy {
  /** The `path`, `status` and `headers` of each response that the realm has given. */
  responses = [];
  /**
   * What happens to the response for a path: "cut" ends it short, "hold" keeps it until `release`, and all else passes it.
   * The realm has acted on the request either way.
   */
  policy = () => "pass";
  #held = [];

  /** One in front of `realm`, which ends with the test `t`. */
  static async during(t, realm) {
    const proxy = new HttpProxy();
    const server = createServer((incoming, outgoing) => proxy.#forward(realm, incoming, outgoing));
    // The page must do without its WebSocket.
    server.on("upgrade", (_, socket) => socket.destroy());
    await once(server.listen(0, "127.0.0.1"), "listening");
    defer(t, () => server.close().closeAllConnections());
    proxy.url = `http://127.0.0.1:${server.address().port}`;
    return proxy;
  }

  /** Cuts the next response for each of these paths. */
  cutOnce(paths) {
    const left = new Set(paths);
    this.policy = (path) => left.delete(path) && "cut";
  }

  /** Passes the responses that were held, and all from now on. */
  release() {
    this.policy = () => "pass";
    for (const pass of this.#held.splice(0)) pass();
  }

  #forward(realm, incoming, outgoing) {
    const { url, method, headers } = incoming;
    const path = url.split("?")[0];
    const sent = request(realm.url, { path: url, method, headers, agent: false }, (response) => {
      this.responses.push({ path, status: response.statusCode, headers: response.headers });
      const pass = () => response.pipe(outgoing.writeHead(response.statusCode, response.headers));
      const policy = this.policy(path);
      if (policy === "hold") return this.#held.push(pass);
      if (policy !== "cut") return pass();
      // A browser repeats a request by itself if nothing at all comes back.
      response.resume();
      outgoing.writeHead(200, { "Content-Type": response.headers["content-type"] ?? "text/plain", "Content-Length": 100 });
      outgoing.write(" ", () => outgoing.destroy());
    });
    sent.on("error", () => outgoing.destroy());
    incoming.pipe(sent);
  }
}
