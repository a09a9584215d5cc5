//! Entering, being controlled, being saved, and leaving.

use std::collections::{BTreeMap, BTreeSet};

use bevy_ecs::prelude::*;
use content::Pack;
use protocol::{
    CharacterId, SessionId, Tick, ZoneId,
    calls::world::{Notice, Refusal, Unseated},
    limits::SESSION_GRACE,
    ticks_in,
};
use rustc_hash::FxHashMap;
use store::Claimed;

use super::{Event, PlayerInput, SeatKey, TickOutput, Zones, session::Session, tick::JournalEntry};
use crate::{
    combat::Kills,
    players::{self, Controller, Newcomer, Player},
    zone::Zone,
};

/// An attachment that waits for its character to be claimed.
struct Entering {
    /// `None` once its connection has given up.
    seat: Option<SeatKey>,
    session: SessionId,
    zone: Option<ZoneId>,
}

#[derive(Default)]
pub(super) struct Sessions {
    by_character: BTreeMap<CharacterId, Session>,
    by_seat: FxHashMap<SeatKey, (CharacterId, ZoneId, Entity)>,
    entering: BTreeMap<CharacterId, Entering>,
    /// Sessions without a connection, each with the ticks for which it still waits for one.
    unattended: BTreeMap<CharacterId, u16>,
    /// Sessions whose HUD has changed for a reason that their character does not show.
    stale_huds: BTreeSet<CharacterId>,
    populations: BTreeMap<ZoneId, usize>,
    journal_full: bool,
}

fn zone_of<'a>(zones: &'a mut Zones, session: &Session) -> &'a mut Zone {
    &mut zones.get_mut(&session.zone).expect("a zone stays open while it has sessions").zone
}

impl Sessions {
    pub(super) fn iter(&self) -> impl ExactSizeIterator<Item = &Session> {
        self.by_character.values()
    }

    pub(super) fn get(&self, character: CharacterId) -> Option<&Session> {
        self.by_character.get(&character)
    }

    pub(super) fn any_in(&self, zone: ZoneId) -> bool {
        self.populations.get(&zone) > Some(&0)
    }

    pub(super) fn handle(
        &mut self,
        event: &Event,
        (pack, tick): (&Pack, Tick),
        zones: &mut Zones,
        output: &mut TickOutput,
    ) {
        match *event {
            Event::OpenZone { .. } => {}
            Event::Attach { seat, character, .. } if self.by_character.contains_key(&character) => {
                self.seat(character, Some(seat), zones, output);
                self.welcome(character, tick, zones, output);
            }
            Event::Attach { seat, .. } if self.journal_full => {
                output.attached.push((
                    seat,
                    Err(Refusal::Unavailable("its database is not keeping up".into())),
                ));
            }
            Event::Attach { seat, character, session, zone } => {
                match self.entering.insert(character, Entering { seat: Some(seat), session, zone })
                {
                    Some(earlier) => {
                        let refusal =
                            Refusal::Unavailable("another connection took the character".into());
                        output.attached.extend(earlier.seat.map(|seat| (seat, Err(refusal))));
                    }
                    None => output.journal.push(JournalEntry::Claim(character)),
                }
            }
            Event::Claimed { character, ref claimed } => {
                let Some(Entering { seat: Some(seat), session, zone }) =
                    self.entering.remove(&character)
                else {
                    return;
                };
                let claimed = claimed.as_ref().ok_or(Refusal::NoSuchCharacter);
                match claimed
                    .and_then(|claimed| admit((character, session), claimed, zone, pack, zones))
                {
                    Ok(session) => {
                        *self.populations.entry(session.zone).or_default() += 1;
                        self.by_character.insert(character, session);
                        self.seat(character, Some(seat), zones, output);
                        self.welcome(character, tick, zones, output);
                    }
                    Err(refusal) => output.attached.push((seat, Err(refusal))),
                }
            }
            Event::Detach { seat, log_out } => {
                self.detach(|other| other == seat, Some(seat), log_out, zones, output)
            }
            Event::LinkClosed(link) => {
                self.detach(|(other, _)| other == link, None, false, zones, output)
            }
            Event::Command { seat, id, command } => {
                if let Some(session) = self
                    .by_seat
                    .get(&seat)
                    .and_then(|(character, ..)| self.by_character.get_mut(character))
                {
                    session.obey(id, command, zone_of(zones, session));
                    self.stale_huds.insert(session.character);
                }
            }
            Event::Committed { character, kills } => {
                if let Some(session) = self
                    .by_character
                    .get_mut(&character)
                    .filter(|session| session.stored_kills < kills)
                {
                    session.stored_kills = kills;
                    self.stale_huds.insert(character);
                }
            }
            Event::Fenced { character, epoch } => {
                if self.by_character.get(&character).is_some_and(|session| session.epoch == epoch) {
                    self.end(character, zones, output);
                }
            }
            Event::JournalFull(full) => self.journal_full = full,
            Event::RemoveTesters => self.end_all(|session| session.tester, zones, output),
            Event::Close => self.end_all(|_| true, zones, output),
        }
    }

