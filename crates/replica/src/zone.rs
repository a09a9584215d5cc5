//! The entities of one zone, rebuilt from chunks that may be lost or out of order.
//!
//! Every record is applied unless a newer one has been. A region is *in sync* while every chunk
//! since its last complete snapshot has come in order. One that is not keeps working, and asks for
//! a snapshot until it is in sync again.

use std::{
    collections::hash_map::Entry,
    sync::{
        OnceLock,
        atomic::{AtomicU64, Ordering},
    },
};

use glam::{Vec3, Vec3Swizzles};
use protocol::{
    Cell, CellRect, EntityId, Tick,
    frame::{ChunkHeader, ChunkKind, EntityKind, EntitySpawn, Motion, RegionChanges, Ring},
};
use rustc_hash::FxHashMap;

use crate::{
    Body, Entity, SeenEntity,
    body::{BodyTable, apply_change},
    far_ring::FarRing,
};

/// Ticks before a snapshot is asked for again: a round trip, with room to spare.
const ASK_AGAIN_TICKS: i32 = 6;

/// Ticks of silence after which the world must have dropped the subscription. A quiet region
/// sends a heartbeat every eight.
const TIMEOUT_TICKS: i32 = 32;

/// Ticks for which an entity that has left is remembered, to ignore its late records.
const LINGER_TICKS: i32 = 32;

#[derive(Clone, Debug, Default)]
struct RegionSync {
    members: Vec<EntityId>,
    in_sync: bool,
    /// The highest chunk number received.
    sequence: Option<u16>,
    received: Option<Tick>,
    asked: Option<Tick>,
    /// The newest snapshot's tick, and how many of its parts have come.
    snapshot: Option<(Tick, u16)>,
}

impl RegionSync {
    /// Notes a chunk's number, and returns how far past the highest so far it is.
    fn advance(&mut self, sequence: u16) -> Option<i16> {
        let ahead = self.sequence.map(|highest| sequence.wrapping_sub(highest).cast_signed());
        if ahead.is_none_or(i16::is_positive) {
            self.sequence = Some(sequence);
        }
        ahead
    }
}

#[derive(Clone, Debug, Default)]
pub struct ZoneReplica {
    id: u64,
    zone_metres: f32,
    entities: FxHashMap<EntityId, Entity>,
    bodies: BodyTable,
    regions: FxHashMap<Cell, RegionSync>,
    pub(crate) far: FarRing,
    areas: OnceLock<Vec<Entity>>,
}

impl ZoneReplica {
    pub(crate) fn new(zone_metres: f32) -> Self {
        static COUNT: AtomicU64 = AtomicU64::new(0);
        Self { id: COUNT.fetch_add(1, Ordering::Relaxed), zone_metres, ..Self::default() }
    }

    /// Its snapshots have the same, and no other replica in this process does.
    pub fn id(&self) -> u64 {
        self.id
    }

