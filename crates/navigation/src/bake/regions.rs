//! Splitting a tile's cells into regions, none of which passes over or under itself.

use std::collections::BinaryHeap;

use glam::IVec2;

use super::surface::{NEXT_TILE, NO_CELL, Surface, SurfaceCell, column_index};
use crate::grid::{SIDES, TILE_CELLS};

const NO_REGION: u32 = u32::MAX;

/// A region of fewer cells that leads nowhere is a post's top or a gap in a heap, and is dropped.
const MIN_CELLS: usize = 8;

/// Cells that touch at a corner are on one floor if their heights are within this.
const DIAGONAL_METRES: f32 = 1.0;

pub(super) struct Regions<'a> {
    surface: &'a Surface,
    /// For each cell, its region.
    numbers: Vec<u32>,
    /// For each region, its cells.
    members: Vec<Vec<u32>>,
}

/// One region, as a flat picture.
pub(super) struct Region<'a> {
    pub(super) number: u32,
    regions: &'a Regions<'a>,
    /// For each column, the region's cell in it.
    columns: Vec<u32>,
}

/// What lies beyond a side of a cell.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Beyond {
    Wall,
    NextTile(usize),
    Region(u32),
}

impl<'a> Regions<'a> {
    pub(super) fn of(surface: &'a Surface) -> Self {
        let mut regions =
            Self { surface, numbers: vec![NO_REGION; surface.cells.len()], members: Vec::new() };
        let mut seeds: Vec<u32> = (0..surface.cells.len() as u32).collect();
        seeds.retain(|cell| surface.cells[*cell as usize].is_walkable);
        let has_storeys = surface.has_storeys();
        if has_storeys {
            seeds.sort_by_key(|cell| rank(&surface.cells[*cell as usize]));
        }
        for seed in seeds {
            if regions.numbers[seed as usize] == NO_REGION {
                let members =
                    if has_storeys { regions.flood_storey(seed) } else { regions.flood(seed) };
                regions.members.push(members);
            }
        }
        regions
    }

    pub(super) fn iter(&self) -> impl Iterator<Item = Region<'_>> {
        let regions = self.members.iter().zip(0..).map(|(members, number)| {
            let mut columns = vec![NO_CELL; (TILE_CELLS * TILE_CELLS) as usize];
            for cell in members {
                let column = column_index(self.surface.cells[*cell as usize].column);
                column.into_iter().for_each(|column| columns[column] = *cell);
            }
            Region { number, regions: self, columns }
        });
        regions.filter(|region| {
            let leads_on = |cell: &SurfaceCell| {
                (0..4).any(|side| {
                    !matches!(region.beyond(cell.column, side), None | Some(Beyond::Wall))
                })
            };
            self.members[region.number as usize].len() >= MIN_CELLS || region.cells().any(leads_on)
        })
    }

    /// All that is connected to `seed`.
    fn flood(&mut self, seed: u32) -> Vec<u32> {
        let number = self.members.len() as u32;
        let mut members = Vec::new();
        let mut pending = vec![seed];
        self.numbers[seed as usize] = number;
        while let Some(cell) = pending.pop() {
            members.push(cell);
            for next in (0..4).filter_map(|side| self.surface.neighbour(cell, side)) {
                if std::mem::replace(&mut self.numbers[next as usize], number) == NO_REGION {
                    pending.push(next);
                }
            }
        }
        members
    }

    /// The same, as far as it stays clear of itself. The lowest cells come first, so that the ground
    /// stays whole under a bridge.
    fn flood_storey(&mut self, seed: u32) -> Vec<u32> {
        let number = self.members.len() as u32;
        let cells = &self.surface.cells;
        let mut members = Vec::new();
        let mut columns = vec![NO_CELL; (TILE_CELLS * TILE_CELLS) as usize];
        let mut pending = BinaryHeap::from([(0, seed)]);
        while let Some((_, index)) = pending.pop() {
            let cell = &cells[index as usize];
            let taken = |offset: IVec2| {
                column_index(cell.column + offset)
                    .map(|column| columns[column])
                    .filter(|other| *other != NO_CELL)
            };
            let fits = |side: usize| {
                let diagonal = taken(SIDES[side] + SIDES[(side + 1) % 4]);
                taken(SIDES[side]).is_none_or(|other| other == cell.neighbours[side])
                    && diagonal.is_none_or(|other| {
                        (cells[other as usize].height - cell.height).abs() < DIAGONAL_METRES
                    })
            };
            if self.numbers[index as usize] != NO_REGION
                || taken(IVec2::ZERO).is_some()
                || !(0..4).all(fits)
            {
                continue;
            }
            self.numbers[index as usize] = number;
            column_index(cell.column).into_iter().for_each(|column| columns[column] = index);
            members.push(index);
            let next = (0..4).filter_map(|side| self.surface.neighbour(index, side));
            let next = next.filter(|next| self.numbers[*next as usize] == NO_REGION);
            pending.extend(next.map(|next| (-rank(&cells[next as usize]), next)));
        }
        members
    }
}

/// The order in which cells join a region.
fn rank(cell: &SurfaceCell) -> i32 {
    if cell.is_terrain { -i32::MAX } else { (cell.height * 16.0) as i32 }
}

impl Region<'_> {
    pub(super) fn cells(&self) -> impl Iterator<Item = &SurfaceCell> {
        self.regions.members[self.number as usize]
            .iter()
            .map(|cell| &self.regions.surface.cells[*cell as usize])
    }

    /// What is beyond a side of the region's cell in `column`. `None` for more of the region.
    #[inline]
    pub(super) fn beyond(&self, column: IVec2, side: usize) -> Option<Beyond> {
        if self.cell(column + SIDES[side]).is_some() {
            return None;
        }
        Some(match self.cell(column)?.neighbours[side] {
            NEXT_TILE => Beyond::NextTile(side),
            next => match self.regions.numbers.get(next as usize) {
                None | Some(&NO_REGION) => Beyond::Wall,
                Some(number) => Beyond::Region(*number),
            },
        })
    }

    /// The region at a corner of cells.
    #[inline]
    pub(super) fn sample(&self, corner: IVec2) -> CornerSample {
        let mut sample = CornerSample { height: 0.0, cells: 0, is_terrain: true };
        for cell in [IVec2::ZERO, IVec2::X, IVec2::Y, IVec2::ONE]
            .into_iter()
            .filter_map(|back| self.cell(corner - back))
        {
            sample.height += cell.height;
            sample.cells += 1;
            sample.is_terrain &= cell.is_terrain;
        }
        CornerSample { height: sample.height / f32::from(sample.cells.max(1)), ..sample }
    }

    #[inline]
    fn cell(&self, column: IVec2) -> Option<&SurfaceCell> {
        self.regions.surface.cells.get(self.columns[column_index(column)?] as usize)
    }
}

#[derive(Clone, Copy)]
pub(super) struct CornerSample {
    pub(super) height: f32,
    /// How many of the four that meet there are the region's.
    pub(super) cells: u8,
    pub(super) is_terrain: bool,
}
