//! Routes across the mesh: A* over its polygons, and then the funnel algorithm through their edges.

use std::sync::Arc;

use glam::{Vec2, Vec3, Vec3Swizzles};
use itertools::Itertools;
use protocol::TICK_SECONDS;

use crate::{
    Graph, GraphStep, PathSearch, SearchProgress, Space, Walker,
    tile::{BorderEdge, EdgeLink, Tile},
    walker::{node, split_node},
};

/// Costs are millimetres.
const COST_PER_METRE: f32 = 1000.0;

/// A route keeps this far from a corner, so that following it does not scrape along the wall.
const CORNER_METRES: f32 = 0.15;
const ROUNDING_METRES: f32 = 0.05;

/// A waypoint within this is reached, and one within the second may be skipped if the way is clear.
const REACHED_METRES: f32 = 0.003;
const SHORT_CUT_METRES: f32 = 1.0;

/// A drawn route follows the ground within this height.
const DRAPE_METRES: f32 = 0.1;

struct MeshGraph<'a> {
    space: &'a Space,
    goal: Vec3,
    slack: f32,
}

impl Graph for MeshGraph<'_> {
    type Entry = Vec3;

    fn steps(&self, from: u32, entry: Vec3, mut visit: impl FnMut(GraphStep<Vec3>)) {
        let (index, polygon) = split_node(from);
        self.space.with_tile(index, |tile| {
            self.space.portals(tile, polygon, |node, ends| {
                let [start, goal] = [entry, self.goal].map(|point| point.xz() - tile.origin);
                let next = tile.position(polygon, best_way_through(ends, start, goal));
                let cost = |metres: f32| (metres * COST_PER_METRE) as u32;
                visit(GraphStep {
                    node,
                    entry: next,
                    cost: cost(entry.distance(next)),
                    remaining: cost(next.distance(self.goal) * (1.0 + self.slack)),
                });
            });
        });
    }
}

/// The point of an edge by which the way from `start` to `goal` is shortest.
fn best_way_through([left, right]: [Vec2; 2], start: Vec2, goal: Vec2) -> Vec2 {
    let edge = right - left;
    let [before, after] = [start, goal].map(|point| edge.perp_dot(point - left).abs());
    let point = start.lerp(goal, before / (before + after).max(f32::MIN_POSITIVE));
    left + edge * ((point - left).dot(edge) / edge.length_squared()).clamp(0.0, 1.0)
}

/// A search for a route, which can be spread over several ticks.
#[derive(Default)]
pub struct RouteSearch {
    search: PathSearch<Vec3>,
    /// The start and the goal. `None` if no route joins them.
    ends: Option<[Vec3; 2]>,
    slack: f32,
}

impl RouteSearch {
    /// Weighted A*: its routes may be longer by this share, and it looks at far fewer polygons.
    pub fn with_slack(slack: f32) -> Self {
        Self { slack, ..Self::default() }
    }

    /// Starts looking for a route of at most `longest` metres, dropping any earlier search.
    pub fn begin(&mut self, space: &Space, from: &Walker, to: &Walker, longest: f32) {
        let ends = [from, to].map(|end| end.footing().position);
        self.ends = space.is_connected(from, to).then_some(ends);
        self.search.begin(from.node(), ends[0], to.node(), (longest * COST_PER_METRE) as u32);
    }

    /// Goes on, taking one from `budget` for each polygon that it looks at.
    pub fn advance(&mut self, space: &Space, budget: &mut u32) -> SearchProgress<Route> {
        let Some([start, goal]) = self.ends else { return SearchProgress::Unreachable };
        match self.search.advance(&MeshGraph { space, goal, slack: self.slack }, budget) {
            SearchProgress::Searching => SearchProgress::Searching,
            SearchProgress::Unreachable => SearchProgress::Unreachable,
            SearchProgress::Found(corridor) => {
                let edges = space.corridor_portals(&corridor);
                let corners = pull_string(start, &edges, goal).into_iter();
                let mut waypoints: Vec<_> = corners
                    .flat_map(|(edge, side)| space.round_corner(edge, side))
                    .chain([goal])
                    .collect();
                waypoints.reverse();
                SearchProgress::Found(Route { waypoints })
            }
        }
    }
}

/// The corners that a walk has yet to turn, and its end.
#[derive(Clone, Debug, Default)]
pub struct Route {
    /// The next one last.
    waypoints: Vec<Vec3>,
}

impl Route {
    pub fn is_empty(&self) -> bool {
        self.waypoints.is_empty()
    }

    /// Whether a wall has come between `walker` and its next waypoint.
    pub fn is_blocked(&self, space: &Space, walker: &Walker) -> bool {
        self.waypoints.last().is_some_and(|next| !space.is_straight_walk(walker, *next))
    }

    /// The heading of a walker with this speed, or `None` at the end. It is shorter than 1 where a
    /// whole step would carry past a corner.
    pub fn heading(&mut self, space: &Space, walker: &Walker, speed: f32) -> Option<Vec2> {
        let offset = (self.next(space, walker)? - walker.position).xz();
        Some(offset / offset.length().max(speed * TICK_SECONDS).max(f32::MIN_POSITIVE))
    }

    /// The point for `walker` to make for, after dropping those that it has passed.
    pub fn next(&mut self, space: &Space, walker: &Walker) -> Option<Vec3> {
        while let Some((next, later)) = self.waypoints.split_last() {
            let offset = *next - walker.position;
            let within = |metres: f32| {
                offset.xz().length_squared() < metres * metres && offset.y.abs() < 1.0
            };
            let is_short_cut =
                |after: &Vec3| within(SHORT_CUT_METRES) && space.is_straight_walk(walker, *after);
            if !within(REACHED_METRES) && !later.last().is_some_and(is_short_cut) {
                return Some(*next);
            }
            self.waypoints.pop();
        }
        None
    }
}

