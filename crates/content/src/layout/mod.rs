//! A zone instance laid out: the same on every machine that has the pack and the spec.

mod bodies;
mod ground;
mod props;

use std::sync::Arc;

use glam::Vec2;
use navigation::Terrain;
use protocol::{calls::world::ZoneSpec, limits::ZONE_METRES};

pub(crate) use self::props::PropPlacer;
pub use self::{
    bodies::{BodyLayout, BodySlot, BodyStack},
    ground::Ground,
    props::PropInstance,
};
use crate::{
    NamedArea, Pack, Zone,
    zone::{MAX_MONSTERS, MAZE_METRES, MIN_METRES, PORTAL_MARGIN_METRES, PlayerSpawn},
};

/// Random points that are tried before a search for free ground turns systematic.
const ATTEMPTS: usize = 24;

#[derive(Debug)]
pub struct ZoneLayout {
    pack: Arc<Pack>,
    spec: ZoneSpec,
    zone: usize,
    seed: u32,
    stretch: f32,
    start: PlayerSpawn,
    pub ground: Ground,
    pub terrain: Terrain,
    pub npcs: Vec<NpcSpawn>,
    pub places: Vec<NamedArea>,
    pub portals: Vec<Portal>,
    /// `None` for a zone without rigid bodies.
    pub bodies: Option<Arc<BodyLayout>>,
    /// Where the north-west corner of the zone's maze is. Only a benchmark shows more than one.
    pub maze_origins: Vec<Vec2>,
}

/// Where an NPC stands.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct NpcSpawn {
    /// Its position in [`Pack::npcs`].
    pub npc: u16,
    pub at: Vec2,
    /// From facing south towards facing east.
    pub radians: f32,
}

/// A circle that takes whoever walks into it to another zone.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Portal {
    /// A position in [`Pack::zones`].
    pub to: usize,
    pub at: Vec2,
    pub radius: f32,
    /// A point of the other zone. Without one, travellers arrive at its start.
    pub arrive: Option<Vec2>,
    /// The least that a traveller must have.
    pub level: u8,
}

impl ZoneLayout {
    /// `None` when the pack has no such zone, or the spec asks for too much.
    pub fn new(pack: &Arc<Pack>, spec: &ZoneSpec) -> Option<Self> {
        let index = pack.zones.position(&spec.name)?;
        let zone = &pack.zones[index];
        let metres = spec.metres.unwrap_or(zone.metres);
        if !(MIN_METRES..=ZONE_METRES).contains(&metres) || spec.monsters > Some(MAX_MONSTERS) {
            return None;
        }
        let seed = zone.seed.wrapping_add(spec.seed as u32);
        let stretch = metres / zone.metres;
        let ground = Ground::new(zone, seed, stretch);
        let props = PropPlacer { zone, models: &pack.models, ground: &ground, seed, metres };
        let terrain = props.terrain(Vec2::ZERO, Vec2::splat(metres));
        let bodies = BodyLayout::new(&props, &pack.bodies).map(Arc::new);
        let PlayerSpawn { at, spread, safe } = zone.start;
        let npcs = zone.npcs.iter().map(|spawn| NpcSpawn {
            npc: spawn.npc.index() as u16,
            at: spawn.at * stretch,
            radians: spawn.turn.to_radians(),
        });
        let places = zone.places.iter().map(|it| NamedArea { at: it.at * stretch, ..it.clone() });
        let portals = zone.portals.iter().map(|portal| Portal {
            to: portal.to.index(),
            at: portal.at * stretch,
            radius: portal.radius,
            arrive: portal.arrive,
            level: portal.level,
        });
        let layout = Self {
            pack: pack.clone(),
            spec: spec.clone(),
            zone: index,
            seed,
            stretch,
            start: PlayerSpawn { at: at * stretch, spread: spread * stretch, safe },
            ground,
            terrain,
            npcs: npcs.collect(),
            places: places.collect(),
            portals: portals.collect(),
            bodies,
            maze_origins: Vec::new(),
        };
        Some(layout.with_mazes(1))
    }

    /// The same with `count` copies of its maze, if it has one, in rows around the zone's middle.
    pub fn with_mazes(self, count: usize) -> Self {
        let Some(maze) = &self.zone().maze else { return self };
        let size = maze.plan.size.as_vec2();
        let rows = if count > 2 { 2 } else { 1 };
        let columns = count.div_ceil(rows);
        let pitch = size + 2.0;
        let grid = Vec2::new(columns as f32, rows as f32);
        let first = (self.terrain.metres() - size - pitch * (grid - 1.0)) / 2.0;
        let cells = (0..count).map(|n| Vec2::new((n % columns) as f32, (n / columns) as f32));
        Self { maze_origins: cells.map(|cell| first + pitch * cell).collect(), ..self }
    }

