// Which way a player's video comes.

import { isDeepStrictEqual } from "node:util";

import { until } from "../../support/wait.js";

/** Runs in the page: the candidate pair that ICE has selected, or null. */
async function selectedPair() {
  const report = await window.peer.getStats().catch(() => new Map());
  const entries = [...report.values()];
  // Firefox marks the pair, and Chromium names it in the transport.
  const named = entries.find(({ type }) => type === "transport")?.selectedCandidatePairId;
  const pair = entries.find(({ id, selected }) => selected || id === named);
  if (!pair) return null;
  const local = report.get(pair.localCandidateId);
  const remote = report.get(pair.remoteCandidateId);
  const relay = local.candidateType === "relay" ? local.relayProtocol : null;
  return { from: local.address, to: remote.address, protocol: remote.protocol, relay };
}

/**
 * Waits until pictures come by this route. ICE may start on another, before it has tried them all.
 * @param {import("./player.js").Player} player
 * @param {{ from?: string, to: string, protocol: "udp" | "tcp", relay?: "udp" | "tcp" }} route
 *   `from` is the address that the node sees, and `relay` how the browser reaches a TURN server.
 */
export async function waitForRoute(player, route) {
  let pair;
  const isTaken = async () => {
    pair = await player.page.evaluate(selectedPair);
    return isDeepStrictEqual(pair, { from: pair?.from, relay: null, ...route });
  };
  await until(`the route ${JSON.stringify(route)}`, isTaken).catch((error) => {
    throw new Error(`${error.message}, and the last was ${JSON.stringify(pair)}`);
  });
  await player.waitForFrames();
}
