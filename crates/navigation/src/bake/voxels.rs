//! Voxelising a tile's meshes, to find where a character has room to stand.

use glam::{IVec2, Vec2, Vec3};
use rerecast::{Aabb3d, AreaType, CompactHeightfield, HeightfieldBuilder, Span};

use super::stairs;
use crate::{
    Placement, SpaceSettings,
    agent::least_upward,
    grid::{CELL_METRES, TILE_CELLS},
    tile::Tile,
};

/// A voxel's height, unless the tile is too tall for 16 bits of these.
const LAYER_METRES: f32 = 0.02;
const MAX_LAYERS: f32 = 60_000.0;

/// The floors of a tile and of a margin around it, less what is within a radius of a wall or a ledge.
pub(super) struct Voxels {
    pub(super) field: CompactHeightfield,
    /// Cells between the field's edge and the tile's.
    pub(super) margin: i32,
}

impl Voxels {
    pub(super) fn of(tile: &Tile, meshes: &[&Placement], settings: &SpaceSettings) -> Option<Self> {
        let agent = &settings.agent;
        let radius = (agent.radius / CELL_METRES).round().max(1.0) as u16;
        let margin = i32::from(radius) + i32::from(stairs::TREAD_CELLS);
        let heights = meshes
            .iter()
            .flat_map(|solid| solid.bounds(settings.shape(solid)).map(|corner| corner.y));
        let heights = heights.chain(tile.terrain.iter().flat_map(|terrain| terrain.range()));
        let (low, high) =
            heights.fold((f32::MAX, f32::MIN), |(low, high), y| (low.min(y), high.max(y)));
        let layer = LAYER_METRES.max((high - low + 4.0) / MAX_LAYERS);
        // Round heights fall in the middle of a layer, so that they come out again as they were.
        let base = low.floor() - 1.0 - layer / 2.0;
        let near = -margin as f32 * CELL_METRES;
        let far = (TILE_CELLS + margin) as f32 * CELL_METRES;
        let aabb = Aabb3d { min: [near, base, near].into(), max: [far, high + 1.0, far].into() };
        let mut field =
            HeightfieldBuilder { aabb, cell_size: CELL_METRES, cell_height: layer }.build().ok()?;

        if let Some(terrain) = &tile.terrain {
            let side = TILE_CELLS + 2 * margin;
            for (column, index) in field.spans.iter_mut().zip(0..) {
                let centre = centre_of(IVec2::new(index % side, index / side) - margin);
                let max = ((terrain.height(centre) - base) / layer).ceil() as u16;
                let ground = Span { min: 0, max, area: AreaType::DEFAULT_WALKABLE, next: None };
                *column = Some(field.allocated_spans.insert(ground));
            }
        }
        let climb = (agent.step / layer).round() as u16;
        let riser = (stairs::riser_metres(agent) / layer).round() as u16;
        let headroom = (agent.height / layer).round() as u16 - 1;
        let upward = least_upward(agent.slope);
        let origin = crate::at_height(tile.origin, 0.0);
        for solid in meshes {
            for corners in solid.triangles(settings.shape(solid)) {
                let [a, b, c] = corners.map(|corner| corner - origin);
                // Floors are often exported facing down, and drawn from both sides.
                let is_floor = (b - a).cross(c - a).normalize_or(Vec3::X).y.abs() >= upward;
                let area =
                    if is_floor { AreaType::DEFAULT_WALKABLE } else { AreaType::NOT_WALKABLE };
                field
                    .rasterize_triangle(
                        [a, b, c].map(|corner| corner.to_array().into()),
                        area,
                        climb,
                    )
                    .ok()?;
            }
        }
        // Recast's filter of ledges is left out: it takes stairs for ledges, and eroding does its work.
        field.filter_low_hanging_walkable_obstacles(riser);
        field.filter_walkable_low_height_spans(headroom);
        let mut field = field.into_compact(headroom, riser).ok()?;
        stairs::cut_ledges(&mut field, climb.max(1).into(), agent);
        field.erode_walkable_area(radius);
        Some(Self { field, margin })
    }

    /// The height of the floor with this index.
    pub(super) fn height(&self, span: usize) -> f32 {
        self.field.aabb.min.y + (f32::from(self.field.spans[span].y) - 0.5) * self.field.cell_height
    }
}

/// In metres from the tile's corner.
#[inline]
pub(super) fn centre_of(cell: IVec2) -> Vec2 {
    (cell.as_vec2() + 0.5) * CELL_METRES
}
