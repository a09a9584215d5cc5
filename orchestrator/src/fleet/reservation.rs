//! Capacity that is held for players who have a ticket and have not connected yet.

use std::collections::{BTreeMap, BTreeSet};

use protocol::{CharacterId, EngineId, video::VideoMode};
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Reservation {
    pub character: CharacterId,
    pub node: EngineId,
    /// Distinguishes it from the character's earlier ones.
    pub(super) serial: u64,
    pub(super) mode: VideoMode,
    pub(super) is_lowered: bool,
    pub(super) crowd: f32,
    /// For the record of decisions.
    #[serde(skip)]
    pub(crate) reason: String,
}

#[derive(Default)]
pub(super) struct Reservations {
    /// The coordinator's, whose players have not been seen yet.
    pub(super) held: BTreeMap<CharacterId, Reservation>,
    pub(super) fulfilled: BTreeSet<u64>,
}

impl Reservations {
    pub(super) fn has(&self, character: CharacterId) -> bool {
        self.held.contains_key(&character)
    }

    /// A report shows `character` on `node`.
    pub(super) fn fulfil(&mut self, node: EngineId, character: CharacterId) {
        if self.held.get(&character).is_some_and(|held| held.node == node) {
            self.fulfilled.extend(self.held.remove(&character).map(|held| held.serial));
        }
    }
}
