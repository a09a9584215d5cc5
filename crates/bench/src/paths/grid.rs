//! A map of open and blocked tiles, as a graph for the pathfinder.
//!
//! A step goes to any of eight neighbours. A diagonal costs √2 and may not cut a corner.

use glam::{IVec2, UVec2};
use navigation::{Graph, GraphStep, PathSearch, SearchProgress};

/// Whole-number costs compare exactly. 1393/985 is √2 to four parts in ten million.
const STRAIGHT: u32 = 985;
const DIAGONAL: u32 = 1393;

/// The straight ones, and then the diagonal between each and the next.
const STEPS: [[i32; 2]; 8] = [[1, 0], [0, 1], [-1, 0], [0, -1], [1, 1], [-1, 1], [-1, -1], [1, -1]];

/// A column and a row.
pub(super) type Tile = UVec2;

pub(super) struct Grid {
    pub(super) size: UVec2,
    is_open: Vec<bool>,
}

impl Grid {
    pub(super) fn open(width: u32, height: u32) -> Self {
        Self {
            size: UVec2::new(width, height),
            is_open: vec![true; width as usize * height as usize],
        }
    }

    pub(super) fn block(&mut self, tile: Tile) {
        self.is_open[(tile.y * self.size.x + tile.x) as usize] = false;
    }

    #[inline]
    fn is_open(&self, tile: Tile) -> bool {
        tile.cmplt(self.size).all() && self.is_open[(tile.y * self.size.x + tile.x) as usize]
    }

    /// The length of the shortest path, if there is one.
    pub(super) fn shortest(
        &self,
        search: &mut PathSearch<()>,
        start: Tile,
        goal: Tile,
    ) -> Option<f64> {
        (self.is_open(start) && self.is_open(goal)).then_some(())?;
        search.begin(node_of(start), (), node_of(goal), u32::MAX);
        let SearchProgress::Found(path) =
            search.advance(&Towards { grid: self, goal }, &mut { u32::MAX })
        else {
            return None;
        };
        Some(path.windows(2).fold(0.0, |sum, pair| {
            sum + tile_of(pair[0]).as_dvec2().distance(tile_of(pair[1]).as_dvec2())
        }))
    }
}

struct Towards<'a> {
    grid: &'a Grid,
    goal: Tile,
}

impl Graph for Towards<'_> {
    type Entry = ();

    #[inline]
    fn steps(&self, node: u32, (): (), mut visit: impl FnMut(GraphStep<()>)) {
        let next = STEPS.map(|step| tile_of(node).wrapping_add_signed(IVec2::from(step)));
        let open = next.map(|tile| self.grid.is_open(tile));
        for (index, tile) in next.into_iter().enumerate() {
            let (is_allowed, cost) = match index {
                0..4 => (open[index], STRAIGHT),
                _ => (open[index] && open[index - 4] && open[(index - 3) % 4], DIAGONAL),
            };
            if is_allowed {
                let [across, down] = [tile.x.abs_diff(self.goal.x), tile.y.abs_diff(self.goal.y)];
                let remaining = across.min(down) * DIAGONAL + across.abs_diff(down) * STRAIGHT;
                visit(GraphStep { node: node_of(tile), entry: (), cost, remaining });
            }
        }
    }
}

fn node_of(tile: Tile) -> u32 {
    tile.y << 16 | tile.x
}

fn tile_of(node: u32) -> Tile {
    Tile::new(node & 0xffff, node >> 16)
}
