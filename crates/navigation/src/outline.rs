//! The mesh as a map shows it.

use glam::{Vec2, Vec3};

use crate::{Space, tile::EdgeLink};

/// One polygon of the mesh.
pub struct FloorPolygon {
    /// Each corner, and whether the edge from it to the next is where the walkable surface ends.
    pub corners: Vec<(Vec3, bool)>,
    pub is_terrain: bool,
}

impl Space {
    /// The polygons of the tiles that a box overlaps.
    pub fn polygons(&self, min: Vec2, max: Vec2) -> Vec<FloorPolygon> {
        let mut polygons = Vec::new();
        for tile in self.tiles_in(min, max).map(|index| self.tile(index)) {
            for (polygon, number) in tile.polygons.iter().zip(0..=u16::MAX) {
                let corners = polygon
                    .edges()
                    .map(|([from, _], link)| (tile.position(number, from), link == EdgeLink::WALL));
                polygons.push(FloorPolygon {
                    corners: corners.collect(),
                    is_terrain: polygon.plane == 0,
                });
            }
        }
        polygons
    }
}