    pub fn pack(&self) -> &Arc<Pack> {
        &self.pack
    }

    pub fn spec(&self) -> &ZoneSpec {
        &self.spec
    }

    #[inline]
    pub fn zone(&self) -> &Zone {
        &self.pack.zones[self.zone]
    }

    /// The zone's position in [`Pack::zones`].
    #[inline]
    pub fn zone_index(&self) -> usize {
        self.zone
    }

    /// The middle of where players arrive.
    pub fn start(&self) -> Vec2 {
        self.start.at
    }

    /// Whether a player at `point` is in the safe area around the start.
    #[inline]
    pub fn is_safe(&self, point: Vec2) -> bool {
        point.distance_squared(self.start.at) < self.start.safe.powi(2)
    }

    /// The direction that leads from `point` away from the portals near it, if there are any.
    pub fn away_from_portals(&self, point: Vec2) -> Option<Vec2> {
        /// A few seconds' walk, after which a player has seen where they are.
        const NEAR_METRES: f32 = 24.0;
        let offsets = self.portals.iter().map(|portal| point - portal.at);
        let near = offsets.filter(|offset| offset.length() < NEAR_METRES);
        near.map(|offset| offset / offset.length_squared()).sum::<Vec2>().try_normalize()
    }

    /// Somewhere for a player to arrive.
    pub fn spawn_point(&self, random: &mut fastrand::Rng) -> Vec2 {
        self.free_point(self.start.at, self.start.spread, random)
    }

    /// Each monster's position in [`Pack::monsters`], and its home.
    pub fn monster_spawns(&self, random: &mut fastrand::Rng) -> Vec<(u8, Vec2)> {
        let camps = &self.zone().camps;
        let roaming = camps.iter().filter(|camp| camp.at.is_none());
        let roaming: u64 = roaming.map(|camp| u64::from(camp.count)).sum();
        let wanted = self.spec.monsters.map_or(roaming, u64::from);
        let mut homes = Vec::new();
        let mut roaming_so_far = 0;
        for camp in camps {
            let mut count = u64::from(camp.count);
            let (centre, radius) = match camp.at {
                Some(at) => (at * self.stretch, camp.radius),
                None => {
                    // Scaling the running total makes the shares add up exactly.
                    let before = roaming_so_far * wanted / roaming;
                    roaming_so_far += count;
                    count = roaming_so_far * wanted / roaming - before;
                    (self.start.at, f32::INFINITY)
                }
            };
            let monster = camp.monster.index() as u8;
            homes.extend((0..count).map(|_| (monster, self.free_point(centre, radius, random))));
        }
        homes
    }

    /// A point to stand on that is in no portal, within `radius` of `centre` if there is one.
    pub fn free_point(&self, centre: Vec2, radius: f32, random: &mut fastrand::Rng) -> Vec2 {
        let metres = self.terrain.metres();
        let min = (centre - radius).max(Vec2::ZERO);
        let max = (centre + radius).min(Vec2::splat(metres));
        let guess = |_| min + (max - min) * Vec2::new(random.f32(), random.f32());
        // A Fermat spiral covers the ground evenly, from the centre outwards.
        let spiral = (0..(metres * metres) as u32)
            .map(|step| centre + Vec2::from_angle(step as f32 * 2.4) * (step as f32).sqrt());
        let near = (0..ATTEMPTS).map(guess).filter(|point| point.distance(centre) <= radius);
        let is_clear = |point: &Vec2| {
            let is_in = |it: &Portal| point.distance(it.at) < it.radius + PORTAL_MARGIN_METRES;
            self.terrain.is_free(*point) && !self.portals.iter().any(is_in)
        };
        near.chain(spiral).find(is_clear).unwrap_or(centre)
    }

    /// The props that stand from `min` up to, but not at, `max`.
    pub fn props_in(&self, min: Vec2, max: Vec2) -> Vec<PropInstance> {
        let zone = self.zone();
        let models = &self.pack.models;
        let metres = self.terrain.metres();
        let placer = PropPlacer { zone, models, ground: &self.ground, seed: self.seed, metres };
        let mut props = placer.within(min, max, |_| true);
        let Some(maze) = &zone.maze else { return props };
        for origin in &self.maze_origins {
            let position = *origin + maze.plan.size.as_vec2() / 2.0;
            let distance = |prop: &PropInstance| (prop.position - position).abs().max_element();
            props.retain(|prop| distance(prop) > MAZE_METRES / 2.0 || !prop.is_compact);
            let is_here = position.cmpge(min).all() && position.cmplt(max).all();
            let prop = |model| PropInstance {
                model,
                position,
                radians: 0.0,
                scale: 1.0,
                is_compact: false,
            };
            props.extend(maze.scenery.iter().copied().filter(|_| is_here).map(prop));
        }
        props
    }
}