    pub(super) fn take_inputs(&self, inputs: &[PlayerInput], zones: &mut Zones) {
        let seated = inputs.iter().filter_map(|input| {
            self.by_seat.get(&input.seat).map(|(_, zone, entity)| (*zone, *entity, *input))
        });
        // Looking every seat up first lets the processor wait for many of them at once.
        for run in seated.collect::<Vec<_>>().chunk_by(|a, b| a.0 == b.0) {
            let Some(instance) = zones.get_mut(&run[0].0) else { continue };
            instance
                .zone
                .world
                .run_system_cached_with(players::offer_inputs, run)
                .expect("it needs no resource");
        }
    }

    /// After the rules have run: grants kills, saves, updates HUDs, and ends abandoned sessions.
    pub(super) fn settle(&mut self, tick: Tick, zones: &mut Zones, output: &mut TickOutput) {
        for zone in zones.values_mut().map(|instance| &mut instance.zone) {
            for killer in std::mem::take(&mut zone.world.resource_mut::<Kills>().0) {
                let Some(session) = zone
                    .world
                    .get::<Player>(killer)
                    .and_then(|player| self.by_character.get_mut(&player.0))
                else {
                    continue;
                };
                if self.journal_full {
                    session.notice = Some(Notice::NotSaving);
                    self.stale_huds.insert(session.character);
                } else {
                    (session.kills, output.kills) = (session.kills + 1, output.kills + 1);
                    output.journal.extend(session.save(zone));
                }
            }
            for due in zone
                .world
                .run_system_cached(players::review)
                .expect("reviewing needs only the zone's setting")
            {
                let Some(session) = self.by_character.get_mut(&due.character) else { continue };
                if due.out_of_range {
                    session.notice = Some(Notice::OutOfRange);
                }
                if due.hud {
                    output.huds.extend(session.seat.map(|seat| (seat, session.hud(zone, tick))));
                }
                if due.save && !self.journal_full {
                    output.journal.extend(session.save(zone));
                }
            }
        }
        for character in std::mem::take(&mut self.stale_huds) {
            if let Some(session) = self.by_character.get_mut(&character) {
                output.huds.extend(
                    session.seat.map(|seat| (seat, session.hud(zone_of(zones, session), tick))),
                );
            }
        }
        self.unattended.values_mut().for_each(|ticks| *ticks -= 1);
        let abandoned: Vec<_> = self
            .unattended
            .iter()
            .filter(|(_, ticks)| **ticks == 0)
            .map(|(character, _)| *character)
            .collect();
        abandoned.into_iter().for_each(|character| self.end(character, zones, output));
    }

    /// Gives a session to a seat, or to none. The seat that had it is told, and loses its inputs.
    fn seat(
        &mut self,
        character: CharacterId,
        seat: Option<SeatKey>,
        zones: &mut Zones,
        output: &mut TickOutput,
    ) {
        let Some(session) = self.by_character.get_mut(&character) else { return };
        if let Some(old) = std::mem::replace(&mut session.seat, seat) {
            self.by_seat.remove(&old);
            output.unseated.extend(seat.map(|_| (old, Unseated::Replaced)));
        }
        zone_of(zones, session).world.entity_mut(session.entity).insert(Controller::new(seat));
        match seat {
            Some(seat) => {
                self.by_seat.insert(seat, (character, session.zone, session.entity));
                self.unattended.remove(&character);
            }
            None => _ = self.unattended.insert(character, ticks_in(SESSION_GRACE)),
        }
    }

