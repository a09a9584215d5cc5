//! Getting around obstacles, on a budget.

use std::collections::VecDeque;

use bevy_ecs::prelude::*;
use glam::Vec2;
use navigation::{PathSearch, SearchProgress};
use protocol::EntityId;

use crate::sim::components::{Transform, ZoneContext};

/// Tiles that a zone's searches may examine in one tick, which is about half a millisecond.
const TILES_PER_TICK: u32 = 3000;

/// Searches that may wait. A monster that finds the queue full walks straight, and asks again.
const WAITING_SEARCHES: usize = 256;

/// A path may be this much longer than twice the straight line. It bounds a hopeless search.
const DETOUR_METRES: f32 = 30.0;

/// Ticks between two checks that the way is still clear.
const CHECK_TICKS: u32 = 8;

/// How far a goal may move before its path is out of date.
const STALE_METRES: f32 = 3.0;

const WAYPOINT_METRES: f32 = 0.5;

#[derive(Component, Default)]
pub(crate) struct Route {
    /// The goal of the last search that was asked for.
    goal: Option<Vec2>,
    searching: bool,
    /// The next one last.
    waypoints: Vec<Vec2>,
}

impl Route {
    /// The direction in which to walk for `goal`: straight, unless a path has been found.
    pub(super) fn steer(
        &mut self,
        entity: Entity,
        id: EntityId,
        position: Vec2,
        goal: Vec2,
        context: &ZoneContext,
        pathfinder: &mut Pathfinder,
    ) -> Vec2 {
        let stale = self.goal.is_none_or(|old| old.distance_squared(goal) > STALE_METRES.powi(2));
        if !self.searching && context.tick.is_turn_of::<CHECK_TICKS>(id.slot()) {
            if context.layout.terrain.is_line_free(position, goal) {
                self.goal = None;
                self.waypoints.clear();
            } else if stale && pathfinder.waiting.len() < WAITING_SEARCHES {
                self.goal = Some(goal);
                self.searching = true;
                pathfinder.waiting.push_back(entity);
            }
        }
        let is_reached =
            |next: &mut Vec2| next.distance_squared(position) < WAYPOINT_METRES.powi(2);
        while self.waypoints.pop_if(is_reached).is_some() {
            // At the path's end, a goal that is still out of sight deserves another search.
            self.goal = self.goal.filter(|_| self.searching || !self.waypoints.is_empty());
        }
        (*self.waypoints.last().unwrap_or(&goal) - position).normalize_or_zero()
    }
}

/// A zone's searches, served in turn. One that outlasts a tick's budget goes on in the next.
#[derive(Resource, Default)]
pub(crate) struct Pathfinder {
    search: PathSearch,
    waiting: VecDeque<Entity>,
    /// Whether `search` is the first waiting monster's.
    begun: bool,
}

pub(crate) fn find_paths(
    context: Res<ZoneContext>,
    mut pathfinder: ResMut<Pathfinder>,
    mut monsters: Query<(&Transform, &mut Route)>,
) {
    let Pathfinder { search, waiting, begun } = &mut *pathfinder;
    let terrain = &context.layout.terrain;
    let mut budget = TILES_PER_TICK;
    while let Some(&entity) = waiting.front() {
        if let Ok((transform, mut route)) = monsters.get_mut(entity) {
            if !*begun
                && let Some(start) = terrain.tile_near(transform.position)
                && let Some(goal) = route.goal.and_then(|goal| terrain.tile_near(goal))
            {
                let longest = 2.0 * start.as_vec2().distance(goal.as_vec2()) + DETOUR_METRES;
                search.begin(terrain.grid(), start, goal, longest);
                *begun = true;
            }
            route.waypoints = match begun.then(|| search.advance(terrain.grid(), &mut budget)) {
                Some(SearchProgress::Searching) => return,
                Some(SearchProgress::Found(tiles)) => {
                    tiles.iter().skip(1).rev().map(|tile| tile.as_vec2() + 0.5).collect()
                }
                Some(SearchProgress::Unreachable) | None => Vec::new(),
            };
            route.searching = false;
        }
        *begun = false;
        waiting.pop_front();
    }
}
