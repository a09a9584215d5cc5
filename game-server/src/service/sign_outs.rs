//! Characters whose sign-in has just ended.
//!
//! A ticket for a move or a hand-off names no sign-in, and one that was under way would bring the
//! stream back. So for as long as such a ticket can last, these characters must join anew.

use std::time::{Duration, Instant};

use protocol::{CharacterId, limits::SIGNATURE_LIFETIME};
use rustc_hash::FxHashMap;

/// How long a session that is handed off waits for its last save and for a world. After that its player
/// joins anew.
pub(super) const HANDOFF_TIMEOUT: Duration = Duration::from_secs(8);

#[derive(Default)]
pub(super) struct SignOuts {
    barred_until: FxHashMap<CharacterId, Instant>,
}

impl SignOuts {
    pub(super) fn note(&mut self, character: CharacterId, now: Instant) {
        self.barred_until.retain(|_, until| *until > now);
        self.barred_until.insert(character, now + HANDOFF_TIMEOUT + SIGNATURE_LIFETIME);
    }

    pub(super) fn is_barred(&self, character: CharacterId, now: Instant) -> bool {
        self.barred_until.get(&character).is_some_and(|until| *until > now)
    }
}
