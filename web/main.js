// The player's page. It sends intent, and shows video under a HUD; the game runs on the servers.

import { chooseIdentity, retryWithNotice, showProblem } from "./account/title.js";
import { offerGuestUpgrade } from "./account/upgrade.js";
import { offerFullScreen, offerToInstall } from "./app.js";
import { prepareGame } from "./game.js";
import { loadIcons } from "./icons.js";
import { resumedIdentity } from "./stream/resume.js";

offerFullScreen();
offerToInstall();
await retryWithNotice(loadIcons);

if ("RTCPeerConnection" in window) {
  const session = prepareGame();
  const identity = resumedIdentity() ?? (await chooseIdentity());
  session.play(identity);
  offerGuestUpgrade(identity);
} else {
  showProblem("This game arrives as WebRTC video, which this browser lacks or has turned off.");
}
