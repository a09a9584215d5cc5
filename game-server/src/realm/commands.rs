//! Carrying out what players ask for.

use std::time::Duration;

use content::Catalog;
use protocol::{
    CharacterId, Quota,
    play::{Command, Notice},
};
use store::LedgerReason;

use super::{
    character::stack_of, logins::Logins, scripts::ScriptBridge, social, state::RealmState,
    trade::Trades, travel,
};
use crate::sim::{characters::Health, mode::AfterCommand, players::SeatKey};

/// Each command can cost a save, so they are rate limited.
const COMMANDS: Quota = Quota { burst: 40, interval: Duration::from_millis(50) };

fn find<T>(catalog: &Catalog<T>, id: &str) -> Result<u16, Notice> {
    catalog.position(id).map(|index| index as u16).ok_or(Notice::Unknown)
}

pub(super) fn handle_command(
    realm: &mut RealmState,
    logins: &mut Logins,
    trades: &mut Trades,
    scripts: &ScriptBridge,
    seat: SeatKey,
    id: u32,
    command: &Command,
) {
    let session =
        realm.sessions.at(seat).and_then(|(character, ..)| realm.sessions.touch(character));
    let Some(session) = session.filter(|session| id > session.last_command) else { return };
    session.last_command = id;
    let character = session.character;
    let allowed = session.commands.acquire(COMMANDS, realm.game_time).map_err(|_| Notice::TooFast);
    let outcome = allowed.and_then(|()| run(realm, logins, trades, scripts, character, command));
    realm.refuse(character, outcome);
}

fn run(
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
    let health = *session.part::<Health>(zone);
    match command {
        Command::Social(request) => social::forward_request(realm, character, request),
        Command::Script { name, text } => scripts.emit_command(realm, character, name, text)?,
        Command::CancelTrade => trades.cancel(realm, character),
        _ if session.is_travelling => return Err(Notice::Travelling),
        Command::Mode(command) => {
            if zone.mode.handle_command(&mut zone.world, session.entity, command)?
                == AfterCommand::Exit
            {
                let exit = *zone.layout().portals.first().ok_or(Notice::Unknown)?;
                travel::depart(realm, logins, trades, character, exit.to, exit.arrive)?;
            }
        }
        Command::Equip { item } => session.state.equip(find(&pack.items, item)?, pack)?,
        Command::Unequip { slot } => session.state.unequip(*slot, pack)?,
        Command::AbandonQuest { quest } => session.state.abandon(find(&pack.quests, quest)?)?,
        Command::Discard(lot) => {
            realm.saving.check_transfer()?;
            session.state.use_up(stack_of(lot, pack)?, LedgerReason::Discard, pack)?;
        }
        _ if !health.is_alive() => return Err(Notice::Dead),
        Command::Recall if health.in_combat() => return Err(Notice::InCombat),
        Command::Recall => {
            let safety = zone.arrival();
            session.put_at(zone, safety);
        }
        Command::Use { item } => session.drink(find(&pack.items, item)?, zone, realm.tick)?,
        Command::Talk { villager } => {
            let villager = find(&pack.npcs, villager)?;
            session.talk(villager, zone)?;
            if scripts.hooks.npcs.contains(&villager) {
                scripts.emit(realm, character, |player| protocol::script::ScriptEvent::Talk {
                    villager,
                    player,
                });
            }
        }
        Command::Buy { villager, lot }
        | Command::Sell { villager, lot }
        | Command::BuyBack { villager, lot } => {
            let vendor = find(&pack.npcs, villager)?;
            let stack = stack_of(lot, pack)?;
            session.talk(vendor, zone)?;
            realm.saving.check_transfer()?;
            let vendor = &pack.npcs[vendor];
            match command {
                Command::Buy { .. } => {
                    session.state.buy(vendor, stack, pack, &mut realm.item_ids)?
                }
                Command::BuyBack { .. } => {
                    session.state.buy_back(vendor, stack, pack, &mut realm.item_ids)?
                }
                _ => session.state.sell(vendor, stack, pack)?,
            }
        }
        Command::AcceptQuest { quest } => {
            let quest = find(&pack.quests, quest)?;
            session.talk(pack.quests[quest].giver.index() as u16, zone)?;
            session.state.accept(quest, pack)?;
        }
        Command::FinishQuest { quest } => {
            let quest = find(&pack.quests, quest)?;
            session.talk(pack.quests[quest].receiver.index() as u16, zone)?;
            realm.saving.check_transfer()?;
            session.state.finish(quest, pack, &mut realm.item_ids)?;
        }
        Command::Trade { with } => trades.request(realm, character, with)?,
        Command::Offer(goods) => trades.offer(realm, character, goods)?,
        Command::ConfirmTrade { revision } => trades.confirm(realm, character, *revision)?,
    }
    Ok(())
}
