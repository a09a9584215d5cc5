//! A copy of the little of a tile that is under a walker's feet.
//!
//! A crowd's tiles do not fit the processor's cache, and most steps stay within one polygon and one
//! square of terrain. Such a step reads only this, and gives the same bits as it would from the tile.

use glam::Vec2;

use crate::{
    grid::CELL_METRES,
    heights::HeightSquare,
    tile::{MAX_CORNERS, Plane, Tile},
};

#[derive(Clone, Copy)]
pub(crate) struct Foothold {
    origin: Vec2,
    /// The polygon's, with the first again in each place that is left over.
    corners: [[u8; 2]; MAX_CORNERS],
    floor: Floor,
}

#[derive(Clone, Copy)]
enum Floor {
    Built(Plane),
    Terrain(HeightSquare),
}

impl Foothold {
    /// At a point of the map that is on `polygon`.
    #[inline]
    pub(crate) fn at(tile: &Tile, polygon: u16, point: Vec2) -> Option<Self> {
        let polygon = &tile.polygons[usize::from(polygon)];
        let floor = match polygon.plane.checked_sub(1) {
            Some(plane) => Floor::Built(tile.planes[usize::from(plane)]),
            None => Floor::Terrain(tile.terrain.as_ref()?.square(point - tile.origin)),
        };
        let mut corners = polygon.corners;
        corners[polygon.count.into()..].fill(polygon.corners[0]);
        Some(Self { origin: tile.origin, corners, floor })
    }

    /// `None` for a point of the map that is beyond it.
    #[inline]
    pub(crate) fn height(&self, point: Vec2) -> Option<f32> {
        let local = point - self.origin;
        let corners = self.corners.map(|[x, z]| Vec2::new(x.into(), z.into()) * CELL_METRES);
        let is_inside = (0..MAX_CORNERS).fold(true, |is_inside, edge| {
            let from = corners[edge];
            is_inside & ((corners[(edge + 1) % MAX_CORNERS] - from).perp_dot(local - from) >= 0.0)
        });
        match &self.floor {
            _ if !is_inside => None,
            Floor::Built(plane) => Some(plane.height(local)),
            Floor::Terrain(square) => square.height(local),
        }
    }
}
