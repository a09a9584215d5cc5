//! Pathfinding across a zone: round walls, up stairs, and clear of portals that lead elsewhere.

use content::ZoneLayout;
use glam::{Vec2, Vec3, Vec3Swizzles};
use navigation::{Route, RouteSearch, SearchProgress, Walker, distance_to_segment};
use protocol::{Facing, TICK_SECONDS, limits::TALK_METRES};
use replica::Avatar;

/// Metres from an NPC at which a bot stops, well within [`TALK_METRES`].
pub(crate) const NPC_STOP_METRES: f32 = TALK_METRES - 1.0;

/// Polygons that a search may examine in one tick, so that a long one holds up no other bot.
const POLYGONS_PER_TICK: u32 = 2000;

/// Metres within which a bot checks for a straight walk.
const SIGHT_METRES: f32 = 20.0;

/// How far the goal may move, or the bot leap, before a route is out of date.
const STALE_METRES: f32 = 4.0;

/// How far from a goal that cannot be stood on a route may end.
const NEAR_METRES: f32 = 32.0;

/// Metres that a walk keeps from a portal's edge, and how far ahead it looks for one.
const CLEARANCE_METRES: f32 = 0.8;
const LOOK_AHEAD_METRES: f32 = 3.0;

/// A bot that gets less far than this in so many ticks is stuck, and steps aside for a few.
const STUCK_METRES: f32 = 0.5;
const STUCK_TICKS: u32 = 32;
const SIDESTEP_TICKS: u32 = 10;

pub(crate) struct Navigator {
    random: fastrand::Rng,
    /// What the search or the route is for.
    goal: Option<Vec3>,
    search: Option<Box<RouteSearch>>,
    route: Route,
    /// Where the bot was in the last tick that it walked.
    last_position: Vec3,
    /// Where it was a while ago, and the ticks that it has walked since.
    checkpoint: Vec3,
    walked_ticks: u32,
    /// A direction to take regardless, and for how many more ticks.
    sidestep: (Vec2, u32),
}

impl Navigator {
    pub(crate) fn new(random: fastrand::Rng) -> Self {
        Self {
            random,
            goal: None,
            search: None,
            route: Route::default(),
            last_position: Vec3::ZERO,
            checkpoint: Vec3::ZERO,
            walked_ticks: 0,
            sidestep: (Vec2::ZERO, 0),
        }
    }

    pub(crate) fn clear_path(&mut self) {
        self.goal = None;
        self.search = None;
        self.route = Route::default();
    }

    /// The direction in which to walk until a foe at `goal` is in sight and within `metres`.
    pub(crate) fn close_in(&mut self, avatar: &Avatar, goal: Vec3, metres: f32) -> Vec2 {
        let is_near = avatar.position().distance(goal) <= metres;
        let is_hidden = is_near && !avatar.layout.space.is_in_sight(avatar.position(), goal);
        self.towards(avatar, goal, if is_hidden { 0.0 } else { metres })
    }

    /// The direction in which to walk until `goal` is within `metres`.
    pub(crate) fn towards(&mut self, avatar: &Avatar, goal: Vec3, metres: f32) -> Vec2 {
        let here = avatar.position();
        if here.distance(goal) <= metres {
            self.checkpoint = here;
            self.walked_ticks = 0;
            return Vec2::ZERO;
        }
        self.notice_being_stuck(here);
        if let (direction, ticks @ 1..) = &mut self.sidestep {
            *ticks -= 1;
            return *direction;
        }
        let Some(next) = self.next_point(avatar, goal) else { return Vec2::ZERO };
        // A whole step could carry it past a corner.
        let share = (next - here).xz().length() / (avatar.class().speed * TICK_SECONDS);
        around_portals(&avatar.layout, here, next, goal) * share.min(1.0)
    }

    /// `None` while it is thinking.
    fn next_point(&mut self, avatar: &Avatar, goal: Vec3) -> Option<Vec3> {
        let space = &avatar.layout.space;
        let walker = avatar.walker();
        let here = walker.position();
        let has_leapt =
            std::mem::replace(&mut self.last_position, here).distance(here) > STALE_METRES;
        // A fall may end anywhere, so the way is found again after one.
        if has_leapt || walker.footing().position().y - here.y > 1.0 {
            self.clear_path();
        }
        if here.distance(goal) <= SIGHT_METRES && space.is_straight_walk(walker, goal) {
            self.clear_path();
            return Some(goal);
        }
        if self.goal.is_none_or(|old| old.distance(goal) > STALE_METRES) {
            self.begin_search(&avatar.layout, walker, goal);
        }
        if let Some(search) = &mut self.search {
            self.route = match search.advance(space, &mut { POLYGONS_PER_TICK }) {
                SearchProgress::Searching => return None,
                SearchProgress::Found(route) => route,
                SearchProgress::Unreachable => Route::default(),
            };
            self.search = None;
        }
        Some(self.route.next(space, walker).unwrap_or(goal))
    }

    fn notice_being_stuck(&mut self, here: Vec3) {
        self.walked_ticks += u32::from(self.search.is_none());
        if self.walked_ticks < STUCK_TICKS {
            return;
        }
        self.walked_ticks = 0;
        if std::mem::replace(&mut self.checkpoint, here).distance(here) < STUCK_METRES {
            self.sidestep = (Facing(self.random.u8(..)).direction(), SIDESTEP_TICKS);
            self.clear_path();
        }
    }

    fn begin_search(&mut self, layout: &ZoneLayout, walker: &Walker, goal: Vec3) {
        self.clear_path();
        self.goal = Some(goal);
        if let Some(end) = layout.space.nearest(goal, NEAR_METRES, Some(walker)) {
            self.search.insert(Box::default()).begin(&layout.space, walker, &end, f32::INFINITY);
        }
    }
}

/// The direction towards `next`, or along the edge of a portal that is in the way and is not the goal.
fn around_portals(layout: &ZoneLayout, here: Vec3, next: Vec3, goal: Vec3) -> Vec2 {
    let ahead = (next - here).xz().clamp_length_max(LOOK_AHEAD_METRES);
    let mut unwanted =
        layout.portals.iter().filter(|portal| !layout.is_within(portal.at, portal.radius, goal));
    let in_the_way = unwanted.find_map(|portal| {
        let offset = (portal.at - here).xz();
        // One who is within the clearance already only goes no deeper.
        let radius = (portal.radius + CLEARANCE_METRES).min(offset.length() - 0.01);
        let is_crossed = distance_to_segment(offset, Vec2::ZERO, ahead) < radius;
        (is_crossed && layout.is_within(portal.at, f32::INFINITY, here)).then_some((offset, radius))
    });
    let Some((offset, radius)) = in_the_way else { return ahead.normalize_or_zero() };
    let sine = radius / offset.length() * offset.perp_dot(ahead).signum();
    Vec2::new((1.0 - sine * sine).sqrt(), sine).rotate(offset.normalize())
}
