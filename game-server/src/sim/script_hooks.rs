//! What scripts want to be shown of a zone, and the hits that are noted for them.

use std::sync::Arc;

use bevy_ecs::prelude::*;
use protocol::{EntityId, script::Hooks};

/// Hits, and fights, that one zone shows in one tick. Further ones go unseen.
pub(super) const EVENTS_PER_TICK: usize = 128;

#[derive(Resource, Default)]
pub(crate) struct ScriptHooks {
    pub(crate) hooks: Arc<Hooks>,
    /// The skill, its source and its victim.
    pub(super) hits: Vec<(u8, EntityId, Entity)>,
}

impl ScriptHooks {
    #[inline]
    pub(crate) fn note_hit(&mut self, skill: u8, source: EntityId, victim: Entity) {
        if self.hooks.skills.contains(&skill) && self.hits.len() < EVENTS_PER_TICK {
            self.hits.push((skill, source, victim));
        }
    }
}
