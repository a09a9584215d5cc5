// Wires the parts of the game's screen to one session.

import { ActionBar } from "./action-bar.js";
import { Commands } from "./commands.js";
import { Controls } from "./controls.js";
import { find } from "./dom.js";
import { Hud } from "./hud.js";
import { bindKeyboard } from "./keyboard.js";
import { Panel } from "./panel.js";
import { Playback } from "./playback.js";
import { bindPointer } from "./pointer.js";
import { Session } from "./session.js";
import { Settings } from "./settings.js";
import { measureStream, showNodeStats } from "./statistics.js";

/** @import { NodeMessage, Send } from "./protocol.js" */

/** Builds everything that needs no server, so that none of it stands between click and picture. */
export function prepareGame() {
  /** @type {Send} */
  const send = (message) => session.send(message);

  const playback = new Playback();
  const settings = new Settings(send, (volume) => playback.setVolume(volume));
  const controls = new Controls(send);
  const commands = new Commands(send);
  const actionBar = new ActionBar(send);
  const hud = new Hud();
  const panels = {
    help: new Panel("help"),
    settings: new Panel("settings"),
    statistics: new Panel("statistics"),
  };

  const session = new Session({
    settings: () => settings.offer(),
    attach(id, tracks) {
      commands.attach(id);
      hud.setTarget(null);
      return playback.play(tracks);
    },
    onOpen() {
      controls.report();
      settings.report();
    },
    onMessage,
  });

  /** @param {NodeMessage} message */
  function onMessage(message) {
    switch (message.type) {
      case "welcome":
        hud.welcome(message);
        return actionBar.setSkills(message.skills);
      case "hud":
        hud.update(message);
        actionBar.setCooldowns(message.cooldowns_ms);
        return commands.confirm(message.confirmed);
      case "target":
        return hud.setTarget(message.target);
      case "notice":
        return hud.notify(message.text);
      case "stats":
        return showNodeStats(message);
    }
  }

  bindPointer(playback, controls, send);
  bindKeyboard(controls, {
    Tab: () => send({ type: "next_target" }),
    KeyH: () => panels.help.toggle(),
    Backquote: () => panels.statistics.toggle(),
    Escape: () => Object.values(panels).forEach((panel) => panel.close()),
  });
  measureStream(panels.statistics, () => session.getStats());
  find("#recall").addEventListener("click", () => {
    commands.issue("recall");
    panels.help.close();
  });

  return session;
}
