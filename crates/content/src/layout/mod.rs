//! A zone instance laid out: the same on every machine that has the pack and the spec.

mod bodies;
mod cache;
mod floors;
mod ground;
mod obstruction;
mod props;
mod site;
mod spawns;
mod terraces;

use std::sync::Arc;

use glam::{Quat, Vec2, Vec3, Vec3Swizzles};
use navigation::{EYE_METRES, Space, Walker, at_height};
use protocol::{Point, calls::world::ZoneSpec, limits::ZONE_METRES};

use self::props::PropPlacer;
pub use self::{
    bodies::{BodyLayout, BodySlot, BodyStack},
    cache::set_cache_folder,
    floors::STOREY_METRES,
    ground::Ground,
    props::PropInstance,
};
pub(crate) use self::{floors::Floors, obstruction::Obstructions, site::Site};
use crate::{
    Pack, Zone,
    zone::{MAX_MONSTERS, MAZE_METRES, MIN_METRES, PlayerSpawn},
};

#[derive(Debug)]
pub struct ZoneLayout {
    pack: Arc<Pack>,
    spec: ZoneSpec,
    zone: usize,
    seed: u32,
    stretch: f32,
    start: PlayerSpawn,
    /// The middle of where players arrive.
    start_position: Vec3,
    /// The nearest place to that which can be stood on.
    start_footing: Walker,
    pub ground: Ground,
    pub space: Arc<Space>,
    pub npcs: Vec<NpcSpawn>,
    pub places: Vec<QuestArea>,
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
    pub at: Vec3,
    /// From facing south towards facing east.
    pub radians: f32,
}

/// Somewhere that a quest can send a player.
#[derive(Clone, Debug, PartialEq)]
pub struct QuestArea {
    pub name: String,
    pub at: Vec3,
    pub radius: f32,
}

/// A circle that takes whoever walks into it to another zone.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Portal {
    /// A position in [`Pack::zones`].
    pub to: usize,
    pub at: Vec3,
    pub radius: f32,
    /// A point of the other zone. Without one, travellers arrive at its start.
    pub arrive: Option<Point>,
    /// The least that a traveller must have.
    pub level: u8,
}

