//! Shortest paths by time-sliced A*.
//!
//! A step goes to any of eight neighbours. A diagonal costs √2 and may not cut a corner.

use std::{cmp::Reverse, collections::BinaryHeap};

use glam::IVec2;

use crate::{NavGrid, Tile};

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
pub enum SearchProgress {
    /// The budget ran out. Call [`PathSearch::advance`] again.
    Searching,
    /// The tiles from the start to the goal, both included.
    Found(Vec<Tile>),
    Unreachable,
}

#[derive(Clone, Copy, Debug, Default)]
struct SearchNode {
    cost: u32,
    /// The search that wrote this, so that the table need not be cleared for the next.
    generation: u16,
    parent_step: u8,
    is_closed: bool,
}

/// Ordered by the estimated total, then by what remains, so that ties run towards the goal.
#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
struct OpenTile {
    total: u32,
    remaining: u32,
    tile: [u32; 2],
}

/// One search at a time, with memory that is reused for the next.
#[derive(Debug, Default)]
pub struct PathSearch {
    nodes: Vec<SearchNode>,
    open_set: BinaryHeap<Reverse<OpenTile>>,
    generation: u16,
    start: Tile,
    goal: Tile,
    cost_limit: u32,
}

impl PathSearch {
    /// Starts looking for a path of at most `longest` tiles' length, dropping any earlier search.
    pub fn begin(&mut self, grid: &NavGrid, start: Tile, goal: Tile, longest: f32) {
        let tiles = grid.width() as usize * grid.height() as usize;
        self.generation = self.generation.wrapping_add(1);
        if self.generation == 0 || self.nodes.len() != tiles {
            self.nodes = vec![SearchNode::default(); tiles];
            self.generation = 1;
        }
        self.start = start;
        self.goal = goal;
        self.cost_limit = (longest * STRAIGHT as f32) as u32;
        self.open_set.clear();
        if grid.is_open(start) && grid.is_open(goal) {
            self.relax(grid, start, 0, 0);
        }
    }

    /// Goes on, taking one from `budget` for each tile that it expands.
    pub fn advance(&mut self, grid: &NavGrid, budget: &mut u32) -> SearchProgress {
        while *budget > 0 {
            let Some(Reverse(OpenTile { tile, .. })) = self.open_set.pop() else {
                return SearchProgress::Unreachable;
            };
            let tile = Tile::from(tile);
            let node = &mut self.nodes[grid.index(tile)];
            if std::mem::replace(&mut node.is_closed, true) {
                continue;
            }
            *budget -= 1;
            if tile == self.goal {
                return SearchProgress::Found(self.trace_path(grid));
            }
            let cost = node.cost;
            let open = STEPS.map(|step| grid.is_open(tile.wrapping_add_signed(step)));
            for (index, step) in STEPS.into_iter().enumerate() {
                let (allowed, step_cost) = match index {
                    0..4 => (open[index], STRAIGHT),
                    _ => (open[index] && open[index - 4] && open[(index - 3) % 4], DIAGONAL),
                };
                if allowed {
                    let next = tile.wrapping_add_signed(step);
                    self.relax(grid, next, cost.saturating_add(step_cost), index as u8);
                }
            }
        }
        SearchProgress::Searching
    }

    fn relax(&mut self, grid: &NavGrid, tile: Tile, cost: u32, parent_step: u8) {
        let node = &mut self.nodes[grid.index(tile)];
        if node.generation == self.generation && node.cost <= cost {
            return;
        }
        let across = tile.x.abs_diff(self.goal.x);
        let down = tile.y.abs_diff(self.goal.y);
        let remaining = across.min(down) * DIAGONAL + across.abs_diff(down) * STRAIGHT;
        let total = cost.saturating_add(remaining);
        if total <= self.cost_limit {
            *node = SearchNode { cost, generation: self.generation, parent_step, is_closed: false };
            self.open_set.push(Reverse(OpenTile { total, remaining, tile: tile.into() }));
        }
    }

    fn trace_path(&self, grid: &NavGrid) -> Vec<Tile> {
        let previous = |tile: &Tile| {
            let parent_step = usize::from(self.nodes[grid.index(*tile)].parent_step);
            (*tile != self.start).then(|| tile.wrapping_add_signed(-STEPS[parent_step]))
        };
        let mut path: Vec<_> = std::iter::successors(Some(self.goal), previous).collect();
        path.reverse();
        path
    }
}

pub fn path_length(path: &[Tile]) -> f64 {
    path.windows(2).fold(0.0, |sum, pair| sum + pair[0].as_dvec2().distance(pair[1].as_dvec2()))
}
