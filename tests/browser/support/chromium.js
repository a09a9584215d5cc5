import { chromium } from "playwright-core";

import { installed } from "../../support/program.js";

const FLAGS = [
  // Plain addresses as ICE candidates, so that no multicast DNS leaves the machine.
  "--disable-features=WebRtcHideLocalIpsWithMdns",
  "--disable-background-networking",
  "--disable-component-update",
  "--disable-gpu",
  "--disable-quic",
  "--disable-sync",
  "--no-first-run",
];

/**
 * Starts the machine's own Chromium: `$CHROMIUM`, or else the one on the PATH.
 * @param {{ flags?: string[], host?: import("../../support/namespaces.js").Host }} [options]
 */
export function launchChromium({ flags = [], host } = {}) {
  const path = process.env.CHROMIUM || installed("chromium", "chromium-browser", "google-chrome");
  return chromium.launch({ executablePath: host?.launcher(path) ?? path, args: [...FLAGS, ...flags] });
}
