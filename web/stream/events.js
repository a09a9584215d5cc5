// The orchestrator's WebSocket. It reports the queue position, and a dead node sooner than WebRTC does.

import { apiUrl } from "../api.js";

/** @import { PlayerAuth } from "../api.js" */
/** @import { QueueEvent } from "../generated/api.js" */

const REOPEN_MS = 2000;

/**
 * Listens, reopening the socket whenever it closes. The stream never depends on it.
 * @param {() => PlayerAuth} auth A guest who registers gets another token.
 * @param {(event: QueueEvent) => void} onEvent
 * @returns {() => void} Stops listening.
 */
export function subscribeToEvents(auth, onEvent) {
  const url = apiUrl("events");
  url.protocol = url.protocol.replace("http", "ws");
  let timer = 0;
  let socket = open();

  function open() {
    const opened = new WebSocket(url);
    opened.onopen = () => opened.send(JSON.stringify(auth()));
    opened.onmessage = ({ data }) => onEvent(JSON.parse(data));
    // The jitter keeps a realm's players from all returning at the same instant.
    opened.onclose = () => {
      timer = setTimeout(() => (socket = open()), REOPEN_MS * (1 + Math.random()));
    };
    return opened;
  }

  return () => {
    clearTimeout(timer);
    socket.onclose = null;
    socket.close();
  };
}
