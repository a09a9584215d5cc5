//! Getting around walls and up stairs, on a budget.

use std::collections::VecDeque;

use bevy_ecs::prelude::*;
use glam::{Vec2, Vec3};
use navigation::{Route, RouteSearch, SearchProgress, Walker};
use protocol::EntityId;

use crate::sim::components::{Footing, ZoneContext};

/// Polygons that a zone's searches may examine in one tick, which is about half a millisecond.
const POLYGONS_PER_TICK: u32 = 2000;

/// What starting a search costs of those.
const START_POLYGONS: u32 = 10;

/// Searches that may wait. A monster that finds the queue full walks straight, and asks again.
const WAITING_SEARCHES: usize = 256;

/// A route may be this much longer than twice the straight line, which leaves room for far stairs.
const DETOUR_METRES: f32 = 80.0;

/// The share by which a route may be longer than the shortest.
const ROUTE_SLACK: f32 = 0.25;

/// Ticks between two checks that the way is still clear.
const CHECK_TICKS: u32 = 8;

/// The same for a straight walk that is this short, where sliding round a post costs little.
const CLOSE_CHECK_TICKS: u32 = 32;
const CLOSE_METRES: f32 = 4.0;

/// How far a goal may move before its route is out of date.
const STALE_METRES: f32 = 3.0;

/// How far from a goal that is off the mesh, such as someone in mid-jump, a route may end.
const NEAR_METRES: f32 = 3.0;

#[derive(Clone, Copy)]
pub(super) struct Traveller<'a> {
    pub(super) entity: Entity,
    pub(super) id: EntityId,
    pub(super) walker: &'a Walker,
    pub(super) speed: f32,
}

#[derive(Component, Default)]
pub(crate) struct Steering {
    /// The goal of the last search that was asked for.
    goal: Option<Vec3>,
    searching: bool,
    route: Route,
}

impl Steering {
    /// The direction of the route to `goal`. `None` while there is none, or the way is straight.
    pub(super) fn steer(
        &mut self,
        traveller: Traveller,
        goal: Vec3,
        context: &ZoneContext,
        pathfinder: &mut Pathfinder,
    ) -> Option<Vec2> {
        let Traveller { entity, id, walker, speed } = traveller;
        let space = &context.layout.space;
        let is_close = || {
            self.goal.is_none() && walker.position().distance_squared(goal) < CLOSE_METRES.powi(2)
        };
        let is_due = context.tick.is_turn_of::<CHECK_TICKS>(id.slot())
            && (context.tick.is_turn_of::<CLOSE_CHECK_TICKS>(id.slot()) || !is_close());
        if is_due && !self.searching {
            let is_stale =
                self.goal.is_none_or(|old| old.distance_squared(goal) > STALE_METRES.powi(2));
            if space.is_straight_walk(walker, goal) {
                *self = Self::default();
            } else if (is_stale || self.route.is_blocked(space, walker))
                && pathfinder.waiting.len() < WAITING_SEARCHES
            {
                self.goal = Some(goal);
                self.searching = true;
                pathfinder.waiting.push_back(entity);
            }
        }
        if self.route.is_empty() {
            return None;
        }
        let heading = self.route.heading(space, walker, speed);
        // At the route's end, a goal that is still round a corner deserves another search.
        self.goal = self.goal.filter(|_| self.searching || heading.is_some());
        heading
    }
}

/// A zone's searches, served in turn. One that outlasts a tick's budget goes on in the next.
#[derive(Resource)]
pub(crate) struct Pathfinder {
    search: RouteSearch,
    waiting: VecDeque<Entity>,
    /// Whether `search` is the first waiting monster's.
    begun: bool,
}

impl Default for Pathfinder {
    fn default() -> Self {
        Self {
            search: RouteSearch::with_slack(ROUTE_SLACK),
            waiting: VecDeque::new(),
            begun: false,
        }
    }
}

pub(crate) fn find_paths(
    context: Res<ZoneContext>,
    mut pathfinder: ResMut<Pathfinder>,
    mut monsters: Query<(&Footing, &mut Steering)>,
) {
    let Pathfinder { search, waiting, begun } = &mut *pathfinder;
    let space = &context.layout.space;
    let mut budget = POLYGONS_PER_TICK;
    while let Some(&entity) = waiting.front().filter(|_| budget > 0) {
        if let Ok((Footing(walker), mut steering)) = monsters.get_mut(entity) {
            if !*begun && let Some(goal) = steering.goal {
                budget = budget.saturating_sub(START_POLYGONS);
                if let Some(end) =
                    space.locate(goal).or_else(|| space.nearest(goal, NEAR_METRES, Some(walker)))
                {
                    search.begin(
                        space,
                        walker,
                        &end,
                        2.0 * walker.position().distance(goal) + DETOUR_METRES,
                    );
                    *begun = true;
                }
            }
            steering.route = match begun.then(|| search.advance(space, &mut budget)) {
                Some(SearchProgress::Searching) => return,
                Some(SearchProgress::Found(route)) => route,
                Some(SearchProgress::Unreachable) | None => Route::default(),
            };
            steering.searching = false;
        }
        *begun = false;
        waiting.pop_front();
    }
}
