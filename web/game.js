// Wires the parts of the game's screen to one session.

import { Chat } from "./company/chat.js";
import { CompanyLists } from "./company/lists.js";
import { Party } from "./company/party.js";
import { find } from "./dom.js";
import { ActionBar } from "./hud/action-bar.js";
import { Gains } from "./hud/gains.js";
import { Hud } from "./hud/hud.js";
import { Panel } from "./hud/panel.js";
import { TargetFrame } from "./hud/target.js";
import { Controls } from "./input/controls.js";
import { bindKeyboard } from "./input/keyboard.js";
import { bindPointer } from "./input/pointer.js";
import { Bag } from "./items/bag.js";
import { CharacterSheet } from "./items/character.js";
import { TradeWindow } from "./items/trade.js";
import { Maps } from "./map/maps.js";
import { QuestLog } from "./quests/log.js";
import { Conversation } from "./quests/villager.js";
import { Commands } from "./stream/commands.js";
import { Playback } from "./stream/playback.js";
import { Session } from "./stream/session.js";
import { Settings } from "./stream/settings.js";
import { measureStream, showNodeStats } from "./stream/statistics.js";

/** @import { Company } from "./cards.js" */
/** @import { Issue, NodeMessage, Send } from "./protocol.js" */

/** @type {Company} */
const NO_COMPANY = { party: [], guild: null, ignored: [], invitation: null };

/** Builds everything that needs no server, so that none of it stands between click and picture. */
export function prepareGame() {
  /** @type {Send} */
  const send = (message) => session.send(message);
  /** @type {Issue} */
  const issue = (command) => {
    const taken = commands.issue(command);
    if (!taken) hud.notify("The world has yet to answer. Try again in a moment");
    return taken;
  };
  /** @param {string} name */
  const whisper = (name) => chat.whisper(name);

  const playback = new Playback();
  const settings = new Settings(send, (volume) => playback.setVolume(volume));
  const controls = new Controls(send);
  const commands = new Commands(send);
  const actionBar = new ActionBar(send, issue);
  const hud = new Hud();
  const gains = new Gains();
  const target = new TargetFrame(issue, whisper);
  const maps = new Maps();
  const bag = new Bag(issue);
  const character = new CharacterSheet(issue);
  const trade = new TradeWindow(issue);
  const questLog = new QuestLog(issue);
  const conversation = new Conversation(issue);
  const chat = new Chat(issue, () => target.player);
  const party = new Party(issue);
  const lists = new CompanyLists(issue, whisper);
  const [help, statistics] = [new Panel("help"), new Panel("statistics")];
  new Panel("settings");

  const session = new Session({
    settings: () => settings.offer(),
    attach(id, tracks) {
      commands.attach(id);
      // These may have ended meanwhile. The new connection tells of any that have not.
      target.show(null, "");
      conversation.setVillager(null);
      trade.setTrade(null);
      setCompany(NO_COMPANY);
      return playback.play(tracks);
    },
    prepare: (tracks) => playback.prepare(tracks),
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
        chat.ownName = message.name;
        find("#session-id").textContent = String(message.session).slice(0, 8);
        commands.resume();
        for (const part of [hud, gains, maps, character]) part.welcome(message);
        return actionBar.setSkills(message.skills);
      case "hud":
        hud.update(message);
        actionBar.update(message);
        return commands.confirm(message.confirmed);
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
        return chat.hear(message);
      case "map":
        party.setBlips(message.blips);
        return maps.setSightings(message);
      case "target":
        if (message.target?.is_player) chat.learn([message.target.name]);
        return target.show(message.target, chat.ownName);
      case "notice":
        return hud.notify(message.text);
      case "stats":
        return showNodeStats(message);
    }
  }

  /** @param {Company} company */
  function setCompany(company) {
    chat.learn([...company.party, ...(company.guild?.members ?? [])].map(({ name }) => name).concat(company.ignored));
    for (const part of [party, lists]) part.setCompany(company, chat.ownName);
  }

  controls.onTurn = (yaw) => maps.setYaw(yaw);
  bindPointer(playback, controls, send);
  bindKeyboard(controls, {
    Tab: () => send({ type: "next_target" }),
    KeyQ: () => actionBar.drink(),
    KeyE: () => conversation.toggle(),
    KeyB: () => bag.panel.toggle(),
    KeyC: () => character.panel.toggle(),
    KeyL: () => questLog.panel.toggle(),
    KeyP: () => lists.panel.toggle(),
    KeyM: () => maps.panel.toggle(),
    KeyH: () => help.toggle(),
    Backquote: () => statistics.toggle(),
    Enter: () => chat.open(),
    "/": () => chat.open("/"),
    Escape: () => Panel.closeAll(),
  });
  measureStream(statistics, () => session.getStats());
  find("#recall").addEventListener("click", () => {
    issue("recall");
    help.close();
  });

  return session;
}
