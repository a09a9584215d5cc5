//! Regions, and positions as they travel.
//!
//! x grows to the east and z to the south, each from 0 to the zone's size, and y is up. A `Vec2` is a
//! point of the map, `(x, z)`.

use std::f32::consts::TAU;

use glam::{Vec2, Vec3, Vec3Swizzles};
use serde::{Deserialize, Serialize};

use crate::ZoneId;

/// The side of a region.
pub const REGION_METRES: f32 = 32.0;

/// Steps along a region's side: 11 bits, which is 16 mm.
const STEPS: u32 = 2048;
const STEPS_PER_METRE: f32 = STEPS as f32 / REGION_METRES;

/// Steps of the same size in one layer of height, which is 16 m. The layer goes in a byte of its own,
/// which the movements in it share.
const LAYER_STEPS: u32 = 1024;

/// The bottom of the first layer. Level ground at 0 is in the middle of one.
const LOWEST_METRES: f32 = -1032.0;

/// A region's column and row within its zone.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Cell {
    pub z: u8,
    pub x: u8,
}

impl Cell {
    /// The one that holds a point of the map.
    #[inline]
    pub fn of(point: Vec2) -> Self {
        let cell = point / REGION_METRES;
        Self { x: cell.x as u8, z: cell.y as u8 }
    }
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
        let cell = |corner: Vec2| Cell::of(corner.min(Vec2::splat(zone_metres - 0.01)));
        Self { min: cell(centre - reach), max: cell(centre + reach) }
    }

    /// The far ring of anyone in `cell`, with all that is inside it. It may reach past a zone's edge.
    pub fn far_ring(cell: Cell) -> Self {
        let reach = (crate::limits::FAR_METRES / REGION_METRES).ceil() as u8;
        Self {
            min: Cell { x: cell.x.saturating_sub(reach), z: cell.z.saturating_sub(reach) },
            max: Cell { x: cell.x.saturating_add(reach), z: cell.z.saturating_add(reach) },
        }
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
pub struct RegionPosition {
    /// x, z, and the height within the layer.
    pub(crate) bits: [u8; 4],
    pub(crate) layer: u8,
}

impl RegionPosition {
    /// The region that holds `position`, and the position within that.
    #[inline]
    pub fn of(position: Vec3) -> (Cell, Self) {
        let steps = |metres: f32| ((metres * STEPS_PER_METRE) as u32).min(256 * STEPS - 1);
        let x = steps(position.x);
        let z = steps(position.z);
        let y = (((position.y - LOWEST_METRES) * STEPS_PER_METRE + 0.5) as u32)
            .min(256 * LAYER_STEPS - 1);
        let bits = (x % STEPS + (z % STEPS + y % LAYER_STEPS * STEPS) * STEPS).to_le_bytes();
        (
            Cell { x: (x / STEPS) as u8, z: (z / STEPS) as u8 },
            Self { bits, layer: (y / LAYER_STEPS) as u8 },
        )
    }

    /// The position that this stands for in `cell`.
    #[inline]
    pub fn within(self, cell: Cell) -> Vec3 {
        let bits = u32::from_le_bytes(self.bits);
        let y = bits / (STEPS * STEPS) + u32::from(self.layer) * LAYER_STEPS;
        let steps =
            Vec3::new((bits % STEPS) as f32 + 0.5, y as f32, (bits / STEPS % STEPS) as f32 + 0.5);
        let corner = Vec2::new(cell.x.into(), cell.z.into()) * REGION_METRES;
        Vec3::new(corner.x, LOWEST_METRES, corner.y) + steps / STEPS_PER_METRE
    }
}

/// A point as people write it: `[x, y, z]`, or `[x, z]` for the lowest place there to stand on.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "Vec<f32>", into = "Vec<f32>")]
pub struct Point {
    pub xz: Vec2,
    pub y: Option<f32>,
}

impl Point {
    pub fn is_finite(self) -> bool {
        self.xz.is_finite() && self.y.is_none_or(f32::is_finite)
    }

    /// Without a height, that along the map.
    #[inline]
    pub fn distance(self, other: impl Into<Self>) -> f32 {
        let other = other.into();
        let rise = self.y.zip(other.y).map_or(0.0, |(own, other)| own - other);
        (self.xz - other.xz).extend(rise).length()
    }
}

impl From<Vec2> for Point {
    fn from(xz: Vec2) -> Self {
        Self { xz, y: None }
    }
}

impl From<Vec3> for Point {
    fn from(position: Vec3) -> Self {
        Self { xz: position.xz(), y: Some(position.y) }
    }
}

impl TryFrom<Vec<f32>> for Point {
    type Error = String;

    fn try_from(numbers: Vec<f32>) -> Result<Self, String> {
        match numbers[..] {
            [x, z] => Ok(Vec2::new(x, z).into()),
            [x, y, z] => Ok(Vec3::new(x, y, z).into()),
            _ => Err(format!(
                "a point is [x, y, z] or [x, z], and this has {} numbers",
                numbers.len()
            )),
        }
    }
}

impl From<Point> for Vec<f32> {
    fn from(point: Point) -> Self {
        [Some(point.xz.x), point.y, Some(point.xz.y)].into_iter().flatten().collect()
    }
}

impl std::fmt::Display for Point {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        let rounded = Vec::from(*self)
            .into_iter()
            .map(|metres| ((metres * 100.0).round() / 100.0 + 0.0).to_string());
        write!(out, "[{}]", rounded.collect::<Vec<_>>().join(", "))
    }
}

/// All that the movement step needs to know of a character.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct WalkerState {
    pub position: Vec3,
    /// The polygon of the navigation mesh on which it stands, or last stood.
    pub polygon: u32,
    pub flight: Option<Flight>,
}

/// The state of a character that has left the navigation mesh.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Flight {
    /// Where it last stood on the mesh.
    pub takeoff: Vec3,
    /// Metres a second upwards. It is exactly 0 on a floor.
    pub rise: f32,
    /// The height that it has slid down to, and the ticks for which it has been stuck there.
    pub lowest: f32,
    pub stranded_ticks: u8,
    pub can_jump: bool,
}

impl Flight {
    pub fn leaving(takeoff: Vec3) -> Self {
        Self { takeoff, rise: 0.0, lowest: takeoff.y, stranded_ticks: 0, can_jump: true }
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
