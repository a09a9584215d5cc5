//! A zone instance laid out: the same on every machine that has the pack and the spec.

use std::{f32::consts::TAU, sync::Arc};

use geometry::{Obstacle, Terrain, noise, scatter_hash};
use glam::Vec2;
use protocol::{calls::world::ZoneSpec, limits::ZONE_METRES};

use super::{Ground, Habitat, MOST_MONSTERS, SMALLEST_METRES, Scatter, Start, Zone};
use crate::{Collider, Pack};

/// The width of a patch of scattered props.
const PATCH_METRES: f32 = 19.0;

/// Random points that are tried before a search for free ground turns systematic.
const ATTEMPTS: usize = 24;

/// A prop in its place.
#[derive(Clone, Copy, Debug)]
pub struct Placed {
    /// Its position in [`Pack::figures`].
    pub figure: usize,
    pub position: Vec2,
    pub radians: f32,
    /// Including the figure's own.
    pub scale: f32,
}

#[derive(Debug)]
pub struct Layout {
    pack: Arc<Pack>,
    spec: ZoneSpec,
    zone: usize,
    seed: u32,
    stretch: f32,
    start: Start,
    pub ground: Ground,
    pub terrain: Terrain,
}

impl Layout {
    /// `None` when the pack has no such zone, or the spec asks for too much.
    pub fn new(pack: &Arc<Pack>, spec: &ZoneSpec) -> Option<Self> {
        let index = pack.zones.position(&spec.name)?;
        let zone = &pack.zones.items()[index];
        let metres = spec.metres.unwrap_or(zone.metres);
        if !(SMALLEST_METRES..=ZONE_METRES).contains(&metres) || spec.monsters > Some(MOST_MONSTERS)
        {
            return None;
        }
        let (seed, stretch) = (zone.seed.wrapping_add(spec.seed as u32), metres / zone.metres);
        let mut layout = Self {
            pack: pack.clone(),
            spec: spec.clone(),
            zone: index,
            seed,
            stretch,
            start: Start {
                at: zone.start.at * stretch,
                spread: zone.start.spread * stretch,
                ..zone.start
            },
            ground: Ground::new(zone, seed, stretch),
            terrain: Terrain::new(metres, &[]),
        };
        layout.terrain = Terrain::new(metres, &layout.obstacles());
        Some(layout)
    }

    pub fn pack(&self) -> &Arc<Pack> {
        &self.pack
    }

    pub fn spec(&self) -> &ZoneSpec {
        &self.spec
    }

    #[inline]
    pub fn zone(&self) -> &Zone {
        &self.pack.zones.items()[self.zone]
    }

    /// The middle of where players arrive.
    pub fn start(&self) -> Vec2 {
        self.start.at
    }

    /// Whether a player at `point` is out of harm's way.
    #[inline]
    pub fn is_safe(&self, point: Vec2) -> bool {
        point.distance_squared(self.start.at) < self.start.safe.powi(2)
    }

    /// Somewhere for a player to arrive.
    pub fn arrival(&self, random: &mut fastrand::Rng) -> Vec2 {
        self.free_point(self.start.at, self.start.spread, random)
    }

    /// Each monster's position in [`Pack::monsters`], and its home.
    pub fn homes(&self, random: &mut fastrand::Rng) -> Vec<(u8, Vec2)> {
        let camps = &self.zone().camps;
        let written: u64 =
            camps.iter().filter(|camp| camp.at.is_none()).map(|camp| u64::from(camp.count)).sum();
        let wanted = self.spec.monsters.map_or(written, u64::from);
        let (mut homes, mut roaming_so_far) = (Vec::new(), 0);
        for camp in camps {
            let (centre, radius, count) = match camp.at {
                Some(at) => (at * self.stretch, camp.radius, u64::from(camp.count)),
                None => {
                    // Scaling the running total makes the shares add up exactly.
                    let before = roaming_so_far * wanted / written;
                    roaming_so_far += u64::from(camp.count);
                    (self.start.at, f32::INFINITY, roaming_so_far * wanted / written - before)
                }
            };
            homes
                .extend((0..count).map(|_| {
                    (camp.monster.index() as u8, self.free_point(centre, radius, random))
                }));
        }
        homes
    }

