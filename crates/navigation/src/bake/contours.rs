//! Tracing a region's outlines, and simplifying them by Douglas and Peucker's method.

use glam::IVec2;
use itertools::{Itertools, iproduct};

use super::{
    regions::{Beyond, CornerSample, Region},
    surface::column_index,
};
use crate::grid::{SIDES, TILE_CELLS};

/// Cells by which a simplified wall may stray. The cells of a slanting wall stray by up to √2, and
/// with less it would keep notches that stop whoever slides along it.
const ERROR_CELLS: f32 = 1.45;

/// A short one may cut only this far into what blocks, or trunks would be walked into.
const TRUNK_ERROR_CELLS: f32 = 0.75;
const TRUNK_CELLS: f32 = 6.0;

/// How far the mesh's height may be from that of what is built.
pub(super) const HEIGHT_ERROR_METRES: f32 = 0.08;

/// For each of [`SIDES`], the corner of a cell at which that side begins.
const SIDE_STARTS: [IVec2; 4] = [IVec2::X, IVec2::ONE, IVec2::Y, IVec2::ZERO];

#[derive(Clone, Copy)]
pub(super) struct ContourVertex {
    pub(super) corner: IVec2,
    pub(super) sample: CornerSample,
    /// For the edge from here to the next.
    pub(super) beyond: Beyond,
}

/// The region's outline and those of its holes, with a vertex at every corner of a cell.
pub(super) fn trace(region: &Region) -> Vec<Vec<ContourVertex>> {
    let mut traced = vec![[false; 4]; (TILE_CELLS * TILE_CELLS) as usize];
    let mut contours = Vec::new();
    // Every outline has a side that faces east.
    for start in
        region.cells().map(|cell| cell.column).filter(|column| region.beyond(*column, 0).is_some())
    {
        let mut contour = Vec::new();
        let mut column = start;
        let mut side = 0;
        while let Some(index) = column_index(column) {
            let Some(beyond) = region.beyond(column, side) else {
                column += SIDES[side];
                side = (side + 3) % 4;
                continue;
            };
            if std::mem::replace(&mut traced[index][side], true) {
                break;
            }
            let corner = column + SIDE_STARTS[side];
            contour.push(ContourVertex { corner, sample: region.sample(corner), beyond });
            side = (side + 1) % 4;
        }
        contours.extend(Some(contour).filter(|contour| !contour.is_empty()));
    }
    contours
}

/// How many times the outlines pass each corner of a cell.
struct CornerCounts(Vec<u8>);

impl CornerCounts {
    fn of(contours: &[Vec<ContourVertex>]) -> Self {
        let mut counts = vec![0; (TILE_CELLS + 1).pow(2) as usize];
        contours
            .iter()
            .flatten()
            .filter_map(|vertex| Self::index(vertex.corner))
            .for_each(|index| counts[index] += 1);
        Self(counts)
    }

    fn at(&self, corner: IVec2) -> u8 {
        Self::index(corner).map_or(0, |index| self.0[index])
    }

    fn index(corner: IVec2) -> Option<usize> {
        let is_inside = corner.min_element() >= 0 && corner.max_element() <= TILE_CELLS;
        is_inside.then(|| (corner.y * (TILE_CELLS + 1) + corner.x) as usize)
    }
}

/// With `is_exact`, only vertices that lie on a straight line are left out.
pub(super) fn simplify(contours: &[Vec<ContourVertex>], is_exact: bool) -> Vec<Vec<ContourVertex>> {
    let counts = CornerCounts::of(contours);
    let simplified = contours.iter().map(|contour| {
        let count = contour.len();
        let is_needed = |index: &usize| {
            let [before, here, after] =
                [count - 1, 0, 1].map(|ahead| &contour[(index + ahead) % count]);
            let turns = here.corner - before.corner != after.corner - here.corner;
            // Two regions must have the same vertices where they meet, so both keep them all.
            here.beyond != before.beyond
                || matches!(here.beyond, Beyond::Region(_))
                || counts.at(here.corner) > 1
                || turns && is_exact
        };
        let mut anchors: Vec<usize> = (0..count).filter(is_needed).collect();
        if anchors.len() < 3 {
            let furthest = |towards: [i32; 2]| {
                (0..count).max_by_key(|index| contour[*index].corner.dot(towards.into()))
            };
            anchors.extend([[8, 1], [-1, 8], [-8, -1], [1, -8]].into_iter().filter_map(furthest));
            anchors.sort_unstable();
            anchors.dedup();
        }
        let twice = contour.repeat(2);
        let mut kept = Vec::new();
        for (position, from) in anchors.iter().enumerate() {
            let to = anchors.get(position + 1).copied().unwrap_or(anchors[0] + count);
            simplify_chain(&twice[*from..=to], &counts, &mut kept);
        }
        kept
    });
    simplified.collect()
}

/// Adds the first vertex of `chain`, and those that are needed before its last.
fn simplify_chain(chain: &[ContourVertex], counts: &CornerCounts, kept: &mut Vec<ContourVertex>) {
    let [first, .., last] = chain else { return };
    let chord = (last.corner - first.corner).as_vec2();
    let is_terrain = chain.iter().all(|vertex| vertex.sample.is_terrain);
    // As a share of what is allowed.
    let error = |index: &usize| {
        let vertex = &chain[*index];
        let offset = (vertex.corner - first.corner).as_vec2();
        let share = (offset.dot(chord) / chord.length_squared().max(1.0)).clamp(0.0, 1.0);
        let cuts_trunk = chord.perp_dot(offset) > 0.0 && chord.length() < TRUNK_CELLS;
        let allowed = if cuts_trunk { TRUNK_ERROR_CELLS } else { ERROR_CELLS };
        let height = first.sample.height + (last.sample.height - first.sample.height) * share;
        let vertical = if is_terrain { 0.0 } else { (vertex.sample.height - height).abs() };
        (offset.distance(chord * share) / allowed).max(vertical / HEIGHT_ERROR_METRES)
    };
    match (1..chain.len() - 1).max_by_key(|index| error(index).to_bits()) {
        Some(worst)
            if error(&worst) > 1.0 || error(&worst) > 1e-3 && sweeps_another(chain, counts) =>
        {
            simplify_chain(&chain[..=worst], counts, kept);
            simplify_chain(&chain[worst..], counts, kept);
        }
        _ => kept.push(*first),
    }
}

/// Whether any other vertex lies between `chain` and its chord, which would then cross an outline.
fn sweeps_another(chain: &[ContourVertex], counts: &CornerCounts) -> bool {
    let corners = || chain.iter().map(|vertex| vertex.corner);
    let is_swept = |point: IVec2| {
        let mut is_inside = false;
        for (from, to) in corners().chain(corners().take(1)).tuple_windows() {
            let side = (to - from).perp_dot(point - from);
            if side == 0 && (from - point).dot(to - point) < 0 {
                return true;
            }
            is_inside ^= (from.y > point.y) != (to.y > point.y) && (side > 0) == (to.y > from.y);
        }
        is_inside
    };
    chain.iter().enumerate().any(|(index, vertex)| {
        let own = &chain[index.saturating_sub(4)..chain.len().min(index + 5)];
        let around = iproduct!(-1..=1, -1..=1).map(|offset| vertex.corner + IVec2::from(offset));
        let others = around
            .filter(|point| counts.at(*point) > 0 && own.iter().all(|own| own.corner != *point));
        { others }.any(is_swept)
    })
}
