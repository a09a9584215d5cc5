//! The entities of one zone, rebuilt from chunks that may be lost or out of order.
//!
//! Every record is applied unless a newer one has been. A region is *whole* while every chunk
//! since its last complete snapshot has come in order. One that is not keeps working, and asks for
//! a snapshot until it is whole again.

use std::collections::hash_map::Entry;

use glam::Vec2;
use protocol::{
    Cell, CellRect, EntityId, Tick,
    frame::{Arrival, Changes, ChunkHeader, ChunkKind, Motion},
};
use rustc_hash::FxHashMap;

use crate::{Body, Entity, body::Bodies};

/// Ticks before a snapshot is asked for again: a round trip, with room to spare.
const ASK_AGAIN_TICKS: i32 = 6;

/// Ticks of silence after which the world must have dropped the subscription. A quiet region
/// beats every eight.
const SILENCE_TICKS: i32 = 32;

/// Ticks for which an entity that has left is remembered, to ignore its late records.
const LINGER_TICKS: i32 = 32;

#[derive(Clone, Debug, Default)]
struct Region {
    members: Vec<EntityId>,
    whole: bool,
    /// The highest chunk number heard of.
    sequence: Option<u16>,
    heard: Option<Tick>,
    asked: Option<Tick>,
    /// The newest snapshot's tick, and how many of its parts have come.
    snapshot: Option<(Tick, u16)>,
}

impl Region {
    /// Notes a chunk's number, and returns how far past the highest so far it is.
    fn advance(&mut self, sequence: u16) -> Option<i16> {
        let ahead = self.sequence.map(|highest| sequence.wrapping_sub(highest).cast_signed());
        if ahead.is_none_or(i16::is_positive) {
            self.sequence = Some(sequence);
        }
        ahead
    }
}

#[derive(Clone, Debug)]
pub struct Mirror {
    zone_metres: f32,
    entities: FxHashMap<EntityId, Entity>,
    bodies: Bodies,
    regions: FxHashMap<Cell, Region>,
}

impl Mirror {
    pub(crate) fn new(zone_metres: f32) -> Self {
        let (entities, bodies, regions) = Default::default();
        Self { zone_metres, entities, bodies, regions }
    }

    #[inline]
    pub fn get(&self, id: EntityId) -> Option<&Entity> {
        self.entities.get(&id)
    }

    /// Every entity known, those that linger after leaving included.
    pub fn entities(&self) -> impl Iterator<Item = &Entity> {
        self.entities.values()
    }

    /// Those of [`Mirror::entities`] within `radius` of `centre`.
    pub fn near(&self, centre: Vec2, radius: f32) -> impl Iterator<Item = &Entity> {
        let regions = CellRect::around(centre, radius, self.zone_metres)
            .cells()
            .filter_map(|cell| self.regions.get(&cell));
        let members = regions.flat_map(|region| &region.members).map(|id| &self.entities[id]);
        members.filter(move |entity| entity.position().distance_squared(centre) <= radius * radius)
    }

    /// Every loose object known, those that have gone included.
    pub fn bodies(&self) -> impl Iterator<Item = &Body> {
        self.bodies.iter()
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.regions.is_empty()
    }

    pub(crate) fn set_wanted(&mut self, cell: Cell, wanted: bool) {
        if wanted {
            self.regions.entry(cell).or_default();
        } else if let Some(region) = self.regions.remove(&cell) {
            region.members.iter().for_each(|id| _ = self.entities.remove(id));
            self.bodies.forget(cell);
        }
    }

    /// Applies a chunk, and says whether its region is wanted.
    pub(crate) fn apply(&mut self, header: ChunkHeader, changes: &Changes, tick: Tick) -> bool {
        let cell = header.cell;
        let Some(region) = self.regions.get_mut(&cell) else { return false };
        region.heard = Some(tick);
        let since_snapshot = region.snapshot.map_or(1, |(taken, _)| tick.since(taken));
        let mut completes_snapshot = false;
        match header.kind {
            _ if since_snapshot < 0 => return true,
            ChunkKind::Beat => region.whole &= region.advance(header.sequence) <= Some(0),
            ChunkKind::Changes => {
                region.whole &= region.advance(header.sequence) == Some(1) || since_snapshot == 0
            }
            ChunkKind::Snapshot { parts, .. } => {
                let arrived = region
                    .snapshot
                    .filter(|_| since_snapshot == 0)
                    .map_or(1, |(_, arrived)| arrived + 1);
                region.snapshot = Some((tick, arrived));
                completes_snapshot = arrived == parts;
                let ahead = region.advance(header.sequence);
                region.whole =
                    if completes_snapshot { ahead.is_none_or(|ahead| ahead >= 0) } else { false };
            }
        }

        changes.arrived.iter().for_each(|arrival| self.admit(arrival, cell, tick));
        changes.moved.iter().for_each(|motion| self.relocate(motion, cell, tick));
        for change in &changes.statuses {
            self.entities.entry(change.id).and_modify(|entity| entity.update(change.status, tick));
        }
        for effect in &changes.effects {
            self.entities.entry(effect.subject).and_modify(|entity| entity.record(effect, tick));
        }
        self.bodies.apply(&changes.bodies, cell, tick);
        if completes_snapshot {
            self.bodies.sweep(cell, tick);
        }
        // Whoever a whole snapshot did not just place is no longer in the region.
        let absent = if completes_snapshot { &self.regions[&cell].members } else { &changes.left };
        for id in absent {
            if let Some(entity) = self.entities.get_mut(id)
                && entity.cell == cell
                && tick.since(entity.moved_at()) > 0
            {
                entity.gone.get_or_insert(tick);
            }
        }
        true
    }

    /// Does a tick's housekeeping, and calls `ask` for each region that needs a snapshot.
    pub(crate) fn maintain(&mut self, tick: Tick, mut ask: impl FnMut(Cell)) {
        for (cell, region) in &mut self.regions {
            if region.heard.is_some_and(|heard| tick.since(heard) > SILENCE_TICKS) {
                *region =
                    Region { members: std::mem::take(&mut region.members), ..Region::default() };
            }
            if !region.whole
                && region
                    .asked
                    .is_none_or(|asked| tick.since(asked).saturating_abs() >= ASK_AGAIN_TICKS)
            {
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

    fn admit(&mut self, arrival: &Arrival, cell: Cell, tick: Tick) {
        match self.entities.entry(arrival.motion.id) {
            Entry::Occupied(known) => {
                let known = known.into_mut();
                known.update(arrival.status, tick);
                known.dress(&arrival.appearance, tick);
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
        if entity.place(motion, cell, tick) && from != cell {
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
        let mut mirror = Mirror::new(64.0);
        let mut asked = 0;
        mirror.set_wanted(Cell { x: 0, z: 0 }, true);

        for tick in [0, 1, 1 << 31] {
            mirror.maintain(Tick(tick), |_| asked += 1);
        }

        assert_eq!(asked, 2);
    }
}