    /// Every entity of both rings, each once.
    pub fn all_seen(&self) -> impl Iterator<Item = SeenEntity<'_>> {
        let is_far =
            |entity: &Entity| entity.gone.is_some() && self.far.entities.contains_key(&entity.id);
        let near = self.entities().filter(move |entity| !is_far(entity));
        let far = self.far.entities.values().map(|entity| SeenEntity { entity, ring: Ring::Far });
        near.map(|entity| SeenEntity { entity, ring: Ring::Near }).chain(far)
    }

    /// The areas of both rings. They are found once, for all views, so only ask a snapshot.
    pub fn areas(&self) -> impl Iterator<Item = &Entity> {
        let is_area = |entity: &&Entity| matches!(entity.appearance.kind, EntityKind::Area { .. });
        self.areas
            .get_or_init(|| {
                self.all_seen().map(|seen| seen.entity).filter(is_area).cloned().collect()
            })
            .iter()
    }

    pub(crate) fn apply_far(&mut self, cell: Cell, chunk: &RegionChanges, tick: Tick) {
        let is_near = |id| self.entities.get(&id).is_some_and(|entity| entity.gone.is_none());
        self.far.apply(cell, chunk, tick, is_near);
    }

    #[inline]
    pub fn get(&self, id: EntityId) -> Option<&Entity> {
        self.entities.get(&id)
    }

    /// Every entity known, those that linger after leaving included.
    pub fn entities(&self) -> impl Iterator<Item = &Entity> {
        self.entities.values()
    }

    /// Those of [`ZoneReplica::entities`] within `radius` of `centre`.
    pub fn near(&self, centre: Vec3, radius: f32) -> impl Iterator<Item = &Entity> {
        let cells = CellRect::around(centre.xz(), radius, self.zone_metres).cells();
        let regions = cells.filter_map(|cell| self.regions.get(&cell));
        let members = regions.flat_map(|region| &region.members).map(|id| &self.entities[id]);
        members.filter(move |entity| entity.position().distance_squared(centre) <= radius * radius)
    }

    /// Every rigid body known, those that have gone included.
    pub fn bodies(&self) -> impl Iterator<Item = &Body> {
        self.bodies.values()
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.regions.is_empty()
    }

    pub(crate) fn set_wanted(&mut self, cell: Cell, wanted: bool) {
        if wanted {
            self.regions.entry(cell).or_default();
        } else if let Some(region) = self.regions.remove(&cell) {
            let members = region.members.iter().filter_map(|id| self.entities.remove(id));
            for entity in members.filter(|entity| entity.gone.is_none()) {
                self.far.adopt(&entity, region.received.unwrap_or(entity.appeared));
            }
            self.bodies.retain(|_, body| body.cell != cell);
        }
    }

    /// Applies a chunk, and says whether its region is wanted.
    pub(crate) fn apply(&mut self, header: ChunkHeader, delta: &RegionChanges, tick: Tick) -> bool {
        let cell = header.cell;
        let Some(region) = self.regions.get_mut(&cell) else { return false };
        region.received = Some(tick);
        let since_snapshot = region.snapshot.map_or(1, |(taken, _)| tick.since(taken));
        let mut completes_snapshot = false;
        match header.kind {
            _ if since_snapshot < 0 => return true,
            ChunkKind::Heartbeat => region.in_sync &= region.advance(header.sequence) <= Some(0),
            ChunkKind::Changes => {
                region.in_sync &= region.advance(header.sequence) == Some(1) || since_snapshot == 0
            }
            ChunkKind::Snapshot { parts, .. } => {
                let same_snapshot = region.snapshot.filter(|_| since_snapshot == 0);
                let arrived = same_snapshot.map_or(1, |(_, arrived)| arrived + 1);
                region.snapshot = Some((tick, arrived));
                completes_snapshot = arrived == parts;
                let ahead = region.advance(header.sequence);
                region.in_sync = completes_snapshot && ahead.is_none_or(|ahead| ahead >= 0);
            }
        }

        delta.arrived.iter().for_each(|arrival| self.apply_arrival(arrival, cell, tick));
        delta.moved.iter().for_each(|motion| self.relocate(motion, cell, tick));
        for change in &delta.statuses {
            let known = self.entities.entry(change.id);
            known.and_modify(|entity| entity.apply_status(change.status, tick));
        }
        for effect in &delta.effects {
            let known = self.entities.entry(effect.subject);
            known.and_modify(|entity| entity.apply_effect(effect, tick));
        }
        delta.bodies.iter().for_each(|body| apply_change(&mut self.bodies, body, cell, tick));
        // Whatever a whole snapshot did not just mention is no longer in the region.
        if completes_snapshot {
            self.bodies.values_mut().for_each(|body| body.leave(cell, tick));
        }
        let absent = if completes_snapshot { &self.regions[&cell].members } else { &delta.left };
        for id in absent {
            if let Some(entity) = self.entities.get_mut(id)
                && entity.cell == cell
                && tick.since(entity.moved_at()) > 0
            {
                // At the near ring's edge it has most likely walked on.
                let around = CellRect::around(entity.position().xz(), 1.0, self.zone_metres);
                if entity.gone.is_none()
                    && around.cells().any(|cell| !self.regions.contains_key(&cell))
                {
                    self.far.adopt(entity, tick);
                }
                entity.gone.get_or_insert(tick);
            }
        }
        true
    }

    /// Does a tick's housekeeping, and calls `ask` for each region that needs a snapshot.
    pub(crate) fn maintain(&mut self, tick: Tick, mut ask: impl FnMut(Cell)) {
        self.far.forget_silent(tick);
        for (cell, region) in &mut self.regions {
            if region.received.is_some_and(|received| tick.since(received) > TIMEOUT_TICKS) {
                let members = std::mem::take(&mut region.members);
                *region = RegionSync { members, ..RegionSync::default() };
            }
            let has_waited = |asked| tick.since(asked).saturating_abs() >= ASK_AGAIN_TICKS;
            if !region.in_sync && region.asked.is_none_or(has_waited) {
                region.asked = Some(tick);
                ask(*cell);
            }
            if tick.is_turn_of::<16>(usize::from(cell.x) + usize::from(cell.z) * 5) {
                region.members.retain(|id| {
                    let forgotten =
                        self.entities[id].gone.is_some_and(|gone| tick.since(gone) > LINGER_TICKS);
                    !(forgotten && self.entities.remove(id).is_some())
                });
            }
        }
    }

    fn apply_arrival(&mut self, arrival: &EntitySpawn, cell: Cell, tick: Tick) {
        self.far.entities.remove(&arrival.motion.id);
        match self.entities.entry(arrival.motion.id) {
            Entry::Occupied(mut known) => {
                known.get_mut().apply_status(arrival.status, tick);
                known.get_mut().apply_appearance(&arrival.appearance, tick);
                self.relocate(&arrival.motion, cell, tick);
            }
            Entry::Vacant(vacant) => {
                vacant.insert(Entity::new(arrival, cell, tick));
                self.regions.entry(cell).or_default().members.push(arrival.motion.id);
            }
        }
    }

    #[inline]
    fn relocate(&mut self, motion: &Motion, cell: Cell, tick: Tick) {
        let Some(entity) = self.entities.get_mut(&motion.id) else { return };
        let from = entity.cell;
        if entity.apply_motion(motion, cell, tick) && from != cell {
            self.regions.entry(from).or_default().members.retain(|member| *member != motion.id);
            self.regions.entry(cell).or_default().members.push(motion.id);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_snapshot_is_asked_for_again_when_the_clock_leaps_by_half_its_range() {
        let mut zone = ZoneReplica::new(64.0);
        let mut asked = 0;
        zone.set_wanted(Cell { x: 0, z: 0 }, true);

        for tick in [0, 1, 1 << 31] {
            zone.maintain(Tick(tick), |_| asked += 1);
        }

        assert_eq!(asked, 2);
    }
}
