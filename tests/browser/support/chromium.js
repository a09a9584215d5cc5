import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";

import { chromium } from "playwright-core";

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

/** Starts the machine's own Chromium: `$CHROMIUM`, or else the one on the PATH. */
export function launchChromium() {
  const folders = (process.env.PATH ?? "").split(delimiter);
  const candidates = ["chromium", "chromium-browser", "google-chrome"].flatMap((name) =>
    folders.map((folder) => join(folder, name)),
  );
  const executablePath = process.env.CHROMIUM || candidates.find((path) => existsSync(path));
  if (!executablePath) throw new Error("Chromium is not on the PATH. Install it, or set CHROMIUM");
  return chromium.launch({ executablePath, args: FLAGS });
}
