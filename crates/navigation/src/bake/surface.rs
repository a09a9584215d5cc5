//! The cells of a tile that can be stood on, and which of them adjoin.

use glam::{IVec2, Vec2, Vec3Swizzles};

use super::voxels::{Voxels, centre_of};
use crate::{
    Footprint, SpaceSettings,
    agent::least_upward,
    grid::{CELL_METRES, SIDES, TILE_CELLS, TILE_METRES},
    tile::Tile,
};

/// In place of a cell's index.
pub(super) const NO_CELL: u32 = u32::MAX;
/// The same, for a cell of the next tile. Where that is known to be blocked it is [`NO_CELL`], so that
/// both tiles end a wall at one point and leave no notch between them.
pub(super) const NEXT_TILE: u32 = u32::MAX - 1;

/// A floor within this of the terrain is the terrain.
const TERRAIN_METRES: f32 = 0.03;

#[derive(Clone, Copy)]
pub(super) struct SurfaceCell {
    pub(super) column: IVec2,
    pub(super) height: f32,
    pub(super) is_terrain: bool,
    pub(super) is_walkable: bool,
    /// For each of [`SIDES`], the index of the cell that is stepped onto.
    pub(super) neighbours: [u32; 4],
}

pub(super) struct Surface {
    pub(super) cells: Vec<SurfaceCell>,
    /// For each column, row by row, where its cells start, and then the end of the last.
    starts: Vec<u32>,
}

impl Surface {
    pub(super) fn of(tile: &Tile, settings: &SpaceSettings) -> Option<Self> {
        let is_mesh = |solid: &&crate::Placement| solid.footprint(settings.shape(solid)).is_none();
        let meshes: Vec<_> = tile.solids.iter().filter(is_mesh).collect();
        let mut surface = match meshes.is_empty() {
            true => Self::of_terrain(tile),
            false => Self::of_voxels(tile, &Voxels::of(tile, &meshes, settings)?),
        };
        surface.block_unwalkable(tile, settings);
        surface.block_obstacles(tile, settings);
        if !meshes.is_empty() {
            surface.smooth_steps();
        }
        Some(surface)
    }

    /// Whether any column has more than one cell.
    pub(super) fn has_storeys(&self) -> bool {
        self.starts.windows(2).any(|ends| ends[1] - ends[0] > 1)
    }

    /// The cell that can be stepped onto from one, towards a side.
    #[inline]
    pub(super) fn neighbour(&self, cell: u32, side: usize) -> Option<u32> {
        let next = self.cells[cell as usize].neighbours[side];
        self.cells.get(next as usize).is_some_and(|next| next.is_walkable).then_some(next)
    }

    fn of_terrain(tile: &Tile) -> Self {
        let Some(terrain) = &tile.terrain else {
            return Self { cells: Vec::new(), starts: vec![0; columns().count() + 1] };
        };
        let cell = |column: IVec2| SurfaceCell {
            column,
            height: terrain.height(centre_of(column)),
            is_terrain: true,
            is_walkable: true,
            neighbours: SIDES
                .map(|side| column_index(column + side).map_or(NEXT_TILE, |index| index as u32)),
        };
        Self {
            cells: columns().map(cell).collect(),
            starts: (0..=(TILE_CELLS * TILE_CELLS) as u32).collect(),
        }
    }

    fn of_voxels(tile: &Tile, voxels: &Voxels) -> Self {
        /// Recast's direction for each of [`SIDES`].
        const DIRECTIONS: [u8; 4] = [2, 1, 0, 3];
        let field = &voxels.field;
        let spans_of = |column: IVec2| {
            let at = column + voxels.margin;
            field.cell_at(at.x as u16, at.y as u16).index_range()
        };
        let mut starts = vec![0];
        starts.extend(columns().scan(0, |count, column| {
            *count += spans_of(column).len() as u32;
            Some(*count)
        }));
        let mut cells = Vec::new();
        for column in columns() {
            let ground = tile.terrain.as_ref().map(|terrain| terrain.height(centre_of(column)));
            for span in spans_of(column) {
                let neighbour = |side: usize| {
                    let Some(layer) = field.spans[span].con(DIRECTIONS[side]) else {
                        return NO_CELL;
                    };
                    match column_index(column + SIDES[side]) {
                        Some(next) => starts[next] + u32::from(layer),
                        None if field.areas
                            [spans_of(column + SIDES[side]).start + usize::from(layer)]
                        .is_walkable() =>
                        {
                            NEXT_TILE
                        }
                        None => NO_CELL,
                    }
                };
                let height = voxels.height(span);
                let ground = ground.filter(|ground| {
                    (height - ground).abs() <= TERRAIN_METRES.max(field.cell_height)
                });
                cells.push(SurfaceCell {
                    column,
                    height: ground.unwrap_or(height),
                    is_terrain: ground.is_some(),
                    is_walkable: field.areas[span].is_walkable(),
                    neighbours: std::array::from_fn(neighbour),
                });
            }
        }
        Self { cells, starts }
    }

