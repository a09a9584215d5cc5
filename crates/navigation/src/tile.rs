//! One tile: its part of the navigation mesh, its terrain and the solids that reach into it.

use glam::{Vec2, Vec3};
use serde::{Deserialize, Serialize};

use crate::{
    HeightGrid, Placement,
    grid::{CELL_METRES, TILE_METRES},
    occupancy::Occupancy,
};

/// The most that a polygon has, which keeps it within half a cache line.
pub(crate) const MAX_CORNERS: usize = 6;

/// What lies beyond a polygon's edge.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct EdgeLink(u16);

impl EdgeLink {
    pub(crate) const WALL: Self = Self(0);
    /// The next tile, as far as that has a polygon there.
    pub(crate) const BORDER: Self = Self(1);
    pub(crate) const MAX_POLYGONS: usize = u16::MAX as usize - 2;

    pub(crate) fn to(polygon: usize) -> Self {
        Self(polygon as u16 + 2)
    }

    #[inline]
    pub(crate) fn polygon(self) -> Option<u16> {
        self.0.checked_sub(2)
    }
}

/// A convex piece of walkable surface. Its inside is where each edge's `perp` points.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
#[repr(align(32))]
pub(crate) struct Polygon {
    /// In cells from the tile's north-west corner.
    pub(crate) corners: [[u8; 2]; MAX_CORNERS],
    /// For the edge from each corner to the next.
    pub(crate) links: [EdgeLink; MAX_CORNERS],
    pub(crate) count: u8,
    /// One more than its position in [`Tile::planes`]. At 0 it follows the terrain.
    pub(crate) plane: u16,
    /// Shared by the polygons that are connected within the tile.
    pub(crate) island: u16,
}

impl Polygon {
    /// In metres from the tile's corner. `index` may be one past the last.
    #[inline]
    pub(crate) fn corner(&self, index: usize) -> Vec2 {
        let [x, z] = self.corners[if index < self.count.into() { index } else { 0 }];
        Vec2::new(x.into(), z.into()) * CELL_METRES
    }

    /// Each edge's two ends, and what lies beyond it.
    #[inline]
    pub(crate) fn edges(&self) -> impl Iterator<Item = ([Vec2; 2], EdgeLink)> {
        (0..usize::from(self.count))
            .map(|edge| ([self.corner(edge), self.corner(edge + 1)], self.links[edge]))
    }

    #[inline]
    pub(crate) fn contains(&self, point: Vec2) -> bool {
        self.edges().all(|([from, to], _)| (to - from).perp_dot(point - from) >= 0.0)
    }

    /// The point of it that is nearest to `point`.
    pub(crate) fn nearest(&self, point: Vec2) -> Vec2 {
        if self.contains(point) {
            return point;
        }
        let on_edge = |([from, to], _): ([Vec2; 2], _)| {
            from.lerp(
                to,
                ((point - from).dot(to - from) / from.distance_squared(to)).clamp(0.0, 1.0),
            )
        };
        let nearest =
            self.edges().map(on_edge).min_by_key(|at| at.distance_squared(point).to_bits());
        nearest.unwrap_or(point)
    }

    pub(crate) fn centre(&self) -> Vec2 {
        self.edges().map(|([corner, _], _)| corner).sum::<Vec2>() / f32::from(self.count)
    }
}

/// The height of a polygon that is not on the terrain.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct Plane {
    /// The height at the tile's corner, and the rise in a metre along each axis.
    pub(crate) base: f32,
    pub(crate) rise: Vec2,
    /// Those of the polygon's corners. A sliver's plane is too steep to trust beyond them.
    pub(crate) range: [f32; 2],
}

impl Plane {
    #[inline]
    pub(crate) fn height(&self, point: Vec2) -> f32 {
        (self.base + self.rise.dot(point)).max(self.range[0]).min(self.range[1])
    }
}

/// A polygon's edge along a side of its tile.
#[derive(Clone, Copy, Debug)]
pub(crate) struct BorderEdge {
    pub(crate) polygon: u16,
    /// A position in [`SIDES`].
    pub(crate) side: usize,
    /// Where it begins and ends along that side, the lesser first.
    pub(crate) span: [f32; 2],
}

impl BorderEdge {
    pub(crate) fn new(polygon: u16, [from, to]: [Vec2; 2]) -> Self {
        let (side, ends) = match to - from {
            run if run.y > 0.0 => (0, [from.y, to.y]),
            run if run.x < 0.0 => (1, [to.x, from.x]),
            run if run.y < 0.0 => (2, [to.y, from.y]),
            _ => (3, [from.x, to.x]),
        };
        Self { polygon, side, span: ends }
    }

    /// The point that is `along` its side.
    pub(crate) fn point(&self, along: f32) -> Vec2 {
        let across = if self.side < 2 { TILE_METRES } else { 0.0 };
        if self.side.is_multiple_of(2) {
            Vec2::new(across, along)
        } else {
            Vec2::new(along, across)
        }
    }
}

#[derive(Debug, Default, Serialize, Deserialize)]
// What every step and ray reads comes first, and so shares two cache lines.
#[repr(C)]
pub(crate) struct Tile {
    /// Its position among the zone's tiles, row by row.
    #[serde(skip)]
    pub(crate) index: u16,
    /// Its north-west corner.
    #[serde(skip)]
    pub(crate) origin: Vec2,
    pub(crate) polygons: Vec<Polygon>,
    pub(crate) terrain: Option<HeightGrid>,
    pub(crate) planes: Vec<Plane>,
    pub(crate) solids: Vec<Placement>,
    /// The box around each of `solids`.
    #[serde(skip)]
    pub(crate) bounds: Vec<[Vec3; 2]>,
    #[serde(skip)]
    pub(crate) occupancy: Occupancy,
    #[serde(skip)]
    pub(crate) borders: Vec<BorderEdge>,
}

impl Tile {
    /// The height of a polygon at a point, which counts from the tile's corner.
    #[inline]
    pub(crate) fn height(&self, polygon: u16, point: Vec2) -> f32 {
        match self.polygons[usize::from(polygon)].plane.checked_sub(1) {
            Some(plane) => self.planes[usize::from(plane)].height(point),
            None => self.terrain.as_ref().map_or(0.0, |terrain| terrain.height(point)),
        }
    }

    /// The same point in the world.
    #[inline]
    pub(crate) fn position(&self, polygon: u16, point: Vec2) -> Vec3 {
        crate::at_height(self.origin + point, self.height(polygon, point))
    }
}
