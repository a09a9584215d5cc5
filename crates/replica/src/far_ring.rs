//! The far ring of interest: those who are seen from afar, and are heard of only now and then.

use glam::Vec3;
use protocol::{
    Cell, EntityId, Tick,
    frame::{Effect, RegionChanges, Ring},
    limits::FAR_TICKS,
};
use rustc_hash::FxHashMap;

use crate::{Entity, TickTime};

/// Ticks of silence after which one is forgotten. It outlasts one lost chunk.
const TIMEOUT_TICKS: i32 = 2 * FAR_TICKS as i32 + 4;

#[derive(Clone, Debug, Default)]
pub(crate) struct FarRing {
    /// None of them is present in the near ring.
    pub(crate) entities: FxHashMap<EntityId, Entity>,
    /// Whether any view wants it.
    pub(crate) is_watched: bool,
}

impl FarRing {
    /// Takes a chunk's entities, apart from those that are `near`.
    pub(crate) fn apply(
        &mut self,
        cell: Cell,
        chunk: &RegionChanges,
        tick: Tick,
        near: impl Fn(EntityId) -> bool,
    ) {
        for arrival in chunk.arrived.iter().filter(|arrival| !near(arrival.motion.id)) {
            let entity = self.entities.entry(arrival.motion.id);
            let entity = entity.or_insert_with(|| Entity::new(arrival, cell, tick));
            entity.apply_status(arrival.status, tick);
            entity.apply_appearance(&arrival.appearance, tick);
            entity.apply_motion(&arrival.motion, cell, tick);
        }
        for effect @ Effect { subject, .. } in &chunk.effects {
            // They happened at any time since the last chunk, and must not all be shown at once.
            let spread = tick.plus((subject.slot() % FAR_TICKS as usize) as i32);
            self.entities.entry(*subject).and_modify(|entity| entity.apply_effect(effect, spread));
        }
    }

    /// Keeps one that the near ring has lost, until the far ring hears of it.
    pub(crate) fn adopt(&mut self, entity: &Entity, tick: Tick) {
        if self.is_watched && entity.appearance.kind.is_character() {
            self.entities.insert(entity.id, entity.last_seen(tick));
        }
    }

    pub(crate) fn forget_silent(&mut self, tick: Tick) {
        if tick.is_turn_of::<4>(0) {
            self.entities.retain(|_, entity| tick.since(entity.moved_at()) <= TIMEOUT_TICKS);
        }
    }
}

/// An entity of either ring.
#[derive(Clone, Copy, Debug)]
pub struct SeenEntity<'a> {
    pub entity: &'a Entity,
    pub ring: Ring,
}

impl SeenEntity<'_> {
    /// As [`Entity::pose_at`].
    #[inline]
    pub fn pose_at(self, time: TickTime) -> (Vec3, f32) {
        match self.ring {
            Ring::Near => self.entity.pose_at(time),
            Ring::Far => self.entity.reckoned_pose_at(time),
        }
    }

    /// As [`Entity::stride_at`].
    pub fn stride_at(self, time: TickTime) -> f32 {
        /// In a tick. Anything slower is shown as a shorter stride.
        const RUN_METRES: f32 = 0.08;
        match self.ring {
            Ring::Near => self.entity.stride_at(time),
            Ring::Far => (self.entity.step_before(0).length() / RUN_METRES).min(1.0),
        }
    }
}
