//! Shortest paths by A*, in instalments.
//!
//! A step goes to any of eight neighbours. A diagonal costs √2 and may not cut a corner.

use std::{cmp::Reverse, collections::BinaryHeap};

use glam::IVec2;

use crate::{Grid, Tile};

/// Whole-number costs compare exactly. 1393/985 is √2 to four parts in ten million.
const STRAIGHT: u32 = 985;
const DIAGONAL: u32 = 1393;

const STEPS: [IVec2; 8] = [
    IVec2::new(1, 0),
    IVec2::new(0, 1),
    IVec2::new(-1, 0),
    IVec2::new(0, -1),
    IVec2::new(1, 1),
    IVec2::new(-1, 1),
    IVec2::new(-1, -1),
    IVec2::new(1, -1),
];

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Progress {
    /// The budget ran out. Call [`Search::advance`] again.
    Searching,
    /// The tiles from the start to the goal, both included.
    Found(Vec<Tile>),
    Unreachable,
}

#[derive(Clone, Copy, Debug, Default)]
struct Visit {
    cost: u32,
    /// The search that wrote this, which spares clearing the table for the next.
    round: u16,
    came_by: u8,
    settled: bool,
}

/// One search at a time, with memory that is reused for the next.
#[derive(Debug, Default)]
pub struct Search {
    visits: Vec<Visit>,
    /// Ordered by the estimated total, then by what remains, so that ties run towards the goal.
    frontier: BinaryHeap<Reverse<(u32, u32, [u32; 2])>>,
    round: u16,
    start: Tile,
    goal: Tile,
    cost_limit: u32,
}

impl Search {
    /// Starts looking for a path of at most `longest` tiles' length, dropping any earlier search.
    pub fn begin(&mut self, grid: &Grid, start: Tile, goal: Tile, longest: f32) {
        let tiles = grid.width() as usize * grid.height() as usize;
        self.round = self.round.wrapping_add(1);
        if self.round == 0 || self.visits.len() != tiles {
            self.visits = vec![Visit::default(); tiles];
            self.round = 1;
        }
        self.start = start;
        self.goal = goal;
        self.cost_limit = (longest * STRAIGHT as f32) as u32;
        self.frontier.clear();
        if grid.is_open(start) && grid.is_open(goal) {
            self.reach(grid, start, 0, 0);
        }
    }

    /// Goes on, taking one from `budget` for each tile that it examines.
    pub fn advance(&mut self, grid: &Grid, budget: &mut u32) -> Progress {
        while *budget > 0 {
            let Some(Reverse((.., tile))) = self.frontier.pop() else {
                return Progress::Unreachable;
            };
            let tile = Tile::from(tile);
            let visit = &mut self.visits[grid.index(tile)];
            if std::mem::replace(&mut visit.settled, true) {
                continue;
            }
            *budget -= 1;
            if tile == self.goal {
                return Progress::Found(self.walk_back(grid));
            }
            let cost = visit.cost;
            let open = STEPS.map(|step| grid.is_open(tile.wrapping_add_signed(step)));
            for (way, step) in STEPS.into_iter().enumerate() {
                let (allowed, price) = match way {
                    0..4 => (open[way], STRAIGHT),
                    _ => (open[way] && open[way - 4] && open[(way - 3) % 4], DIAGONAL),
                };
                if allowed {
                    self.reach(
                        grid,
                        tile.wrapping_add_signed(step),
                        cost.saturating_add(price),
                        way as u8,
                    );
                }
            }
        }
        Progress::Searching
    }

    fn reach(&mut self, grid: &Grid, tile: Tile, cost: u32, came_by: u8) {
        let visit = &mut self.visits[grid.index(tile)];
        if visit.round == self.round && visit.cost <= cost {
            return;
        }
        let across = tile.x.abs_diff(self.goal.x);
        let down = tile.y.abs_diff(self.goal.y);
        let remaining = across.min(down) * DIAGONAL + across.abs_diff(down) * STRAIGHT;
        let total = cost.saturating_add(remaining);
        if total <= self.cost_limit {
            *visit = Visit { cost, round: self.round, came_by, settled: false };
            self.frontier.push(Reverse((total, remaining, tile.into())));
        }
    }

    fn walk_back(&self, grid: &Grid) -> Vec<Tile> {
        let previous = |tile: &Tile| {
            let came_by = usize::from(self.visits[grid.index(*tile)].came_by);
            (*tile != self.start).then(|| tile.wrapping_add_signed(-STEPS[came_by]))
        };
        let mut path: Vec<_> = std::iter::successors(Some(self.goal), previous).collect();
        path.reverse();
        path
    }
}

pub fn path_length(path: &[Tile]) -> f64 {
    path.windows(2).fold(0.0, |sum, pair| sum + pair[0].as_dvec2().distance(pair[1].as_dvec2()))
}
