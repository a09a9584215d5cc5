//! Pathfinding across a zone: round obstacles, and clear of portals that lead elsewhere.

use content::ZoneLayout;
use glam::Vec2;
use navigation::{NavGrid, PathSearch, SearchProgress, Tile, distance_to_segment};
use protocol::{Facing, limits::TALK_METRES};

use crate::senses::Senses;

/// Metres from an NPC at which a bot stops, well within [`TALK_METRES`].
pub(crate) const NPC_STOP_METRES: f32 = TALK_METRES - 1.0;

/// Tiles that a search may examine in one tick, so that a long one holds up no other bot.
const TILES_PER_TICK: u32 = 4000;

/// Metres within which a bot checks for a straight walk.
const SIGHT_METRES: f32 = 20.0;

/// How far the goal may move, or the bot stray, before a path is out of date.
const STALE_METRES: f32 = 4.0;

const WAYPOINT_METRES: f32 = 0.5;

/// Metres that a path keeps from a portal's edge.
const CLEARANCE_METRES: f32 = 0.8;

/// A bot that gets less far than this in so many ticks is stuck, and steps aside for a few.
const STUCK_METRES: f32 = 0.5;
const STUCK_TICKS: u32 = 32;
const SIDESTEP_TICKS: u32 = 10;

pub(crate) struct Navigator {
    random: fastrand::Rng,
    /// What the search or the waypoints are for.
    goal: Option<Vec2>,
    search: Option<(PathSearch, NavGrid)>,
    /// The next one last.
    waypoints: Vec<Vec2>,
    /// Where the bot last was, and the ticks that it has walked since.
    checkpoint: Vec2,
    walked_ticks: u32,
    /// A direction to take regardless, and until what age.
    sidestep: Option<(Vec2, u32)>,
}

impl Navigator {
    pub(crate) fn new(random: fastrand::Rng) -> Self {
        Self {
            random,
            goal: None,
            search: None,
            waypoints: Vec::new(),
            checkpoint: Vec2::ZERO,
            walked_ticks: 0,
            sidestep: None,
        }
    }

    pub(crate) fn clear_path(&mut self) {
        self.goal = None;
        self.search = None;
        self.waypoints.clear();
    }

    /// The direction in which to walk until `goal` is within `metres`.
    pub(crate) fn towards(&mut self, senses: Senses, goal: Vec2, metres: f32) -> Vec2 {
        let layout = &*senses.avatar.layout;
        let here = senses.here();
        if here.distance(goal) <= metres {
            self.checkpoint = here;
            self.walked_ticks = 0;
            return Vec2::ZERO;
        }
        self.notice_being_stuck(here, senses.age);
        if let Some((direction, _)) = self.sidestep.filter(|(_, until)| senses.age < *until) {
            return direction;
        }
        let is_clear = |to: Vec2| {
            here.distance(to) <= SIGHT_METRES
                && layout.terrain.is_line_free(here, to)
                && portal_circles(layout, here, goal)
                    .all(|(at, radius)| distance_to_segment(at, here, to) >= radius)
        };
        if is_clear(goal) {
            self.clear_path();
            return (goal - here).normalize_or_zero();
        }
        let is_far = |one: Vec2, other: Vec2| one.distance(other) > STALE_METRES;
        if self.goal.is_none_or(|old| is_far(old, goal))
            || self.waypoints.last().is_some_and(|next| is_far(*next, here))
        {
            self.begin_search(layout, here, goal);
        }
        if let Some((search, grid)) = &mut self.search {
            let mut budget = TILES_PER_TICK;
            self.waypoints = match search.advance(grid, &mut budget) {
                SearchProgress::Searching => return Vec2::ZERO,
                SearchProgress::Found(tiles) => tiles.into_iter().rev().map(centre_of).collect(),
                SearchProgress::Unreachable => Vec::new(),
            };
            self.search = None;
        }
        while let Some((next, later)) = self.waypoints.split_last() {
            let is_short_cut = |to: &Vec2| here.distance(*to) < STALE_METRES - 1.0 && is_clear(*to);
            if here.distance(*next) > WAYPOINT_METRES && !later.last().is_some_and(is_short_cut) {
                break;
            }
            self.waypoints.pop();
        }
        (*self.waypoints.last().unwrap_or(&goal) - here).normalize_or_zero()
    }

    fn notice_being_stuck(&mut self, here: Vec2, age: u32) {
        self.walked_ticks += u32::from(self.search.is_none());
        if self.walked_ticks < STUCK_TICKS {
            return;
        }
        self.walked_ticks = 0;
        if std::mem::replace(&mut self.checkpoint, here).distance(here) < STUCK_METRES {
            self.sidestep = Some((Facing(self.random.u8(..)).direction(), age + SIDESTEP_TICKS));
            self.clear_path();
        }
    }

    fn begin_search(&mut self, layout: &ZoneLayout, here: Vec2, goal: Vec2) {
        self.clear_path();
        self.goal = Some(goal);
        let terrain = &layout.terrain;
        let end = layout.free_point(goal, 0.0, &mut self.random);
        let Some((start, end)) = terrain.tile_near(here).zip(terrain.tile_near(end)) else {
            return;
        };
        let mut grid = terrain.grid().clone();
        for (at, radius) in portal_circles(layout, centre_of(start), goal) {
            let min = (at - radius).as_uvec2();
            let max = (at + radius).as_uvec2();
            let tiles = (min.y..=max.y).flat_map(|y| (min.x..=max.x).map(move |x| Tile::new(x, y)));
            for tile in tiles {
                if tile != end && centre_of(tile).distance(at) < radius && grid.is_open(tile) {
                    grid.block(tile);
                }
            }
        }
        let mut search = PathSearch::default();
        search.begin(&grid, start, end, f32::INFINITY);
        self.search = Some((search, grid));
    }
}

/// The circles to keep out of on a walk. One who is in one already only goes no deeper.
fn portal_circles(
    layout: &ZoneLayout,
    from: Vec2,
    goal: Vec2,
) -> impl Iterator<Item = (Vec2, f32)> {
    let unwanted = layout.portals.iter().filter(move |one| one.at.distance(goal) > one.radius);
    unwanted
        .map(move |one| (one.at, (one.radius + CLEARANCE_METRES).min(from.distance(one.at) - 0.01)))
}

fn centre_of(tile: Tile) -> Vec2 {
    tile.as_vec2() + 0.5
}
