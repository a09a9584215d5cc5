//! Finding what changed in each region of a zone, and encoding it.

use bevy_ecs::prelude::*;
use protocol::{
    Cell, CellRect, EntityId, REGION_METRES, RegionId, RegionPosition, Tick, WalkerState, ZoneId,
    frame::{
        Appearance, BodyChange, Effect, EffectKind, EntityKind, EntitySpawn, Motion, OwnState,
        RegionChanges, Status, StatusChange,
    },
    limits::{FAR_LEASE_TICKS, FAR_TICKS},
};
use rustc_hash::FxHashMap;

use super::{Publication, ZoneChunks};
use crate::sim::{
    characters::{self, CombatEvents, Health, Skills, Stats, StatusEffects},
    combat::Area,
    components::{Footing, LastPublished, PublishedState, Transform, Visual},
    entity_ids::{EntityIds, NetId},
    players::Controller,
};

/// Ticks between the heartbeats of a region in which nothing changes.
const HEARTBEAT_TICKS: u32 = 8;

#[derive(Clone, Default)]
struct Region {
    watched: bool,
    sequence: u16,
    wants_snapshot: bool,
    /// Ticks for which it is still in some far ring.
    far_ticks: u8,
}

#[derive(Resource)]
pub(crate) struct Regions {
    per_side: usize,
    /// Apart from the lists below, so that looking up every entity's region stays within the cache.
    regions: Vec<Region>,
    changes: Vec<RegionChanges>,
    snapshots: Vec<Vec<EntitySpawn>>,
    body_snapshots: FxHashMap<Cell, Vec<BodyChange>>,
    /// What each far region will send in its next turn.
    far: FxHashMap<usize, RegionChanges>,
    /// The one that is being published.
    tick: Tick,
    /// For each entity's slot, the region that it was last published in.
    cells: Vec<Option<Cell>>,
}

impl Regions {
    pub(crate) fn new(zone_metres: f32) -> Self {
        let per_side = (zone_metres / REGION_METRES).ceil() as usize;
        Self {
            per_side,
            regions: vec![Region::default(); per_side * per_side],
            changes: vec![RegionChanges::default(); per_side * per_side],
            snapshots: vec![Vec::new(); per_side * per_side],
            body_snapshots: FxHashMap::default(),
            far: FxHashMap::default(),
            tick: Tick::default(),
            cells: Vec::new(),
        }
    }

    pub(crate) fn watch(&mut self, cell: Cell, watched: bool) {
        let Some(region) = self.index(cell).map(|index| &mut self.regions[index]) else { return };
        // Changes went unsent while nobody watched, so a replica from before must see a gap.
        region.sequence = region.sequence.wrapping_add((!region.watched).into());
        region.watched = watched;
        region.wants_snapshot = watched;
    }

    pub(crate) fn watch_afar(&mut self, centre: Cell) {
        for cell in CellRect::far_ring(centre).cells() {
            self.index(cell)
                .into_iter()
                .for_each(|index| self.regions[index].far_ticks = FAR_LEASE_TICKS);
        }
    }

    /// Shows those near a character that it emotes.
    pub(crate) fn note_emote(&mut self, subject: EntityId, emote: u8) {
        let cell = self.cells.get(subject.slot()).copied().flatten();
        if let Some(index) = cell.and_then(|cell| self.watched(cell)) {
            self.changes[index].effects.push(Effect {
                subject,
                other: None,
                kind: EffectKind::Emoted { emote },
            });
        }
    }

    #[inline]
    pub(crate) fn note_body(&mut self, cell: Cell, change: BodyChange) {
        if let Some(index) = self.watched(cell) {
            self.changes[index].bodies.push(change);
        }
    }

    /// Takes from `all` the bodies of the regions that want a snapshot. Mostly none does.
    pub(crate) fn snapshot_bodies(&mut self, all: impl Iterator<Item = (Cell, BodyChange)>) {
        if !self.regions.iter().any(|region| region.wants_snapshot) {
            return;
        }
        for (cell, body) in all {
            if self.index(cell).is_some_and(|index| self.regions[index].wants_snapshot) {
                self.body_snapshots.entry(cell).or_default().push(body);
            }
        }
    }

    #[inline]
    fn index(&self, cell: Cell) -> Option<usize> {
        let x = usize::from(cell.x);
        let z = usize::from(cell.z);
        (x < self.per_side && z < self.per_side).then(|| z * self.per_side + x)
    }

    #[inline]
    fn watched(&self, cell: Cell) -> Option<usize> {
        self.index(cell).filter(|index| self.regions[*index].watched)
    }

    fn leave(&mut self, id: EntityId) {
        let cell = self.cells.get_mut(id.slot()).and_then(Option::take);
        if let Some(index) = cell.and_then(|cell| self.watched(cell)) {
            self.changes[index].left.push(id);
        }
    }

    /// Notes how an entity differs from what was last published, and returns its region's changes.
    #[inline]
    fn note(
        &mut self,
        (&NetId(id), transform, visual): (&NetId, &Transform, &Visual),
        status: Status,
        skill: Option<u8>,
        published: &mut LastPublished,
    ) -> Option<&mut RegionChanges> {
        let (cell, spot) = RegionPosition::of(transform.position);
        let now = PublishedState { cell, spot, facing: transform.facing, status };
        let before = published.0.replace(now).filter(|old| old.cell == cell);
        if before.is_none() {
            self.leave(id);
            self.cells[id.slot()] = Some(cell);
        }
        let index = self.index(cell)?;
        let motion = Motion { id, spot, facing: transform.facing };
        if self.regions[index].far_ticks > 0 {
            self.note_afar(index, motion, status, &visual.0, skill);
        }
        if !self.regions[index].watched {
            return None;
        }
        let changes = &mut self.changes[index];
        let arrival = || EntitySpawn { motion, status, appearance: visual.0.clone() };
        match before {
            Some(old) => {
                if (old.spot, old.facing) != (spot, transform.facing) {
                    changes.moved.push(motion);
                }
                if old.status != status {
                    changes.statuses.push(StatusChange { id, status });
                }
            }
            None => changes.arrived.push(arrival()),
        }
        if self.regions[index].wants_snapshot {
            self.snapshots[index].push(arrival());
        }
        Some(changes)
    }

