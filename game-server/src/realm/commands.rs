//! Carrying out what players ask for.

use std::time::Duration;

use content::Catalog;
use protocol::{
    CharacterId, Quota,
    limits::CHAT_CHARACTERS,
    play::{Command, Notice, sanitize_line},
    script::ScriptEvent,
};
use store::LedgerReason;

use super::{
    character::stack_of, logins::Logins, scripts::ScriptBridge, social, state::RealmState,
    trade::Trades, travel,
};
use crate::sim::{
    characters::Health, entity_ids::NetId, mode::AfterCommand, players::SeatKey,
    replication::Regions,
};

/// Each command can cost a save, so they are rate limited.
const COMMANDS: Quota = Quota { burst: 40, interval: Duration::from_millis(50) };

fn find<T>(catalog: &Catalog<T>, id: &str) -> Result<u16, Notice> {
    catalog.position(id).map(|index| index as u16).ok_or(Notice::Unknown)
}

/// The character whose command this is, unless it is a repeat or over the rate limit.
pub(super) fn admit(realm: &mut RealmState, seat: SeatKey, id: u32) -> Option<CharacterId> {
    let (character, ..) = realm.sessions.at(seat)?;
    let session = realm.sessions.touch(character).filter(|session| id > session.last_command)?;
    session.last_command = id;
    if session.commands.acquire(COMMANDS, realm.game_time).is_err() {
        session.notice = Some(Notice::TooFast);
        return None;
    }
    Some(character)
}

pub(super) fn run(
    realm: &mut RealmState,
    logins: &mut Logins,
    trades: &mut Trades,
    scripts: &ScriptBridge,
    character: CharacterId,
    command: &Command,
) -> Result<(), Notice> {
    let session = realm.sessions.get_mut(character).ok_or(Notice::Unknown)?;
    let pack = &*realm.pack;
    let zone = &mut realm.zones[session.zone];
    let health = *session.component::<Health>(zone);
    match command {
        Command::Social(request) => social::forward(realm, character, request),
        Command::Script { name, text } => match scripts.command_named(name) {
            Ok(name) => {
                let text = sanitize_line(text, CHAT_CHARACTERS);
                realm.emit(character, |player| ScriptEvent::Command { name, text, player });
            }
            Err(unknown) => {
                let word = name.to_lowercase();
                let emote =
                    pack.rules.emotes.keys().position(|emote| *emote == word).ok_or(unknown)?;
                health.is_alive().then_some(()).ok_or(Notice::Dead)?;
                let NetId(id) = *session.component(zone);
                zone.world.resource_mut::<Regions>().note_emote(id, emote as u8);
            }
        },
        Command::CancelTrade => trades.cancel(realm, character),
        _ if session.is_travelling => return Err(Notice::Travelling),
        Command::Mode(command) => {
            let after = zone.mode.handle_command(&mut zone.world, session.entity, command)?;
            if after == AfterCommand::Exit {
                let exit = *zone.layout().portals.first().ok_or(Notice::Unknown)?;
                travel::depart(realm, logins, trades, character, exit.to, exit.arrive)?;
            }
        }
        Command::Equip { item } => session.state.equip(find(&pack.items, item)?)?,
        Command::Unequip { slot } => session.state.unequip(*slot)?,
        Command::AbandonQuest { quest } => session.state.abandon(find(&pack.quests, quest)?)?,
        Command::Discard(lot) => {
            realm.saving.check_transfer()?;
            session.state.use_up(stack_of(lot, pack)?, LedgerReason::Discard)?;
        }
        _ if !health.is_alive() => return Err(Notice::Dead),
        Command::Recall if health.in_combat() => return Err(Notice::InCombat),
        Command::Recall => {
            let safety = zone.arrival();
            session.put_at(zone, safety);
        }
        Command::Use { item } => session.drink(find(&pack.items, item)?, zone, realm.tick)?,
        Command::Talk { villager } => {
            let npc = find(&pack.npcs, villager)?;
            session.talk(npc, zone)?;
            if scripts.hooks.npcs.contains(&npc) {
                realm.emit(character, |player| ScriptEvent::Talk { villager: npc, player });
            }
        }
        Command::Buy { villager, lot }
        | Command::Sell { villager, lot }
        | Command::BuyBack { villager, lot } => {
            let vendor = find(&pack.npcs, villager)?;
            let stack = stack_of(lot, pack)?;
            session.talk(vendor, zone)?;
            realm.saving.check_transfer()?;
            let wares = &pack.npcs[vendor].wares;
            let is_stocked = wares.iter().any(|ware| ware.index() == usize::from(stack.item));
            match command {
                _ if wares.is_empty() => return Err(Notice::Unknown),
                Command::Buy { .. } if !is_stocked => return Err(Notice::Unknown),
                Command::Buy { .. } => session.state.buy(stack, &mut realm.item_ids)?,
                Command::BuyBack { .. } => session.state.buy_back(stack, &mut realm.item_ids)?,
                _ => session.state.sell(stack)?,
            }
        }
        Command::AcceptQuest { quest } => {
            let quest = find(&pack.quests, quest)?;
            session.talk(pack.quests[quest].giver.index() as u16, zone)?;
            session.state.accept(quest)?;
        }
        Command::FinishQuest { quest } => {
            let quest = find(&pack.quests, quest)?;
            session.talk(pack.quests[quest].receiver.index() as u16, zone)?;
            realm.saving.check_transfer()?;
            session.state.finish(quest, &mut realm.item_ids)?;
        }
        Command::Trade { with } => trades.request(realm, character, with)?,
        Command::Offer(goods) => trades.offer(realm, character, goods)?,
        Command::ConfirmTrade { revision } => trades.confirm(realm, character, *revision)?,
    }
    Ok(())
}
