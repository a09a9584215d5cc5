//! Looking at a realm without changing it.

use std::{
    collections::BTreeMap,
    hash::{BuildHasher, Hash, Hasher},
};

use glam::{Vec3, Vec3Swizzles};
use protocol::{
    EntityId, Facing, LinkId, REGION_METRES, ZoneId,
    api::{RegionStatus, ZoneStatus},
    calls::world::{SessionSummary, Surroundings, Survey},
    cost::CROWD_METRES,
    frame::{Appearance, Status},
    physics::{BodyId, Pose},
};
use rustc_hash::{FxBuildHasher, FxHasher};

use super::Realm;
use crate::sim::{
    characters::{self, Health, Skills, Stats, StatusEffects},
    combat::Area,
    components::{Transform, Visual, ZoneRng},
    entity_ids::NetId,
    zone::Zone,
};

type Character<'a> = (&'a Health, &'a StatusEffects, &'a Skills);

/// An entity as it truly is, to compare a replica with.
#[derive(Clone, Debug, PartialEq)]
pub struct EntityState {
    pub id: EntityId,
    pub appearance: Appearance,
    pub position: Vec3,
    pub facing: Facing,
    pub status: Status,
    /// 0 for a missile or an area.
    pub health: u32,
}

impl Realm {
    /// Every entity of a zone, in the order of their ids.
    pub fn entities(&mut self, zone: ZoneId) -> Vec<EntityState> {
        let Some(Zone { world, .. }) = self.state.zones.get_mut(zone) else { return Vec::new() };
        let mut query =
            world.query::<(&NetId, &Visual, &Transform, Option<Character>, Option<&Area>)>();
        let states =
            query.iter(world).map(|(id, visual, transform, character, area)| EntityState {
                id: id.0,
                appearance: visual.0.clone(),
                position: transform.position,
                facing: transform.facing,
                status: match character {
                    Some((health, effects, skills)) => characters::status(health, effects, skills),
                    None => area.map(Area::status).unwrap_or_default(),
                },
                health: character.map_or(0, |(health, ..)| health.current),
            });
        let mut states: Vec<_> = states.collect();
        states.sort_unstable_by_key(|state| state.id);
        states
    }

    /// Every rigid body of a zone, in the order of their ids.
    pub fn bodies(&mut self, zone: ZoneId) -> Vec<(BodyId, Pose)> {
        self.state.zones.get_mut(zone).map(|zone| zone.mode.bodies()).unwrap_or_default()
    }

    /// A digest of the game's state. Two realms that were given the same inputs have the same one.
    pub fn state_hash(&mut self) -> u64 {
        let mut hasher = FxHasher::default();
        self.state.tick.hash(&mut hasher);
        for (id, zone) in self.state.zones.iter_mut() {
            let world = &mut zone.world;
            (id, world.resource::<ZoneRng>().0.get_seed()).hash(&mut hasher);
            // A new query's order follows the ECS's own ids, which publishing shifts. A sum has none.
            let mut sum = 0_u64;
            let mut entities = world.query::<(&NetId, &Transform, Option<Character>)>();
            for (id, transform, character) in entities.iter(world) {
                let character = character.map(|(health, effects, skills)| {
                    (health, skills, effects.stun_ticks, effects.slow_ticks)
                });
                let position = transform.position.to_array().map(f32::to_bits);
                let state = (id.0, position, transform.facing, character);
                sum = sum.wrapping_add(FxBuildHasher.hash_one(state));
            }
            let mode = zone.mode.digest(world);
            (sum.wrapping_add(mode.entities), mode.bodies).hash(&mut hasher);
        }
        self.state.rng.get_seed().hash(&mut hasher);
        for session in self.state.sessions.iter() {
            let store::CharacterTotals { kills, experience, gold, trades } = session.state.totals();
            (session.character, session.saves, kills, experience, gold, trades).hash(&mut hasher);
        }
        hasher.finish()
    }

    /// Where a character is or would appear, and how many are near there.
    pub fn survey(&mut self, Survey { character, zone, saved }: &Survey) -> Option<Surroundings> {
        let session = self.state.sessions.get(*character);
        let entered = || {
            let saved = self.state.saved_zone(saved.as_ref().map(|(name, _)| &**name));
            zone.or_else(|| self.state.zones.choose(saved, &self.state.traveller(*character)))
        };
        let id = session.map(|session| session.zone).or_else(entered)?;
        let zone = self.state.zones.get_mut(id)?;
        let saved = saved.as_ref().filter(|(name, _)| *name == zone.layout().spec().name);
        let position = match session {
            Some(session) => session.position(zone),
            None => saved.map_or(zone.layout().start(), |(_, point)| zone.layout().resolve(*point)),
        };
        let mut characters = zone.world.query::<(&Transform, &Health)>();
        let positions = characters.iter(&zone.world).map(|(transform, _)| transform.position);
        let near = positions.filter(|other| other.distance(position) <= CROWD_METRES).count();
        Some(Surroundings { zone: id, position, crowd: near.try_into().unwrap_or(u16::MAX) })
    }

    /// Each running instance, with `rest` for what a realm cannot know.
    pub(crate) fn statuses(&mut self, rest: &ZoneStatus) -> Vec<ZoneStatus> {
        const SHOWN_PLAYERS: usize = 1000;
        let status = |(id, zone): (ZoneId, &mut Zone)| {
            let mut regions = BTreeMap::new();
            let mut positions = Vec::new();
            let mut characters = zone.world.query::<(&Transform, &Stats)>();
            for (transform, stats) in characters.iter(&zone.world) {
                let cell =
                    (transform.position.xz() / REGION_METRES).to_array().map(|along| along as u16);
                let region =
                    regions.entry(cell).or_insert(RegionStatus { cell, players: 0, monsters: 0 });
                *(if stats.is_player { &mut region.players } else { &mut region.monsters }) += 1;
                positions.extend(stats.is_player.then_some(transform.position.xz().to_array()));
            }
            ZoneStatus {
                name: zone.layout().spec().name.clone(),
                instance: id.0,
                metres: zone.layout().space.metres(),
                players: positions.len(),
                regions: regions.into_values().collect(),
                positions: positions.into_iter().take(SHOWN_PLAYERS).collect(),
                ..rest.clone()
            }
        };
        self.state.zones.running().map(status).collect()
    }

    pub(crate) fn has_zone(&self, id: ZoneId) -> bool {
        self.state.zones.contains(id)
    }

    pub(crate) fn session_count(&self) -> usize {
        self.state.sessions.iter().len()
    }

    /// Each session, with the link that controls it.
    pub(crate) fn summaries(&self) -> Vec<(SessionSummary, Option<LinkId>)> {
        let summaries = self.state.sessions.iter().map(|session| {
            (session.summary(&self.state.zones[session.zone]), session.seat.map(|(link, _)| link))
        });
        summaries.collect()
    }
}
