//! Every session, found by its character, its seat or its name.

use std::collections::{BTreeMap, BTreeSet};

use bevy_ecs::prelude::*;
use protocol::{CharacterId, ZoneId, play::Name};
use rustc_hash::FxHashMap;

use super::session::Session;
use crate::sim::players::SeatKey;

#[derive(Default)]
pub(super) struct Sessions {
    by_character: BTreeMap<CharacterId, Box<Session>>,
    by_seat: FxHashMap<SeatKey, (CharacterId, ZoneId, Entity)>,
    by_name: FxHashMap<String, CharacterId>,
    /// Those that something besides the rules of their zone has changed in this tick.
    touched: BTreeSet<CharacterId>,
}

impl Sessions {
    pub(super) fn iter(&self) -> impl ExactSizeIterator<Item = &Session> {
        self.by_character.values().map(|session| &**session)
    }

    pub(super) fn get(&self, character: CharacterId) -> Option<&Session> {
        Some(self.by_character.get(&character)?)
    }

    pub(super) fn get_mut(&mut self, character: CharacterId) -> Option<&mut Session> {
        Some(self.by_character.get_mut(&character)?)
    }

    /// A session that is about to be changed, and so is settled at the tick's end.
    pub(super) fn touch(&mut self, character: CharacterId) -> Option<&mut Session> {
        self.touched.insert(character);
        self.get_mut(character)
    }

    pub(super) fn take_touched(&mut self) -> BTreeSet<CharacterId> {
        std::mem::take(&mut self.touched)
    }

    #[inline]
    pub(super) fn at(&self, seat: SeatKey) -> Option<(CharacterId, ZoneId, Entity)> {
        self.by_seat.get(&seat).copied()
    }

    pub(super) fn named(&self, name: &str) -> Option<&Session> {
        self.get(*self.by_name.get(&Name::key_of(name))?)
    }

    pub(super) fn insert(&mut self, session: Session) {
        let character = session.character;
        let location = (session.character, session.zone, session.entity);
        self.by_seat.extend(session.seat.map(|seat| (seat, location)));
        self.by_name.insert(Name::key_of(&session.name), character);
        self.by_character.insert(character, Box::new(session));
    }

    pub(super) fn remove(&mut self, character: CharacterId) -> Option<Session> {
        self.reseat(character, None);
        let session = self.by_character.remove(&character)?;
        self.by_name.remove(&Name::key_of(&session.name));
        Some(*session)
    }

    /// Gives a session to a seat, or to none, and returns the seat that had it.
    pub(super) fn reseat(
        &mut self,
        character: CharacterId,
        seat: Option<SeatKey>,
    ) -> Option<SeatKey> {
        let session = self.by_character.get_mut(&character)?;
        let old = std::mem::replace(&mut session.seat, seat);
        old.and_then(|old| self.by_seat.remove(&old));
        self.by_seat.extend(seat.map(|seat| (seat, (character, session.zone, session.entity))));
        old
    }
}
