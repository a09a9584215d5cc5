// Wires the parts of the game's screen to one session.

import { toggleFullScreen } from "./app.js";
import { ArcadeHud } from "./arcade/arcade.js";
import { Chat } from "./company/chat.js";
import { CompanyLists } from "./company/lists.js";
import { Party } from "./company/party.js";
import { find } from "./dom.js";
import { ActionBar } from "./hud/action-bar.js";
import { Answers } from "./hud/answers.js";
import { Gains } from "./hud/gains.js";
import { Help } from "./hud/help.js";
import { Hud } from "./hud/hud.js";
import { Panel } from "./hud/panel.js";
import { TargetFrame } from "./hud/target.js";
import { bindToolbar } from "./hud/toolbar.js";
import { Controls } from "./input/controls.js";
import { bindInput } from "./input/input.js";
import { Bag } from "./items/bag.js";
import { CharacterSheet } from "./items/character.js";
import { TradeWindow } from "./items/trade.js";
import { Maps } from "./map/maps.js";
import { QuestLog } from "./quests/log.js";
import { Conversation } from "./quests/villager.js";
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
const NO_COMPANY = { party: [], guild: null, ignored: [], invitation: null };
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
    answers.expect(command);
    gains.intents.note(command);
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
  const commands = new Commands(send);
  const actionBar = new ActionBar(controls, issue, notify);
  const hud = new Hud();
  const answers = new Answers();
  const gains = new Gains();
  const target = new TargetFrame(issue, whisper);
  const maps = new Maps();
  const bag = new Bag(issue);
  const character = new CharacterSheet(issue);
  const trade = new TradeWindow(issue, notify);
  const questLog = new QuestLog(issue);
  const conversation = new Conversation(issue);
  const chat = new Chat(issue, () => target.player);
  const party = new Party(issue);
  const lists = new CompanyLists(issue, whisper);
  const arcade = new ArcadeHud(issue, controls);
  const help = new Help(issue);
  const statistics = new Panel("statistics");
  new Panel("settings");

  const session = new Session({
    settings: () => settings.offer(),
    attach(id, tracks) {
      commands.attach(id);
      // These may have ended meanwhile. The new connection tells of any that have not.
      target.show(null, "");
      conversation.setVillager(null);
      trade.setTrade(null);
      arcade.show(null);
      help.setMaze(false);
      setCompany(NO_COMPANY);
      return playback.play(tracks);
    },
    prepare: (tracks) => playback.prepare(tracks),
    onOpen() {
      for (const part of [controls, settings, presence, share]) part.report();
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
        controls.arrive(message);
        for (const part of [hud, gains, maps, character]) part.welcome(message);
        return actionBar.setSkills(message.skills);
      case "hud":
        hud.update(message);
        actionBar.update(message);
        commands.confirm(message.confirmed);
        if (commands.areAllConfirmed) answers.confirm();
        return;
      case "sheet":
        for (const part of [hud, gains, actionBar, bag, character, trade, questLog, conversation]) {
          part.setSheet(message);
        }
        return;
      case "villager":
        return conversation.setVillager(message.villager);
      case "trade":
        if (message.trade) chat.learn([message.trade.with]);
        return trade.setTrade(message.trade);
      case "company":
        return setCompany(message);
      case "chat":
        answers.hearLine(message);
        return chat.hear(message);
      case "map":
        party.setBlips(message.blips);
        return maps.setSightings(message);
      case "target":
        if (message.target?.is_player) chat.learn([message.target.name]);
        return target.show(message.target, chat.ownName);
      case "arcade":
        return setArcade(/** @type {MazeHud | null} */ (message.arcade));
      case "notice":
        gains.intents.forget();
        return answers.hearNotice(message.text) || notify(message.text);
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

  /** @param {SocialStatus} company */
  function setCompany(company) {
    chat.learn([...company.party, ...(company.guild?.members ?? [])].map(({ name }) => name).concat(company.ignored));
    for (const part of [party, lists]) part.setCompany(company, chat.ownName);
  }

  controls.onReport = ({ yaw, isAiming }) => {
    maps.setYaw(yaw);
    playback.surface.classList.toggle("aiming", isAiming);
  };
  bindInput(
    { controls, playback, send },
    {
      target: () => send({ type: "next_target" }),
      potion: () => controls.isOverhead || actionBar.drink(),
      talk: () => conversation.toggle(),
      zoomIn: () => controls.zoomBy(-ZOOM_STEP),
      zoomOut: () => controls.zoomBy(ZOOM_STEP),
      chat: () => chat.open(),
      bag: () => bag.panel.toggle(),
      character: () => character.panel.toggle(),
      quests: () => questLog.panel.toggle(),
      company: () => lists.panel.toggle(),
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
