//! Portals, and the places that quests lead to.
//!
//! Every change of zone takes one path: a save that names the new zone, its commit, and a new claim.
//! A crash at any step thus leaves the character in exactly one zone.

use content::Task;
use glam::Vec2;
use protocol::{
    CharacterId, ZoneId,
    calls::world::{Refusal, Unseated},
    play::{Notice, Word},
};
use store::{Claimed, Whereabouts};

use super::{JournalEntry, Realm, Saving, session::Session, zones::Traveller};
use crate::players::{self, Controller, Landmark};

/// Ticks between two refusals to someone who stands in a portal.
const REMINDER_TICKS: u32 = 32;

impl Realm {
    pub(super) fn visit_landmarks(&mut self) {
        let mut visits = Vec::new();
        for (_, zone) in self.zones.iter_mut() {
            let layout = zone.layout().clone();
            if !layout.portals.is_empty() || !layout.places.is_empty() {
                let found = zone.world.run_system_cached(players::at_landmarks);
                let found = found.expect("it needs only the zone's setting").into_iter();
                visits.extend(found.map(|(character, at)| (character, at, layout.clone())));
            }
        }
        for (character, landmark, layout) in visits {
            let Some(session) = self.sessions.get_mut(character) else { continue };
            match landmark {
                _ if session.is_travelling => {}
                Landmark::Place(_) if self.saving == Saving::Full => {}
                Landmark::Place(here) => {
                    let here = (layout.zone_index(), here);
                    let is_here = |task: &Task| matches!(*task, Task::Reach { zone, place } if (zone, place) == here);
                    session.estate.advance(&self.pack, is_here);
                    if !session.estate.is_saved() {
                        self.sessions.touch(character);
                    }
                }
                Landmark::Portal(portal) => {
                    let portal = &layout.portals[portal];
                    let outcome = match session.outfit.level < portal.level {
                        true => Err(Notice::LevelTooLow(portal.level)),
                        false => self.depart(character, portal.to, portal.arrive),
                    };
                    if outcome.is_err() && self.tick.is_turn_of::<REMINDER_TICKS>(0) {
                        self.refuse(character, outcome);
                    }
                }
            }
        }
    }

    /// Sends a character to one of the pack's zones. It stays where it is until it is claimed.
    pub(super) fn depart(
        &mut self,
        character: CharacterId,
        to: usize,
        position: Option<Vec2>,
    ) -> Result<(), Notice> {
        self.saving.check_transfer()?;
        let is_foreign = self.zones.is_foreign(to);
        if !is_foreign {
            self.zones
                .provide(to, &self.traveller(character), self.tick)
                .ok_or(Notice::ZoneFull)?;
        }
        self.end_dealings(character);
        let layout = self.zones.layout(to);
        let position = position.filter(|position| layout.terrain.is_free(*position));
        let session = self.sessions.touch(character).ok_or(Notice::Unknown)?;
        let zone = &self.zones[session.zone];
        let whereabouts = Whereabouts {
            zone: layout.spec().name.clone(),
            position: position.unwrap_or_else(|| layout.arrival(&mut self.dice)),
            ..session.whereabouts(zone, self.tick)
        };
        self.output.save(Some(session.save_at(whereabouts, zone)));
        if is_foreign {
            session.is_fenced = true;
            self.send_across(character);
        } else {
            session.is_travelling = true;
            self.output.journal.push(JournalEntry::Claim(character));
        }
        Ok(())
    }

    /// Ends a journey. The session goes on, with its seat and the numbers of its inputs and commands.
    pub(super) fn arrive(
        &mut self,
        character: CharacterId,
        claimed: Option<&Claimed>,
    ) -> Result<(), Refusal> {
        let old = self.sessions.get(character).filter(|session| session.is_travelling);
        let old = old.ok_or(Refusal::NoSuchCharacter)?;
        let id = old.id;
        let seat = old.seat;
        let controller = old.part::<Controller>(&self.zones[old.zone]).clone();
        let admitted =
            claimed.ok_or(Refusal::NoSuchCharacter).and_then(|claimed| match claimed.banned {
                true => Err(Refusal::Banned),
                false => self.admit((character, id), claimed, None),
            });
        let arrived = admitted.inspect_err(|_| {
            self.end(character, Unseated::Removed);
            self.sessions.entering.remove(&character);
        })?;
        let Session { last_command, allowance, contact, .. } =
            self.withdraw(character).ok_or(Refusal::NoSuchCharacter)?;
        let mut session = Session { seat, last_command, allowance, contact, ..arrived };
        let zone = &mut self.zones[session.zone];
        zone.world.entity_mut(session.entity).insert(controller);
        let moved = Word::Moved(Box::new(session.attached(zone, self.tick)));
        self.output.words.extend(seat.map(|seat| (seat, moved)));
        self.sessions.insert(session);
        self.fetch_high_scores(character);
        Ok(())
    }

    /// The instance for a character that was `saved` in a zone of that name, and whether its
    /// saved position still means something there: in a dungeon that is new, it does not.
    pub(super) fn home_of(
        &mut self,
        character: CharacterId,
        saved: Option<&str>,
    ) -> Option<(ZoneId, bool)> {
        let start = self.pack.rules.start_zone.index();
        let traveller = self.traveller(character);
        let zone = self.saved_zone(saved);
        let is_new_dungeon = self.pack.zones.items()[zone].instanced
            && self.zones.choose(zone, &traveller).is_none();
        let id = self.zones.provide(zone, &traveller, self.tick);
        Some((id.or_else(|| self.zones.provide(start, &traveller, self.tick))?, !is_new_dungeon))
    }

    /// The zone of that name, or the starting zone if the pack has lost it or nobody may be in it.
    pub(super) fn saved_zone(&self, name: Option<&str>) -> usize {
        name.and_then(|name| self.zones.public(name)).unwrap_or(self.pack.rules.start_zone.index())
    }

    pub(super) fn traveller(&self, character: CharacterId) -> Traveller {
        let others = self.parties.with(character).iter().filter(|member| **member != character);
        let at = |member| self.sessions.get(member).map(|session| session.zone);
        let companions = others.map(|member| (*member, at(*member))).collect();
        Traveller { character, party: self.parties.of(character), companions }
    }
}
