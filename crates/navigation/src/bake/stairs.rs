//! Telling a flight of stairs from a ledge.
//!
//! Artists' kits often have risers that are higher than a step. A flight of them is a slope to whoever
//! climbs it, so it is walked if it is not too steep. A lone ledge of the same height is not.

use itertools::iproduct;
use rerecast::CompactHeightfield;

use crate::{Agent, grid::CELL_METRES};

/// The deepest tread, in cells, which leaves room for stairs that lie across the grid.
pub(super) const TREAD_CELLS: u8 = 6;

/// The highest riser of a flight.
pub(super) fn riser_metres(agent: &Agent) -> f32 {
    (agent.step * 1.5).min(0.7).max(agent.step)
}

/// A floor of a heightfield, and its column.
#[derive(Clone, Copy)]
struct Floor {
    x: i32,
    z: i32,
    span: usize,
}

/// Cuts each link of `field` that is higher than `climb` layers, unless it is on a flight of stairs.
pub(super) fn cut_ledges(field: &mut CompactHeightfield, climb: i32, agent: &Agent) {
    let rise_per_cell = libm::tanf(agent.slope.to_radians()) * CELL_METRES / field.cell_height;
    // A riser may lie anywhere within a cell, so a tread may measure one short.
    let is_gentle = |rise: i32, cells: u8| rise as f32 <= rise_per_cell * f32::from(cells + 1);
    let is_atop_a_riser = |floor: Floor| {
        (0..4).any(|downwards| {
            let Some((below, rise)) =
                next(field, floor, downwards).filter(|(_, rise)| *rise < -climb)
            else {
                return false;
            };
            let treads =
                [tread(field, below, downwards, -climb), tread(field, floor, downwards ^ 2, climb)];
            treads.into_iter().flatten().any(|cells| is_gentle(-rise, cells))
        })
    };
    let mut ledges = Vec::new();
    for (z, x) in iproduct!(0..field.height, 0..field.width) {
        for (span, direction) in iproduct!(field.cell_at(x, z).index_range(), 0..4) {
            let floor = Floor { x: x.into(), z: z.into(), span };
            // Where a riser crosses the grid it has corners, whose sides belong to it too.
            if let Some((other, rise)) = next(field, floor, direction)
                && rise.abs() > climb
                && !is_atop_a_riser(if rise > 0 { other } else { floor })
            {
                ledges.push((span, direction));
            }
        }
    }
    ledges.into_iter().for_each(|(span, direction)| field.spans[span].set_con(direction, None));
}

/// The floor that adjoins one, and the layers by which it is higher.
fn next(field: &CompactHeightfield, floor: Floor, direction: u8) -> Option<(Floor, i32)> {
    let link = field.spans[floor.span].con(direction)?;
    let (x, z, span) = field.con_indices(floor.x, floor.z, direction, link);
    let rise = i32::from(field.spans[span].y) - i32::from(field.spans[floor.span].y);
    Some((Floor { x, z, span }, rise))
}

/// The cells from `floor` to a further riser, which is at least half of `climb` and has its sign.
fn tread(field: &CompactHeightfield, mut floor: Floor, direction: u8, climb: i32) -> Option<u8> {
    for cells in 1..=TREAD_CELLS {
        let rise;
        (floor, rise) = next(field, floor, direction)?;
        if rise * 2 / climb >= 1 {
            return Some(cells);
        }
    }
    None
}
