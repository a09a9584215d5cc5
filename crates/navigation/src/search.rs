//! Shortest paths by time-sliced A*.

use std::{cmp::Reverse, collections::BinaryHeap};

use rustc_hash::FxHashMap;

/// Nodes whose numbers differ only in these low bits are kept side by side.
const BLOCK_BITS: u32 = 6;

/// What is searched. Nodes that are near each other should have numbers that are.
pub trait Graph {
    /// Where a path enters a node, for those that have an extent.
    type Entry: Copy + Default;

    /// Visits each way on from `node`.
    fn steps(&self, node: u32, entry: Self::Entry, visit: impl FnMut(GraphStep<Self::Entry>));
}

/// Costs are whole numbers, which compare exactly.
pub struct GraphStep<Entry> {
    pub node: u32,
    pub entry: Entry,
    pub cost: u32,
    /// From there to the goal, at least.
    pub remaining: u32,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum SearchProgress<Path> {
    /// The budget ran out. Advance it again.
    Searching,
    Found(Path),
    Unreachable,
}

#[derive(Clone, Copy)]
struct SearchNode<Entry> {
    cost: u32,
    /// With the estimate of what remains. It is 0 once the node is closed.
    total: u32,
    parent: u32,
    entry: Entry,
}

/// Ordered by the estimated total, then by what remains, so that ties run towards the goal.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct OpenNode {
    total: u32,
    remaining: u32,
    node: u32,
}

/// One search at a time, with memory that is reused for the next.
#[derive(Default)]
pub struct PathSearch<Entry> {
    /// Where each block of nodes that has been reached starts in `nodes`.
    blocks: FxHashMap<u32, usize>,
    nodes: Vec<SearchNode<Entry>>,
    open_set: BinaryHeap<Reverse<OpenNode>>,
    start: u32,
    goal: u32,
    cost_limit: u32,
}

impl<Entry: Copy + Default> PathSearch<Entry> {
    /// Starts looking for a path that costs at most `cost_limit`, dropping any earlier search.
    pub fn begin(&mut self, start: u32, entry: Entry, goal: u32, cost_limit: u32) {
        self.blocks.clear();
        self.nodes.clear();
        self.open_set.clear();
        self.start = start;
        self.goal = goal;
        self.cost_limit = cost_limit;
        self.relax(start, 0, GraphStep { node: start, entry, cost: 0, remaining: 1 });
    }

    /// Goes on, taking one from `budget` for each node that it expands. A path has both its ends.
    pub fn advance(
        &mut self,
        graph: &impl Graph<Entry = Entry>,
        budget: &mut u32,
    ) -> SearchProgress<Vec<u32>> {
        while *budget > 0 {
            let Some(Reverse(OpenNode { node, .. })) = self.open_set.pop() else {
                return SearchProgress::Unreachable;
            };
            let known = self.node(node);
            if std::mem::take(&mut known.total) == 0 {
                continue;
            }
            let SearchNode { cost, entry, .. } = *known;
            *budget -= 1;
            if node == self.goal {
                return SearchProgress::Found(self.trace_path());
            }
            graph.steps(node, entry, |step| self.relax(node, cost, step));
        }
        SearchProgress::Searching
    }

    #[inline]
    fn node(&mut self, node: u32) -> &mut SearchNode<Entry> {
        let nodes = &mut self.nodes;
        let block = *self.blocks.entry(node >> BLOCK_BITS).or_insert_with(|| {
            let unseen =
                SearchNode { cost: 0, total: u32::MAX, parent: 0, entry: Entry::default() };
            nodes.resize(nodes.len() + (1 << BLOCK_BITS), unseen);
            nodes.len() - (1 << BLOCK_BITS)
        });
        &mut nodes[block + (node % (1 << BLOCK_BITS)) as usize]
    }

    #[inline]
    fn relax(&mut self, parent: u32, cost_so_far: u32, step: GraphStep<Entry>) {
        let GraphStep { node, entry, cost, remaining } = step;
        let cost = cost_so_far.saturating_add(cost);
        let total = cost.saturating_add(remaining).max(1);
        let limit = self.cost_limit.max(1);
        let known = self.node(node);
        if total < known.total && total <= limit {
            *known = SearchNode { cost, total, parent, entry };
            self.open_set.push(Reverse(OpenNode { total, remaining, node }));
        }
    }

    fn trace_path(&mut self) -> Vec<u32> {
        let mut path = vec![self.goal];
        while let Some(&node) = path.last().filter(|node| **node != self.start) {
            path.push(self.node(node).parent);
        }
        path.reverse();
        path
    }
}
