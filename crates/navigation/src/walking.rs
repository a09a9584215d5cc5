//! Walking on the mesh.

use glam::{Vec2, Vec3, Vec3Swizzles};
use protocol::TICK_SECONDS;

use crate::{
    Space, Walker,
    trace::{SKIN_METRES, Wall},
};

/// Walls that one step may slide along.
const SLIDES: usize = 3;

/// Water deeper than this slows a character to a share of its speed.
const SHALLOW_METRES: f32 = 0.3;
const WADING_SPEED: f32 = 0.6;

impl Space {
    /// One tick of walking on the mesh, sliding along whatever is in the way, ledges too.
    ///
    /// `direction` is at most 1 long, and `speed` is along the map, in metres a second.
    #[inline]
    pub fn walk(&self, walker: &mut Walker, direction: Vec2, speed: f32) {
        let start = walker.position.xz();
        let goal = start + direction * self.stride(walker.position, speed);
        if let Some(wall) = self.trace_step(walker, goal) {
            self.slide(walker, start, goal, wall);
        }
    }

    /// Takes the step of [`Self::walk`] and [`Self::step`] if that needs nothing of a tile, as most do.
    #[inline]
    pub fn try_walk(&self, walker: &mut Walker, direction: Vec2, speed: f32) -> bool {
        let goal = walker.position.xz() + direction * self.stride(walker.position, speed);
        walker.is_grounded() && walker.step_within_foothold(goal)
    }

    #[inline]
    pub(crate) fn stride(&self, feet: Vec3, speed: f32) -> f32 {
        let is_wading = self.settings().water.is_some_and(|water| water - feet.y > SHALLOW_METRES);
        speed * TICK_SECONDS * if is_wading { WADING_SPEED } else { 1.0 }
    }

    /// Goes on from where `wall` stopped a step from `start` to `goal`.
    pub(crate) fn slide(&self, walker: &mut Walker, start: Vec2, mut goal: Vec2, mut wall: Wall) {
        let wanted = goal - start;
        let mut travelled = 0.0;
        let mut last = start;
        for _ in 0..SLIDES {
            let here = walker.position.xz();
            travelled += std::mem::replace(&mut last, here).distance(here);
            let along = goal + wall.normal * (SKIN_METRES - (goal - wall.origin).dot(wall.normal));
            let rest = (along - here).clamp_length_max((wanted.length() - travelled).max(0.0));
            // In a corner the second wall would send it back along the first.
            if rest.dot(wanted) <= 0.0 {
                return;
            }
            goal = here + rest;
            let Some(next) = self.trace(walker, goal) else { return };
            wall = next;
        }
    }
}