    /// A point to stand on, within `radius` of `centre` if there is one.
    pub fn free_point(&self, centre: Vec2, radius: f32, random: &mut fastrand::Rng) -> Vec2 {
        let metres = self.terrain.metres();
        let (min, max) =
            ((centre - radius).max(Vec2::ZERO), (centre + radius).min(Vec2::splat(metres)));
        let guesses =
            std::iter::repeat_with(|| min + (max - min) * Vec2::new(random.f32(), random.f32()));
        // A sunflower's spiral covers the ground evenly, from the centre outwards.
        let spiral = (0..(metres * metres) as u32)
            .map(|seed| centre + Vec2::from_angle(seed as f32 * 2.4) * (seed as f32).sqrt());
        let near = guesses.take(ATTEMPTS).filter(|point| point.distance(centre) <= radius);
        near.chain(spiral).find(|point| self.terrain.is_free(*point)).unwrap_or(centre)
    }

    /// The props that stand from `min` up to, but not at, `max`.
    pub fn props_in(&self, min: Vec2, max: Vec2) -> Vec<Placed> {
        self.props(min, max, |_| true)
    }

    fn obstacles(&self) -> Vec<Obstacle> {
        let figures = self.pack.figures.items();
        let solid = self.props(Vec2::ZERO, Vec2::splat(self.terrain.metres()), |figure| {
            figures[figure].collider.is_some()
        });
        let props = solid.into_iter().filter_map(|prop| match figures[prop.figure].collider? {
            Collider::Radius(radius) => Some(Obstacle::circle(prop.position, radius * prop.scale)),
            Collider::Size(size) => {
                Some(Obstacle::block(prop.position, size * prop.scale, prop.radians))
            }
        });
        props
            .chain(self.ground.ponds.iter().map(|pond| Obstacle::circle(pond.at, pond.radius)))
            .collect()
    }

    fn props(&self, min: Vec2, max: Vec2, wanted: impl Fn(usize) -> bool) -> Vec<Placed> {
        let zone = self.zone();
        let written =
            zone.props.iter().filter(|prop| wanted(prop.model.index())).map(|prop| Placed {
                figure: prop.model.index(),
                position: prop.at * self.stretch,
                radians: prop.turn.to_radians(),
                scale: prop.scale.unwrap_or(1.0) * self.pack.figures[&prop.model].scale,
            });
        let layers =
            zone.scatter.iter().zip(1..).filter(|(scatter, _)| wanted(scatter.model.index()));
        let scattered = layers.flat_map(|(scatter, layer)| {
            let (first, last) = (
                (min / scatter.spacing).floor().as_ivec2(),
                (max / scatter.spacing).floor().as_ivec2(),
            );
            (first.y..=last.y).flat_map(move |z| {
                (first.x..=last.x).filter_map(move |x| self.sprout(scatter, layer, x, z))
            })
        });
        written
            .chain(scattered)
            .filter(|prop| prop.position.cmpge(min).all() && prop.position.cmplt(max).all())
            .collect()
    }

    /// The prop, if any, in one square of a scatter's grid.
    fn sprout(&self, scatter: &Scatter, layer: u32, x: i32, z: i32) -> Option<Placed> {
        let seed = self.seed.wrapping_add(layer << 8);
        let roll = |purpose: u32| scatter_hash(seed.wrapping_add(purpose), x, z);
        let position = (Vec2::new(x as f32, z as f32) + 0.1 + 0.8 * Vec2::new(roll(1), roll(2)))
            * scatter.spacing;
        if 0.5 + 0.5 * noise(seed, position / PATCH_METRES) + 0.3 * (roll(3) - 0.5)
            > scatter.cover * 1.15
        {
            return None;
        }
        let figure = &self.pack.figures[&scatter.model];
        let inside =
            position.min_element() >= 0.0 && position.max_element() < self.terrain.metres();
        let water = self.ground.to_water(position);
        let suits = match scatter.on {
            Habitat::Rim => !inside,
            Habitat::Water => inside && water < -1.0,
            Habitat::Shore => {
                inside && (-0.4..0.8).contains(&water) && self.ground.to_path(position) > 0.5
            }
            Habitat::Land if figure.collider.is_some() => {
                inside
                    && water > 2.5
                    && self.ground.to_clearing(position) > 0.0
                    && self.ground.to_path(position) > 2.0
            }
            Habitat::Land => inside && water > 1.5 && self.ground.to_path(position) > 0.4,
        };
        let scale = figure.scale * (0.8 + 0.4 * roll(4));
        suits.then(|| Placed {
            figure: scatter.model.index(),
            position,
            radians: roll(5) * TAU,
            scale,
        })
    }
}
