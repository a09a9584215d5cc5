//! Players who wait for a place, first come first served.

use std::{
    collections::VecDeque,
    time::{Duration, Instant},
};

use protocol::{
    CharacterId, calls::world::Surroundings, channel::ViewSettings, limits::QUEUED_PLAYERS,
};

/// Silence after which a player has left the queue. A page asks, or its WebSocket does, every second.
const ABSENCE: Duration = Duration::from_secs(8);

/// A player who wants a place.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Applicant {
    pub(crate) character: CharacterId,
    pub(crate) settings: ViewSettings,
    pub(crate) surroundings: Option<Surroundings>,
}

#[derive(Default)]
pub(super) struct Queue(VecDeque<(Applicant, Instant)>);

impl Queue {
    /// Says whether the queue had room.
    pub(super) fn join(&mut self, applicant: Applicant, now: Instant) -> bool {
        let has_room = self.0.len() < QUEUED_PLAYERS;
        self.0.extend(has_room.then_some((applicant, now)));
        has_room
    }

    /// A player's place, from 1. Asking keeps it.
    pub(super) fn position(&mut self, character: CharacterId, now: Instant) -> Option<usize> {
        let index = self.0.iter().position(|(applicant, _)| applicant.character == character)?;
        self.0[index].1 = now;
        Some(index + 1)
    }

    pub(super) fn first(&self) -> Option<Applicant> {
        self.0.front().map(|(applicant, _)| *applicant)
    }

    pub(super) fn advance(&mut self) {
        self.0.pop_front();
    }

    pub(super) fn leave(&mut self, character: CharacterId) {
        self.0.retain(|(applicant, _)| applicant.character != character);
    }

    pub(super) fn forget_absent(&mut self, now: Instant) {
        self.0.retain(|(_, heard)| now.saturating_duration_since(*heard) < ABSENCE);
    }

    pub(super) fn len(&self) -> usize {
        self.0.len()
    }
}
