//! Looking at a realm without changing it.

use std::{
    collections::BTreeMap,
    hash::{Hash, Hasher},
};

use glam::Vec2;
use protocol::{
    EntityId, Facing, LinkId, REGION_METRES, ZoneId,
    api::{RegionStatus, ZoneStatus},
    calls::world::{SessionSummary, Surroundings, Survey},
    cost::CROWD_METRES,
    frame::{Appearance, Status},
};
use rustc_hash::FxHasher;

use super::Realm;
use crate::{
    bodies::Bodies,
    characters::{self, Afflictions, Health, Skills},
    combat::Area,
    zone::{Body, Dice, Id, Looks},
};

/// An entity as it truly is, to compare a replica with.
#[derive(Clone, Debug, PartialEq)]
pub struct Sighting {
    pub id: EntityId,
    pub appearance: Appearance,
    pub position: Vec2,
    pub facing: Facing,
    pub status: Status,
    /// 0 for a missile or an area.
    pub health: u32,
}

impl Realm {
    /// Every entity of a zone, in the order of their ids.
    pub fn census(&mut self, zone: ZoneId) -> Vec<Sighting> {
        let Some(world) = self.zones.get_mut(zone).map(|zone| &mut zone.world) else {
            return Vec::new();
        };
        let mut query = world.query::<(
            &Id,
            &Looks,
            &Body,
            Option<(&Health, &Afflictions, &Skills)>,
            Option<&Area>,
        )>();
        let sightings = query.iter(world).map(|(id, looks, body, character, area)| Sighting {
            id: id.0,
            appearance: looks.0.clone(),
            position: body.position,
            facing: body.facing,
            status: character
                .map(|(health, afflictions, skills)| {
                    characters::status(health, afflictions, skills)
                })
                .or(area.map(Area::status))
                .unwrap_or_default(),
            health: character.map_or(0, |(health, ..)| health.current),
        });
        let mut sightings: Vec<_> = sightings.collect();
        sightings.sort_unstable_by_key(|sighting| sighting.id);
        sightings
    }

    /// A digest of the game's state. Two realms that were given the same inputs have the same one.
    pub fn state_hash(&mut self) -> u64 {
        let mut hasher = FxHasher::default();
        self.tick.hash(&mut hasher);
        for (id, zone) in self.zones.iter_mut() {
            let world = &mut zone.world;
            (id, world.resource::<Dice>().0.get_seed()).hash(&mut hasher);
            // A new query's order follows the ECS's own ids, which publishing shifts. A sum has none.
            let mut sum = 0_u64;
            for (id, body, character) in
                world.query::<(&Id, &Body, Option<(&Health, &Skills, &Afflictions)>)>().iter(world)
            {
                let character = character.map(|(health, skills, afflictions)| {
                    (health, skills, afflictions.stun_ticks, afflictions.slow_ticks)
                });
                let state =
                    (id.0, body.position.to_array().map(f32::to_bits), body.facing, character);
                sum = sum.wrapping_add(std::hash::BuildHasher::hash_one(
                    &rustc_hash::FxBuildHasher,
                    state,
                ));
            }
            let layout = zone.layout().clone();
            for game in zone.world.query::<&crate::arcade::Game>().iter(&zone.world) {
                let board = game.board(crate::arcade::maze_of(&layout));
                let ghosts =
                    board.ghosts.map(|(ghost, mood)| (ghost.at.to_array().map(f32::to_bits), mood));
                let state = (board.score, board.lives, board.phase, board.food, ghosts);
                sum = sum.wrapping_add(std::hash::BuildHasher::hash_one(
                    &rustc_hash::FxBuildHasher,
                    state,
                ));
            }
            (sum, zone.bodies.as_ref().map(Bodies::digest)).hash(&mut hasher);
        }
        self.dice.get_seed().hash(&mut hasher);
        for session in self.sessions.iter() {
            let store::Totals { kills, experience, gold, trades } = session.estate.totals();
            (session.character, session.saves, kills, experience, gold, trades).hash(&mut hasher);
        }
        hasher.finish()
    }

    /// Where a character is or would appear, and how many are near there.
    pub fn survey(&mut self, Survey { character, zone, saved }: &Survey) -> Option<Surroundings> {
        let session = self.sessions.get(*character);
        let entered = || {
            let saved = self.saved_zone(saved.as_ref().map(|(name, _)| &**name));
            zone.or_else(|| self.zones.choose(saved, &self.traveller(*character)))
        };
        let id = session.map(|session| session.zone).or_else(entered)?;
        let zone = self.zones.get_mut(id)?;
        let saved = saved.as_ref().filter(|(name, _)| *name == zone.layout().spec().name);
        let position = match session {
            Some(session) => session.position(zone),
            None => saved.map_or(zone.layout().start(), |(_, position)| *position),
        };
        let mut characters = zone.world.query::<(&Body, &Health)>();
        let near = characters
            .iter(&zone.world)
            .filter(|(body, _)| body.position.distance(position) <= CROWD_METRES);
        Some(Surroundings {
            zone: id,
            position,
            crowd: near.count().try_into().unwrap_or(u16::MAX),
        })
    }

    /// Each running instance, with `rest` for what a realm cannot know.
    pub(crate) fn statuses(&mut self, rest: &ZoneStatus) -> Vec<ZoneStatus> {
        const SHOWN_PLAYERS: usize = 1000;
        let status = |(id, zone): (ZoneId, &mut crate::zone::Zone)| {
            let mut regions = BTreeMap::new();
            let mut positions = Vec::new();
            let mut characters = zone.world.query::<(&Body, &characters::Nature)>();
            for (body, nature) in characters.iter(&zone.world) {
                let cell = (body.position / REGION_METRES).to_array().map(|along| along as u16);
                let region =
                    regions.entry(cell).or_insert(RegionStatus { cell, players: 0, monsters: 0 });
                *(if nature.is_player { &mut region.players } else { &mut region.monsters }) += 1;
                positions.extend(nature.is_player.then_some(body.position.to_array()));
            }
            ZoneStatus {
                name: zone.layout().spec().name.clone(),
                instance: id.0,
                metres: zone.layout().terrain.metres(),
                players: positions.len(),
                regions: regions.into_values().collect(),
                positions: positions.into_iter().take(SHOWN_PLAYERS).collect(),
                ..rest.clone()
            }
        };
        self.zones.running().map(status).collect()
    }

    pub(crate) fn has_zone(&self, id: ZoneId) -> bool {
        self.zones.contains(id)
    }

    pub(crate) fn session_count(&self) -> usize {
        self.sessions.iter().len()
    }

    /// Each session, with the link that controls it.
    pub(crate) fn summaries(&self) -> Vec<(SessionSummary, Option<LinkId>)> {
        self.sessions
            .iter()
            .map(|session| {
                (session.summary(&self.zones[session.zone]), session.seat.map(|(link, _)| link))
            })
            .collect()
    }
}