    fn note_afar(
        &mut self,
        index: usize,
        motion: Motion,
        status: Status,
        appearance: &Appearance,
        skill: Option<u8>,
    ) {
        if let Some(skill) = skill {
            let used = Effect { subject: motion.id, other: None, kind: EffectKind::Used { skill } };
            self.far.entry(index).or_default().effects.push(used);
        }
        if self.tick.is_turn_of::<FAR_TICKS>(index)
            && !matches!(appearance.kind, EntityKind::Missile { .. })
        {
            let appearance = Appearance {
                gear: appearance.gear,
                ..Appearance::plain(appearance.kind, appearance.side, None)
            };
            self.far.entry(index).or_default().arrived.push(EntitySpawn {
                motion,
                status,
                appearance,
            });
        }
    }

    fn encode(&mut self, zone: ZoneId, publication: &mut Publication) {
        let per_side = self.per_side;
        let cell_at =
            |index: usize| Cell { x: (index % per_side) as u8, z: (index / per_side) as u8 };
        let mut starts = Vec::with_capacity(self.regions.len() + 1);
        let mut snapshots = Vec::new();
        for (index, (region, changes)) in self.regions.iter_mut().zip(&mut self.changes).enumerate()
        {
            starts.push(publication.chunks.next_index());
            let is_due = region.watched && publication.tick.is_turn_of::<HEARTBEAT_TICKS>(index);
            if !changes.is_empty() || is_due {
                changes.sort();
                let chunks =
                    publication.chunks.push_changes(cell_at(index), &mut region.sequence, changes);
                publication.movements += changes.moved.len();
                publication.chunk_count += if changes.moved.is_empty() { 0 } else { chunks.len() };
                changes.clear();
            }
            region.far_ticks = region.far_ticks.saturating_sub(1);
            if std::mem::take(&mut region.wants_snapshot) {
                let entities = std::mem::take(&mut self.snapshots[index]);
                snapshots.push((cell_at(index), region.sequence, entities));
            }
        }
        starts.push(publication.chunks.next_index());
        publication.zones.push(ZoneChunks { zone, per_side, starts });
        let mut due: Vec<_> =
            self.far.extract_if(|index, _| self.tick.is_turn_of::<FAR_TICKS>(*index)).collect();
        due.sort_unstable_by_key(|(index, _)| *index);
        for (index, changes) in due {
            let cell = cell_at(index);
            let chunks = publication.chunks.push_changes(cell, &mut 0, &changes);
            publication.far.push((RegionId { zone, cell }, chunks));
        }
        for (cell, sequence, all) in snapshots {
            let bodies = self.body_snapshots.remove(&cell).unwrap_or_default();
            let chunks = publication.chunks.push_snapshot(cell, sequence, &all, &bodies);
            publication.snapshots.insert(RegionId { zone, cell }, chunks);
        }
    }
}

type Visible<'a> = (&'a NetId, &'a Transform, &'a Visual);
type Character<'a> = (&'a Health, &'a StatusEffects, &'a Skills, &'a CombatEvents);

/// Adds a zone's regions, and its players' private records, to `publication`.
pub(crate) fn publish(
    (In(zone), In(is_predicted), InMut(publication)): (In<ZoneId>, In<bool>, InMut<Publication>),
    mut regions: ResMut<Regions>,
    mut entity_ids: ResMut<EntityIds>,
    mut characters: Query<(Visible, &mut LastPublished, Character)>,
    mut skill_entities: Query<(Visible, &mut LastPublished, Option<&Area>), Without<Health>>,
    players: Query<(&Controller, &Transform, &Footing, &Stats, &Health, &StatusEffects)>,
) {
    let regions = &mut *regions;
    regions.tick = publication.tick;
    regions.cells.resize(entity_ids.slots(), None);
    entity_ids.departed.drain(..).for_each(|id| regions.leave(id));
    for (visible, mut published, (health, effects, skills, events)) in &mut characters {
        let status = characters::status(health, effects, skills);
        let skill = events.used.map(|(skill, _)| skill);
        let Some(changes) = regions.note(visible, status, skill, &mut published) else { continue };
        let (&NetId(subject), ..) = visible;
        let mut push = |other, kind| changes.effects.push(Effect { subject, other, kind });
        if let Some((skill, target)) = events.used {
            push(target, EffectKind::Used { skill });
        }
        if let Some((amount, source)) = events.hurt {
            push(Some(source), EffectKind::Hurt { amount });
        }
        if let Some((amount, source)) = events.healed {
            push(Some(source), EffectKind::Healed { amount });
        }
    }
    for (visible, mut published, area) in &mut skill_entities {
        regions.note(visible, area.map(Area::status).unwrap_or_default(), None, &mut published);
    }
    regions.encode(zone, publication);

    for (controller, transform, footing, stats, health, effects) in &players {
        let Some((link, seat)) = controller.seat else { continue };
        let speed = characters::speed(stats, health, effects) * f32::from(is_predicted);
        let applied = controller.applied;
        let backlog = controller.backlog();
        // A mode that is not predicted moves its players by itself.
        let walker = WalkerState { position: transform.position, ..footing.0.state() };
        let state = OwnState { seat, applied, backlog, walker, speed };
        publication.own.push((link, state));
    }
}