    fn welcome(
        &mut self,
        character: CharacterId,
        tick: Tick,
        zones: &mut Zones,
        output: &mut TickOutput,
    ) {
        if let Some(session) = self.by_character.get_mut(&character) {
            output.attached.extend(
                session
                    .seat
                    .map(|seat| (seat, Ok(session.attached(zone_of(zones, session), tick)))),
            );
        }
    }

    /// Frees the seats that `leaves`. When that is known to be `only` one, it spares the search.
    fn detach(
        &mut self,
        leaves: impl Fn(SeatKey) -> bool,
        only: Option<SeatKey>,
        log_out: bool,
        zones: &mut Zones,
        output: &mut TickOutput,
    ) {
        self.entering
            .values_mut()
            .for_each(|entering| _ = entering.seat.take_if(|seat| leaves(*seat)));
        let characters: Vec<_> = match only {
            Some(seat) => {
                self.by_seat.get(&seat).map(|(character, ..)| *character).into_iter().collect()
            }
            None => self
                .iter()
                .filter(|session| session.seat.is_some_and(&leaves))
                .map(|session| session.character)
                .collect(),
        };
        for character in characters {
            self.seat(character, None, zones, output);
            if log_out {
                self.end(character, zones, output);
            }
        }
    }

    fn end_all(
        &mut self,
        ends: impl Fn(&Session) -> bool,
        zones: &mut Zones,
        output: &mut TickOutput,
    ) {
        let characters: Vec<_> =
            self.iter().filter(|session| ends(session)).map(|session| session.character).collect();
        characters.into_iter().for_each(|character| self.end(character, zones, output));
    }

    /// A last save is made even when the journal is full: there is at most one for each session.
    fn end(&mut self, character: CharacterId, zones: &mut Zones, output: &mut TickOutput) {
        let Some(mut session) = self.by_character.remove(&character) else { return };
        let zone = zone_of(zones, &session);
        output.journal.extend(session.save(zone));
        players::despawn(&mut zone.world, session.entity);
        self.populations.entry(session.zone).and_modify(|population| *population -= 1);
        self.unattended.remove(&character);
        if let Some(seat) = session.seat {
            self.by_seat.remove(&seat);
            output.unseated.push((seat, Unseated::Removed));
        }
    }
}

/// Puts a claimed character where it was saved, or somewhere safe if that will not do.
fn admit(
    (character, id): (CharacterId, SessionId),
    claimed: &Claimed,
    wanted: Option<ZoneId>,
    pack: &Pack,
    zones: &mut Zones,
) -> Result<Session, Refusal> {
    let class = pack
        .classes
        .position(&claimed.class)
        .ok_or_else(|| Refusal::NoSuchClass(claimed.class.clone()))? as u8;
    let saved = claimed.whereabouts.as_ref().filter(|saved| saved.health > 0);
    let zone_id = super::zone_for(zones, pack, wanted, saved.map(|saved| &*saved.zone))
        .ok_or_else(|| Refusal::NoSuchZone(pack.rules.start_zone.id().into()))?;
    let zone = &mut zones
        .get_mut(&zone_id)
        .ok_or_else(|| Refusal::NoSuchZone(zone_id.0.to_string()))?
        .zone;
    let layout = zone.layout();
    let place = saved
        .filter(|saved| saved.zone == layout.spec().name && layout.terrain.is_free(saved.position));
    let position = place.map_or_else(|| zone.arrival(), |saved| saved.position);
    let newcomer = Newcomer {
        character,
        name: &claimed.name,
        class,
        position,
        health: saved.map(|saved| saved.health),
    };
    Ok(Session {
        id,
        character,
        name: claimed.name.clone(),
        class,
        tester: claimed.tester,
        zone: zone_id,
        entity: players::spawn(&mut zone.world, &newcomer).ok_or(Refusal::Full)?,
        seat: None,
        epoch: claimed.epoch,
        saves: 0,
        kills: claimed.kills,
        stored_kills: claimed.kills,
        last_command: 0,
        notice: None,
        last_save: None,
    })
}