impl ZoneLayout {
    /// `None` when the pack has no such zone, or the spec asks for too much. A spec with a size or a
    /// seed of its own is baked here, which can take seconds.
    pub fn new(pack: &Arc<Pack>, spec: &ZoneSpec) -> Option<Self> {
        let index = pack.zones.position(&spec.name)?;
        let zone = &pack.zones[index];
        // A level cannot be stretched.
        let metres = spec.metres.filter(|_| zone.level.is_none()).unwrap_or(zone.metres);
        if !(MIN_METRES..=ZONE_METRES).contains(&metres) || spec.monsters > Some(MAX_MONSTERS) {
            return None;
        }
        let seed = zone.seed.wrapping_add(spec.seed as u32);
        let stretch = metres / zone.metres;
        let site = Site::new(pack, zone, metres, seed);
        let own = pack.spaces[index].clone().filter(|_| (metres, seed) == (zone.metres, zone.seed));
        let space = own.or_else(|| site.bake().ok())?;
        let ground = site.ground;
        let floors = Floors { space: &space, ground: &ground };
        let stretched = |point: Point| Point { xz: point.xz * stretch, ..point };
        let resolve = |point: Point| floors.resolve(stretched(point));
        let start = PlayerSpawn {
            at: stretched(zone.start().at),
            spread: zone.start().spread * stretch,
            ..zone.start()
        };
        let npcs = zone.npcs.iter().map(|spawn| NpcSpawn {
            npc: spawn.npc.index() as u16,
            at: resolve(spawn.at),
            radians: spawn.turn.to_radians(),
        });
        let places = zone.places.iter().map(|it| QuestArea {
            name: it.name.clone(),
            at: resolve(it.at),
            radius: it.radius,
        });
        let portals = zone.portals.iter().map(|portal| Portal {
            to: portal.to.index(),
            at: resolve(portal.at),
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
            start,
            start_position: floors.resolve(start.at),
            start_footing: floors.footing(start.at, f32::INFINITY)?,
            npcs: npcs.collect(),
            places: places.collect(),
            portals: portals.collect(),
            bodies: BodyLayout::new(pack, zone, floors).map(Arc::new),
            ground,
            space,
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
        let first = (self.space.metres() - size - pitch * (grid - 1.0)) / 2.0;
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
    pub fn start(&self) -> Vec3 {
        self.start_position
    }

    /// The place to stand that is nearest to that.
    pub fn start_footing(&self) -> &Walker {
        &self.start_footing
    }

    /// Where in space a point of the zone's file is.
    pub fn resolve(&self, point: Point) -> Vec3 {
        self.floors().resolve(point)
    }

    /// The same, but a point without a height is on the storey of `near`, and not on the lowest.
    pub fn resolve_near(&self, point: Point, near: Vec3) -> Vec3 {
        let floors = self.space.floors(point.xz).into_iter().map(|floor| floor.position());
        let level = floors
            .filter(|_| point.y.is_none())
            .min_by_key(|floor| (floor.y - near.y).abs().to_bits());
        level.unwrap_or_else(|| self.resolve(point))
    }

    /// The height of the floor at `point`, on the storey of `near`.
    pub fn floor_height(&self, point: Vec2, near: Vec3) -> f32 {
        self.floors().height_near(point, near)
    }

    /// Whether `point` is in a circle on the floor, and not on a storey above or below it.
    #[inline]
    pub fn is_within(&self, centre: Vec3, radius: f32, point: Vec3) -> bool {
        self.floors().is_within(centre, radius, point)
    }

    /// Whether a player at `point` is in the safe area around the start.
    #[inline]
    pub fn is_safe(&self, point: Vec3) -> bool {
        self.start.safe > 0.0 && self.is_within(self.start_position, self.start.safe, point)
    }

    /// The direction in which the start faces, if it has one and `point` is at it.
    pub fn start_outlook(&self, point: Vec3) -> Option<Vec2> {
        let degrees = self
            .start
            .turn
            .filter(|_| self.is_within(self.start_position, self.start.spread + 2.0, point))?;
        Some(degrees.to_radians().sin_cos().into())
    }

    /// The direction that leads from `point` away from the portals near it, if there are any.
    pub fn away_from_portals(&self, point: Vec3) -> Option<Vec2> {
        /// A few seconds' walk, after which a player has seen where they are.
        const NEAR_METRES: f32 = 24.0;
        let offsets = self.portals.iter().map(|portal| (point - portal.at).xz());
        let near = offsets.filter(|offset| offset.length() < NEAR_METRES);
        near.map(|offset| offset / offset.length_squared()).sum::<Vec2>().try_normalize()
    }

    /// The same as [`Self::resolve`] at the height of a character's eyes, unless the point has a height.
    pub fn viewpoint(&self, point: Point) -> Vec3 {
        at_height(point.xz, point.y.unwrap_or_else(|| self.resolve(point).y + EYE_METRES))
    }

    /// The way that a character would walk, or else what keeps it from there.
    pub fn route(&self, from: Point, to: Point) -> Result<Vec<Vec3>, String> {
        let obstructions =
            Obstructions { pack: &self.pack, zone: self.zone(), floors: self.floors() };
        let stand = |point: Point| {
            self.space
                .locate(point)
                .ok_or_else(|| format!("{point} {}", obstructions.at(self.resolve(point))))
        };
        let [from, to] = [stand(from)?, stand(to)?];
        self.space.route(&from, &to).ok_or_else(|| obstructions.between(&from, to.position()))
    }

    #[inline]
    fn floors(&self) -> Floors<'_> {
        Floors { space: &self.space, ground: &self.ground }
    }

    /// The props that stand from `min` up to, but not at, `max`.
    pub fn props_in(&self, min: Vec2, max: Vec2) -> Vec<PropInstance> {
        let scattered = self.scattered_props_in(min, max, |_, _| true);
        let mazes = self.maze_props().filter(|prop| props::is_within(prop.position.xz(), min, max));
        self.listed_props_in(min, max).chain(scattered).chain(mazes).collect()
    }

    /// Those of them that the zone's file lists.
    pub fn listed_props_in(&self, min: Vec2, max: Vec2) -> impl Iterator<Item = PropInstance> {
        self.placer().listed(min, max).filter(|prop| self.is_clear_of_mazes(prop))
    }

    /// Those of the scatters that are `wanted`, by their spacing and by how far their model reaches.
    pub fn scattered_props_in(
        &self,
        min: Vec2,
        max: Vec2,
        wanted: impl Fn(f32, f32) -> bool,
    ) -> impl Iterator<Item = PropInstance> {
        let scattered = self.placer().scattered(min, max, move |scatter, asset| {
            wanted(scatter.spacing, asset.reach() * asset.scale)
        });
        scattered.filter(|prop| self.is_clear_of_mazes(prop))
    }

    /// All that are not scattered.
    pub fn fixed_props(&self) -> Vec<PropInstance> {
        self.listed_props_in(Vec2::MIN, Vec2::MAX).chain(self.maze_props()).collect()
    }

    fn is_clear_of_mazes(&self, prop: &PropInstance) -> bool {
        let is_clear =
            |middle: Vec2| (prop.position.xz() - middle).abs().max_element() > MAZE_METRES / 2.0;
        self.maze_middles().all(is_clear)
    }

    /// How far a prop reaches from its foot.
    pub fn prop_reach(&self, prop: &PropInstance) -> f32 {
        self.pack.models[prop.model].reach() * prop.scale
    }

    /// The furthest that any scattered one does.
    pub fn scatter_reach(&self) -> f32 {
        let assets = self.zone().scatter.iter().map(|scatter| &self.pack.models[&scatter.model]);
        assets
            .map(|asset| asset.reach() * (asset.scale * PropPlacer::LARGEST_SCATTERED))
            .fold(0.0, f32::max)
    }

    fn placer(&self) -> PropPlacer<'_> {
        let metres = self.space.metres();
        PropPlacer {
            zone: self.zone(),
            models: &self.pack.models,
            ground: &self.ground,
            seed: self.seed,
            metres,
        }
    }

    fn maze_middles(&self) -> impl Iterator<Item = Vec2> {
        let half =
            self.zone().maze.as_ref().map_or(Vec2::ZERO, |maze| maze.plan.size.as_vec2() / 2.0);
        self.maze_origins.iter().map(move |origin| origin + half)
    }

    fn maze_props(&self) -> impl Iterator<Item = PropInstance> {
        let models = self.zone().maze.iter().flat_map(|maze| &maze.scenery);
        models.flat_map(|&model| {
            let at = move |middle| PropInstance {
                model,
                position: at_height(middle, 0.0),
                rotation: Quat::IDENTITY,
                scale: 1.0,
                is_compact: false,
            };
            self.maze_middles().map(at)
        })
    }
}