impl Space {
    /// The whole way from one place to another, with a point wherever it turns or its slope changes.
    pub fn route(&self, from: &Walker, to: &Walker) -> Option<Vec<Vec3>> {
        let mut search = RouteSearch::default();
        search.begin(self, from, to, f32::INFINITY);
        let SearchProgress::Found(Route { mut waypoints }) =
            search.advance(self, &mut { u32::MAX })
        else {
            return None;
        };
        let mut walker = from.footing();
        let mut points = vec![walker.position];
        while let Some(mut next) = waypoints.pop() {
            // A* does not always choose the polygons that the shortest way crosses.
            while let Some(later) = waypoints.pop_if(|later| self.is_straight_walk(&walker, *later))
            {
                next = later;
            }
            let start = walker.position;
            let strides = (start.xz().distance(next.xz()) * 2.0).ceil() as u32;
            let mut profile = vec![start];
            for stride in 1..=strides {
                self.trace(&mut walker, start.xz().lerp(next.xz(), stride as f32 / strides as f32));
                profile.push(walker.position);
            }
            add_bends(&profile, &mut points);
            walker = self.locate(next).unwrap_or(walker);
        }
        Some(points)
    }

    /// Visits each polygon that adjoins one, with the edge that they share, from the tile's corner.
    #[inline]
    fn portals(&self, tile: &Arc<Tile>, polygon: u16, mut visit: impl FnMut(u32, [Vec2; 2])) {
        for (ends, link) in tile.polygons[usize::from(polygon)].edges() {
            if let Some(next) = link.polygon() {
                visit(node(tile.index, next), ends);
            } else if link == EdgeLink::BORDER {
                let edge = BorderEdge::new(polygon, ends);
                self.across(tile, edge, |beyond, next, span| {
                    let [low, high] = span.map(|along| edge.point(along));
                    let is_in_order = (high - low).dot(ends[1] - ends[0]) > 0.0;
                    visit(
                        node(beyond.index, next),
                        if is_in_order { [low, high] } else { [high, low] },
                    );
                });
            }
        }
    }

    /// The edges between the polygons of a corridor.
    fn corridor_portals(&self, corridor: &[u32]) -> Vec<CorridorEdge> {
        let portal = |(&from, &to): (&u32, &u32)| {
            let (index, polygon) = split_node(from);
            let tile = self.tile(index);
            let mut shared = None;
            self.portals(&tile, polygon, |node, ends| {
                shared = shared.or((node == to).then_some(ends))
            });
            let [first, second] = shared?;
            let inset = CORNER_METRES.min(first.distance(second) / 2.0);
            let ends = [first.move_towards(second, inset), second.move_towards(first, inset)];
            Some(CorridorEdge {
                ends: ends.map(|end| tile.position(polygon, end)),
                nodes: [from, to],
            })
        };
        corridor.iter().tuple_windows().filter_map(portal).collect()
    }

    /// A corner as a point on each side of its edge. A line between two corners that were on their
    /// edges could run along a wall's end, and be stopped by it.
    fn round_corner(&self, edge: &CorridorEdge, side: usize) -> [Vec3; 2] {
        edge.nodes.map(|node| {
            let (index, polygon) = split_node(node);
            self.with_tile(index, |tile| {
                let centre = tile.polygons[usize::from(polygon)].centre();
                tile.position(
                    polygon,
                    (edge.ends[side].xz() - tile.origin).move_towards(centre, ROUNDING_METRES),
                )
            })
        })
    }
}

/// An edge that a route passes through.
struct CorridorEdge {
    /// A little short of the true ones.
    ends: [Vec3; 2],
    /// The polygons before and after it.
    nodes: [u32; 2],
}

/// The funnel algorithm: the corners of the shortest line through `edges`, each as an edge and an end.
fn pull_string(start: Vec3, edges: &[CorridorEdge], goal: Vec3) -> Vec<(&CorridorEdge, usize)> {
    let mut corners = Vec::new();
    let mut apex = start;
    // Each side of the funnel, with the edge that it ends at.
    let mut sides = [(start, 0); 2];
    let mut index = 0;
    while index <= edges.len() {
        let mut resume = index + 1;
        for (side, inwards) in [(0, 1.0), (1, -1.0)] {
            let end = edges.get(index).map_or(goal, |edge| edge.ends[side]);
            let turn = |from: Vec3| (from - apex).xz().perp_dot((end - apex).xz()) * inwards;
            let (own, _) = sides[side];
            let (other, other_index) = sides[1 - side];
            if turn(own) < 0.0 {
                continue;
            }
            if own == apex || other == apex || other == end || turn(other) < 0.0 {
                sides[side] = (end, index);
            } else {
                corners.extend(edges.get(other_index).map(|edge| (edge, 1 - side)));
                apex = other;
                sides = [(other, other_index); 2];
                resume = other_index + 1;
                break;
            }
        }
        index = resume;
    }
    corners
}

/// Adds those of a straight walk's points that show its rise and fall, and its last.
fn add_bends(profile: &[Vec3], points: &mut Vec<Vec3>) {
    let [first, .., last] = profile else { return };
    let error = |index: &usize| {
        let share = *index as f32 / (profile.len() - 1) as f32;
        (profile[*index].y - first.lerp(*last, share).y).abs()
    };
    match (1..profile.len() - 1).max_by_key(|index| error(index).to_bits()) {
        Some(worst) if error(&worst) > DRAPE_METRES => {
            add_bends(&profile[..=worst], points);
            add_bends(&profile[worst..], points);
        }
        _ => points.push(*last),
    }
}
