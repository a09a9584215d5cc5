// Requests that `fetch` would tidy up or refuse to make.

import { request } from "node:http";

const UPGRADE = {
  Connection: "Upgrade",
  Upgrade: "websocket",
  "Sec-WebSocket-Version": "13",
  "Sec-WebSocket-Key": "c2l4dGVlbiBieXRlcyEhIQ==",
};

/** Sends `path`, `headers` and `body` exactly as they are. The answer is shaped like that of `Realm.api`. */
export function rawRequest(realm, path, { body, method = body === undefined ? "GET" : "POST", headers } = {}) {
  return new Promise((resolve, reject) => {
    const sent = request(realm.url, { path, method, headers, agent: false });
    sent.on("error", reject);
    sent.on("upgrade", ({ statusCode }, socket) => resolve({ status: statusCode, socket }));
    sent.on("response", async (response) => {
      const type = response.headers["content-type"];
      const text = (await response.setEncoding("utf8").toArray()).join("");
      resolve({ status: response.statusCode, type, body: type?.endsWith("json") ? JSON.parse(text) : text });
    });
    sent.end(body);
  });
}

/** Asks for the events' WebSocket. If the status is 101, the answer has its `socket`. */
function openEvents(realm) {
  return rawRequest(realm, "/api/v1/events", { headers: UPGRADE });
}

/** A WebSocket's text frame of 126 to 65,535 bytes, or padded to that, under a mask of zeros. */
function textFrame(text) {
  const payload = Buffer.from(text.padEnd(126));
  return Buffer.concat([Buffer.from([0x81, 0x80 | 126, payload.length >> 8, payload.length & 0xff, 0, 0, 0, 0]), payload]);
}

/** Sends a first message on the events' WebSocket, and gives the socket. */
export async function subscribe(realm, text) {
  const { socket } = await openEvents(realm);
  socket.on("error", () => socket.destroy());
  socket.write(textFrame(text));
  return socket;
}
