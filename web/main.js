// The player's page. It sends intent, and shows video under a HUD; the game runs on the servers.

import { prepareGame } from "./game.js";
import { chooseClass, showProblem } from "./title.js";

if ("RTCPeerConnection" in window) {
  const session = prepareGame();
  session.play(await chooseClass());
} else {
  showProblem("This game arrives as WebRTC video, which this browser lacks or has turned off.");
}