    /// Takes out steep terrain, deep water and the zone's edge.
    fn block_unwalkable(&mut self, tile: &Tile, settings: &SpaceSettings) {
        let min = Vec2::splat(settings.agent.radius) - tile.origin;
        let max = Vec2::splat(settings.metres - settings.agent.radius) - tile.origin;
        let deepest = settings.water.map_or(f32::MIN, |water| water - settings.agent.wade);
        let steepest = settings
            .terrain
            .map_or(0.0, |terrain| least_upward(terrain.slope).max(1e-3).powi(-2) - 1.0);
        for cell in &mut self.cells {
            let centre = centre_of(cell.column);
            let is_steep =
                |terrain: &crate::HeightGrid| terrain.surface(centre).1.length_squared() > steepest;
            cell.is_walkable &= (centre.cmpge(min) & centre.cmple(max)).all()
                && cell.height >= deepest
                && !(cell.is_terrain && tile.terrain.as_ref().is_some_and(is_steep));
        }
    }

    /// Takes out ponds and simple colliders. Measuring to these is exact, and cheaper than voxelising.
    fn block_obstacles(&mut self, tile: &Tile, settings: &SpaceSettings) {
        let agent = &settings.agent;
        for (centre, radius) in &settings.ponds {
            self.block(Footprint::circle(*centre, *radius), tile.origin, agent.radius, |cell| {
                cell.is_terrain
            });
        }
        for solid in &tile.solids {
            let shape = settings.shape(solid);
            let Some(footprint) = solid.footprint(shape) else { continue };
            let [_, top] = solid.bounds(shape);
            let foot = solid.position;
            // What stands on a slope blocks the ground all round it, however that rises and falls.
            let is_planted = tile.terrain.as_ref().is_some_and(|terrain| {
                let local = foot.xz() - tile.origin;
                let beyond = local.distance(local.clamp(Vec2::ZERO, Vec2::splat(TILE_METRES)));
                (terrain.height(local) - foot.y).abs() <= agent.step + beyond
            });
            self.block(footprint, tile.origin, agent.radius, |cell| {
                cell.is_terrain && is_planted
                    || cell.height < top.y && cell.height + agent.height > foot.y
            });
        }
    }

    /// Takes out the `affected` cells that are within `metres` of a footprint.
    fn block(
        &mut self,
        footprint: Footprint,
        origin: Vec2,
        metres: f32,
        affected: impl Fn(&SurfaceCell) -> bool,
    ) {
        let (min, max) = footprint.bounds(metres);
        let first = ((min - origin) / CELL_METRES - 1.0).as_ivec2().max(IVec2::ZERO);
        let last =
            ((max - origin) / CELL_METRES + 1.0).as_ivec2().min(IVec2::splat(TILE_CELLS - 1));
        let is_blocked = |column: IVec2| footprint.distance(origin + centre_of(column)) < metres;
        for column in
            itertools::iproduct!(first.y..=last.y, first.x..=last.x).map(|(z, x)| IVec2::new(x, z))
        {
            let index = (column.y * TILE_CELLS + column.x) as usize;
            let cells =
                &mut self.cells[self.starts[index] as usize..self.starts[index + 1] as usize];
            for cell in cells.iter_mut().filter(|cell| affected(cell)) {
                cell.is_walkable &= !is_blocked(column);
                for (next, side) in cell.neighbours.iter_mut().zip(SIDES) {
                    if *next == NEXT_TILE && is_blocked(column + side) {
                        *next = NO_CELL;
                    }
                }
            }
        }
    }

    /// Blurs the heights of what is built, which turns stairs into ramps and leaves floors level.
    fn smooth_steps(&mut self) {
        for sides in [[0, 2], [1, 3]] {
            let blurred = |cell: &SurfaceCell| match sides
                .map(|side| self.cells.get(cell.neighbours[side] as usize))
            {
                [Some(one), Some(other)] if !cell.is_terrain => {
                    (one.height + cell.height + other.height) / 3.0
                }
                _ => cell.height,
            };
            let heights: Vec<f32> = self.cells.iter().map(blurred).collect();
            self.cells.iter_mut().zip(heights).for_each(|(cell, height)| cell.height = height);
        }
    }
}

/// A column's position among the tile's, if it is one of them.
#[inline]
pub(super) fn column_index(column: IVec2) -> Option<usize> {
    let is_inside = (column.x as u32) < TILE_CELLS as u32 && (column.y as u32) < TILE_CELLS as u32;
    is_inside.then(|| (column.y * TILE_CELLS + column.x) as usize)
}

fn columns() -> impl Iterator<Item = IVec2> {
    (0..TILE_CELLS * TILE_CELLS).map(|index| IVec2::new(index % TILE_CELLS, index / TILE_CELLS))
}
