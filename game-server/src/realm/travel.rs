//! Changing zones, by a portal or on being put out of a dungeon, and reaching quests' areas.
//!
//! Every change of zone takes one path: a save that names the new zone, its commit, and a new claim.
//! A crash at any step thus leaves the character in exactly one zone.

use content::QuestTask;
use protocol::{
    CharacterId, Point,
    calls::world::{DisconnectReason, ServerMessage, WorldError},
    play::Notice,
};
use store::{AvatarState, ClaimedCharacter};

use super::{
    handoff, leaderboard,
    logins::{self, Logins},
    session::Session,
    state::RealmState,
    tick::{JournalEntry, JournalHealth},
    trade::Trades,
    zones::InstanceOwner,
};
use crate::sim::players::{self, Controller, Player, Trigger};

/// Ticks between two refusals to someone who stands in a portal.
const REMINDER_TICKS: u32 = 32;

/// Ticks between two checks of who is in a dungeon: less than an invitation and a journey take.
const EVICTION_TICKS: u32 = 4;

pub(super) fn check_triggers(realm: &mut RealmState, logins: &mut Logins, trades: &mut Trades) {
    let mut visits = Vec::new();
    for (_, zone) in realm.zones.iter_mut() {
        let layout = zone.layout().clone();
        if !layout.portals.is_empty() || !layout.places.is_empty() {
            let found = zone.world.run_system_cached(players::in_triggers);
            let found = found.expect("it needs only the zone's context").into_iter();
            visits.extend(found.map(|(character, at)| (character, at, layout.clone())));
        }
    }
    for (character, trigger, layout) in visits {
        let Some(session) = realm.sessions.get_mut(character) else { continue };
        match trigger {
            _ if session.is_travelling => {}
            Trigger::QuestArea(_) if realm.saving == JournalHealth::Full => {}
            Trigger::QuestArea(here) => {
                let here = (layout.zone_index(), here);
                let is_here = |task: &QuestTask| matches!(*task, QuestTask::Reach { zone, place } if (zone, place) == here);
                session.state.advance(is_here);
                if !session.state.is_saved() {
                    realm.sessions.touch(character);
                }
            }
            Trigger::Portal(portal) => {
                let portal = &layout.portals[portal];
                let outcome = match session.loadout.level < portal.level {
                    true => Err(Notice::LevelTooLow(portal.level)),
                    false => depart(realm, logins, trades, character, portal.to, portal.arrive),
                };
                if outcome.is_err() && realm.tick.is_turn_of::<REMINDER_TICKS>(0) {
                    realm.refuse(character, outcome);
                }
            }
        }
    }
}

/// A dungeon is for its own party or player alone. One who cannot travel just now goes later.
pub(super) fn evict_outsiders(realm: &mut RealmState, logins: &mut Logins, trades: &mut Trades) {
    if !realm.tick.is_turn_of::<EVICTION_TICKS>(0) {
        return;
    }
    let mut outsiders = Vec::new();
    for (owner, zone) in realm.zones.occupied_dungeons() {
        let exit = zone.layout().portals.first().copied();
        let mut players = zone.world.query::<&Player>();
        let inside = players.iter(&zone.world).map(|player| player.0);
        let others = inside.filter(|character| {
            owner != InstanceOwner::Alone(*character)
                && Some(owner) != realm.parties.of(*character).map(InstanceOwner::Party)
        });
        outsiders.extend(others.map(|character| (character, exit)));
    }
    for (character, exit) in outsiders {
        let start = (realm.pack.rules.start_zone.index(), None);
        let (to, position) = exit.map_or(start, |portal| (portal.to, portal.arrive));
        let is_here = realm.sessions.get(character).is_some_and(|session| !session.is_travelling);
        if is_here && depart(realm, logins, trades, character, to, position).is_ok() {
            realm.refuse(character, Err(Notice::SentOut));
        }
    }
}

/// Sends a character to one of the pack's zones. It stays where it is until it is claimed.
pub(super) fn depart(
    realm: &mut RealmState,
    logins: &mut Logins,
    trades: &mut Trades,
    character: CharacterId,
    to: usize,
    position: Option<Point>,
) -> Result<(), Notice> {
    realm.saving.check_transfer()?;
    let is_foreign = realm.zones.is_foreign(to);
    if !is_foreign {
        realm.zones.provide(to, &realm.traveller(character), realm.tick).ok_or(Notice::ZoneFull)?;
    }
    trades.cancel_all(realm, character);
    let layout = realm.zones.layout(to);
    let position = position.and_then(|position| layout.footing(position));
    let session = realm.sessions.touch(character).ok_or(Notice::Unknown)?;
    let zone = &realm.zones[session.zone];
    let avatar = AvatarState {
        zone: layout.spec().name.clone(),
        position: position.unwrap_or_else(|| layout.spawn_point(&mut realm.rng)).position().into(),
        ..session.avatar_state(zone, realm.tick)
    };
    realm.output.save(Some(session.save_at(avatar)));
    if is_foreign {
        session.is_fenced = true;
        handoff::hand_off(realm, logins, trades, character);
    } else {
        session.is_travelling = true;
        realm.output.journal.push(JournalEntry::Claim(character));
    }
    Ok(())
}

/// Ends a journey. The session goes on, with its seat and the numbers of its inputs and commands.
pub(super) fn arrive(
    realm: &mut RealmState,
    logins: &mut Logins,
    trades: &mut Trades,
    character: CharacterId,
    claimed: Option<&ClaimedCharacter>,
) -> Result<(), WorldError> {
    let old = realm.sessions.get(character).filter(|session| session.is_travelling);
    let old = old.ok_or(WorldError::NoSuchCharacter)?;
    let id = old.id;
    let seat = old.seat;
    let controller = old.component::<Controller>(&realm.zones[old.zone]).clone();
    let admitted =
        claimed.ok_or(WorldError::NoSuchCharacter).and_then(|claimed| match claimed.banned {
            true => Err(WorldError::Banned),
            false => logins::spawn_character(realm, character, id, claimed, None),
        });
    let arrived = admitted.inspect_err(|_| {
        logins.end(realm, trades, character, DisconnectReason::Removed);
        logins.pending.remove(&character);
    })?;
    let Session { last_command, commands, contact, .. } =
        logins::despawn_character(realm, character).ok_or(WorldError::NoSuchCharacter)?;
    let mut session = Session { seat, last_command, commands, contact, ..arrived };
    let zone = &mut realm.zones[session.zone];
    zone.world.entity_mut(session.entity).insert(controller);
    let moved = ServerMessage::Moved(Box::new(session.attached(zone, realm.tick)));
    realm.output.messages.extend(seat.map(|seat| (seat, moved)));
    realm.sessions.insert(session);
    leaderboard::fetch_high_scores(realm, character);
    Ok(())
}
