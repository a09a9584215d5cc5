//! The ids by which a zone's entities are known outside it.

use std::collections::VecDeque;

use bevy_ecs::prelude::*;
use protocol::{EntityId, limits::ZONE_ENTITIES};

/// Free slots that are held back. A slot is then reused so seldom that its generation cannot come
/// round while a replica remembers it.
const RESERVE: usize = 256;

#[derive(Component, Clone, Copy)]
pub struct NetId(pub EntityId);

#[derive(Resource, Default)]
pub(crate) struct EntityIds {
    slots: usize,
    free: VecDeque<EntityId>,
    /// Entities that ended since the last tick was published.
    pub(crate) departed: Vec<EntityId>,
}

impl EntityIds {
    /// `None` when the zone is full.
    pub(crate) fn allocate(&mut self) -> Option<NetId> {
        if self.free.len() > RESERVE || self.slots == ZONE_ENTITIES {
            return self.free.pop_front().map(|id| NetId(id.successor()));
        }
        self.slots += 1;
        Some(NetId(EntityId::first_in(self.slots - 1)))
    }

    pub(crate) fn release(&mut self, NetId(id): NetId) {
        self.free.push_back(id);
        self.departed.push(id);
    }

    /// One more than the highest slot in use.
    pub(crate) fn slots(&self) -> usize {
        self.slots
    }
}
