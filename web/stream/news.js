// The orchestrator's WebSocket. It tells of the queue, and of a dead node sooner than WebRTC does.

import { apiUrl } from "../api.js";

/** @import { PlayerAuth } from "../api.js" */
/** @import { QueueEvent } from "../generated/api.js" */

const REOPEN_MS = 2000;

/**
 * Listens, reopening the socket whenever it closes. The stream never depends on it.
 * @param {() => PlayerAuth} seat A guest who registers gets another token.
 * @param {(news: QueueEvent) => void} onNews
 * @returns {() => void} Stops listening.
 */
export function followNews(seat, onNews) {
  const url = apiUrl("events");
  url.protocol = url.protocol.replace("http", "ws");
  let timer = 0;
  let socket = open();

  function open() {
    const opened = new WebSocket(url);
    opened.onopen = () => opened.send(JSON.stringify(seat()));
    opened.onmessage = ({ data }) => onNews(JSON.parse(data));
    // The spread keeps a realm's players from all returning at the same instant.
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
