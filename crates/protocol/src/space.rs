//! Regions, and positions as they travel.
//!
//! The ground is a plane whose coordinates run from 0 to the zone's size. A `Vec2` holds `(x, z)`:
//! x grows to the east and z to the south.

use std::f32::consts::TAU;

use glam::Vec2;
use serde::{Deserialize, Serialize};

use crate::ZoneId;

/// The side of a region.
pub const REGION_METRES: f32 = 32.0;

/// Steps along a region's side: 12 bits, which is 8 mm.
const STEPS: u32 = 4096;
const STEPS_PER_METRE: f32 = STEPS as f32 / REGION_METRES;

/// A region's column and row within its zone.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Cell {
    pub z: u8,
    pub x: u8,
}

/// A region of one zone instance.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct RegionId {
    pub zone: ZoneId,
    pub cell: Cell,
}

impl std::hash::Hash for RegionId {
    // One word instead of three: fanning out a tick looks regions up a hundred thousand times.
    #[inline]
    fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
        let cell = u16::from_le_bytes([self.cell.x, self.cell.z]);
        state.write_u32(u32::from(self.zone.0) << 16 | u32::from(cell));
    }
}

/// A block of regions, both corners included.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct CellRect {
    min: Cell,
    max: Cell,
}

impl CellRect {
    /// The regions of a zone that a square reaching `reach` from `centre` overlaps.
    #[inline]
    pub fn around(centre: Vec2, reach: f32, zone_metres: f32) -> Self {
        let cell = |corner: Vec2| RegionPosition::of(corner.min(Vec2::splat(zone_metres - 0.01))).0;
        Self { min: cell(centre - reach), max: cell(centre + reach) }
    }

    #[inline]
    pub fn contains(self, cell: Cell) -> bool {
        (self.min.x..=self.max.x).contains(&cell.x) && (self.min.z..=self.max.z).contains(&cell.z)
    }

    pub fn cells(self) -> impl Iterator<Item = Cell> {
        let row = move |z| (self.min.x..=self.max.x).map(move |x| Cell { x, z });
        (self.min.z..=self.max.z).flat_map(row)
    }
}

/// A position within a region.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct RegionPosition(pub(crate) [u8; 3]);

impl RegionPosition {
    /// The region that holds `position`, and the position within that.
    #[inline]
    pub fn of(position: Vec2) -> (Cell, Self) {
        let steps = |metres: f32| ((metres * STEPS_PER_METRE) as u32).min(256 * STEPS - 1);
        let x = steps(position.x);
        let z = steps(position.y);
        let [low, middle, high, _] = (x % STEPS + z % STEPS * STEPS).to_le_bytes();
        (Cell { x: (x / STEPS) as u8, z: (z / STEPS) as u8 }, Self([low, middle, high]))
    }

    /// The position that this stands for in `cell`.
    #[inline]
    pub fn within(self, cell: Cell) -> Vec2 {
        let bits = u32::from_le_bytes([self.0[0], self.0[1], self.0[2], 0]);
        let steps = Vec2::new((bits % STEPS) as f32, (bits / STEPS) as f32);
        Vec2::new(cell.x.into(), cell.z.into()) * REGION_METRES + (steps + 0.5) / STEPS_PER_METRE
    }
}

/// A direction on the ground in 256ths of a turn, from south (+z) towards east (+x).
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Facing(pub u8);

impl Facing {
    pub const NORTH: Self = Self(128);

    #[inline]
    pub fn towards(direction: Vec2) -> Self {
        // This fit to the arc tangent is within a tenth of a step. Every walker needs it in every
        // tick, and plain arithmetic gives the same bits on every machine, which replays depend on.
        let size = direction.abs();
        let slope = size.min_element() / size.max_element().max(f32::MIN_POSITIVE);
        let within_octant = slope * (32.0 + (1.0 - slope) * (9.97 + 2.7 * slope));
        let within_quadrant = if size.x > size.y { 64.0 - within_octant } else { within_octant };
        let within_half = if direction.y < 0.0 { 128.0 - within_quadrant } else { within_quadrant };
        Self((within_half.copysign(direction.x) + 256.5) as u32 as u8)
    }

    pub fn radians(self) -> f32 {
        f32::from(self.0) * TAU / 256.0
    }

    pub fn direction(self) -> Vec2 {
        libm::sincosf(self.radians()).into()
    }
}
