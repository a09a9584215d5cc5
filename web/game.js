// Wires the parts of the game's screen to one session.

import { toggleFullScreen } from "./app.js";
import { ArcadeHud } from "./arcade/arcade.js";
import { find } from "./dom.js";
import { ActionBar } from "./hud/action-bar.js";
import { CommandFeedback } from "./hud/feedback.js";
import { Gains } from "./hud/gains.js";
import { Help } from "./hud/help.js";
import { Hud } from "./hud/hud.js";
import { Panel } from "./hud/panel.js";
import { TargetFrame } from "./hud/target.js";
import { bindToolbar } from "./hud/toolbar.js";
import { Controls } from "./input/controls.js";
import { bindInput } from "./input/input.js";
import { Jump } from "./input/jump.js";
import { Bag } from "./items/bag.js";
import { CharacterSheet } from "./items/character.js";
import { TradeWindow } from "./items/trade.js";
import { Maps } from "./map/maps.js";
import { QuestLog } from "./quests/log.js";
import { NpcPanel } from "./quests/npc.js";
import { Chat } from "./social/chat.js";
import { SocialPanel } from "./social/panel.js";
import { Party } from "./social/party.js";
import { Commands } from "./stream/commands.js";
import { Playback } from "./stream/playback.js";
import { Presence } from "./stream/presence.js";
import { Session } from "./stream/session.js";
import { Settings } from "./stream/settings.js";
import { Share } from "./stream/share.js";
import { measureStream, showNodeStats } from "./stream/statistics.js";

/** @import { MazeHud, SocialStatus, ToPage } from "./generated/channel.js" */
/** @import { IssueCommand, SendMessage } from "./stream/messages.js" */

/** @type {SocialStatus} */
const EMPTY_SOCIAL_STATUS = { party: [], guild: null, ignored: [], invitation: null };
const ZOOM_STEP = 0.15;

/** Builds everything that needs no server, so that none of it stands between click and picture. */
export function prepareGame() {
  /** @type {SendMessage} */
  const send = (message) => session.send(message);
  /** @type {IssueCommand} */
  const issue = (command) => {
    if (!commands.issue(command)) {
      notify("The world has yet to answer. Try again in a moment");
      return false;
    }
    feedback.expect(command);
    gains.intents.record(command);
    return true;
  };
  /** @param {string} text */
  const notify = (text) => hud.notify(text);
  /** @param {string} name */
  const whisper = (name) => chat.whisper(name);

  const playback = new Playback();
  const settings = new Settings(send, (volume) => playback.setVolume(volume));
  const presence = new Presence(send);
  const share = new Share(send);
  const controls = new Controls(send);
  const jump = new Jump(controls, send);
  const commands = new Commands(send);
  const actionBar = new ActionBar(controls, issue, notify);
  const hud = new Hud();
  const feedback = new CommandFeedback();
  const gains = new Gains();
  const target = new TargetFrame(issue, whisper);
  const maps = new Maps();
  const bag = new Bag(issue);
  const character = new CharacterSheet(issue);
  const trade = new TradeWindow(issue, notify);
  const questLog = new QuestLog(issue);
  const npcPanel = new NpcPanel(issue);
  const chat = new Chat(issue, () => target.player);
  const party = new Party(issue);
  const socialPanel = new SocialPanel(issue, whisper);
  const arcade = new ArcadeHud(issue, controls);
  const help = new Help(issue);
  const statistics = new Panel("statistics");
  new Panel("settings");

  const session = new Session({
    settings: () => settings.offer(),
    attach(id, tracks) {
      commands.attach(id);
      // These may have ended meanwhile. The new connection reports any that have not.
      target.show(null, "");
      npcPanel.setNpc(null);
      trade.setTrade(null);
      arcade.show(null);
      help.setMaze(false);
      setSocialStatus(EMPTY_SOCIAL_STATUS);
      return playback.play(tracks);
    },
    prepare: (tracks) => playback.prepare(tracks),
    onOpen() {
      for (const component of [controls, settings, presence, share]) component.report();
    },
    onMessage,
  });

  /** @param {ToPage} message */
  function onMessage(message) {
    switch (message.type) {
      case "welcome":
        chat.ownName = arcade.ownName = message.name;
        find("#session-id").textContent = message.session.slice(0, 8);
        commands.resume();
        controls.enterZone(message);
        for (const component of [hud, gains, maps, character, jump, help]) component.welcome(message);
        return actionBar.setSkills(message.skills);
      case "hud":
        hud.update(message);
        actionBar.update(message);
        commands.confirm(message.confirmed);
        if (commands.areAllConfirmed) feedback.confirm();
        return;
      case "sheet":
        for (const component of [hud, gains, actionBar, bag, character, trade, questLog, npcPanel]) {
          component.setSheet(message);
        }
        return;
      case "villager":
        return npcPanel.setNpc(message.villager);
      case "trade":
        if (message.trade) chat.rememberNames([message.trade.with]);
        return trade.setTrade(message.trade);
      case "company":
        return setSocialStatus(message);
      case "chat":
        feedback.handleChat(message);
        return chat.receive(message);
      case "map":
        party.setBlips(message.blips);
        return maps.setNearby(message);
      case "floor_plan":
        return maps.setFloorPlan(message);
      case "target":
        if (message.target?.is_player) chat.rememberNames([message.target.name]);
        return target.show(message.target, chat.ownName);
      case "arcade":
        return setArcade(/** @type {MazeHud | null} */ (message.arcade));
      case "notice":
        gains.intents.clear();
        return feedback.handleNotice(message.text) || notify(message.text);
      case "idle":
        return presence.warn(message.seconds_left);
      case "sharing":
        return share.setLink(message.link);
      case "watchers":
        return share.setWatchers(message.count);
      case "stats":
        return showNodeStats(message);
    }
  }

  /** @param {MazeHud | null} game */
  function setArcade(game) {
    help.setMaze(game !== null);
    if (game) arcade.show(game);
    else arcade.leave();
  }

  /** @param {SocialStatus} social */
  function setSocialStatus(social) {
    chat.rememberNames([...social.party, ...(social.guild?.members ?? [])].map(({ name }) => name).concat(social.ignored));
    for (const component of [party, socialPanel]) component.setSocialStatus(social, chat.ownName);
  }

  controls.onReport = ({ yaw, isAiming }) => {
    maps.setYaw(yaw);
    playback.surface.classList.toggle("aiming", isAiming);
  };
  bindInput(
    { controls, playback, send },
    {
      jump: () => jump.press(),
      target: () => send({ type: "next_target" }),
      potion: () => controls.isOverhead || actionBar.drink(),
      talk: () => npcPanel.toggle(),
      zoomIn: () => controls.zoomBy(-ZOOM_STEP),
      zoomOut: () => controls.zoomBy(ZOOM_STEP),
      chat: () => chat.open(),
      bag: () => bag.panel.toggle(),
      character: () => character.panel.toggle(),
      quests: () => questLog.panel.toggle(),
      company: () => socialPanel.panel.toggle(),
      map: () => controls.isOverhead || maps.panel.toggle(),
      help: () => help.panel.toggle(),
      statistics: () => statistics.toggle(),
      fullScreen: toggleFullScreen,
    },
    { "/": () => chat.open("/"), Escape: Panel.dismissAll },
  );
  bindToolbar();
  measureStream(statistics, () => session.getStats());

  return session;
}
