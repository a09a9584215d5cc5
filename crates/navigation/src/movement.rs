//! A player's movement step, which the world takes and a node predicts.

use glam::{Vec2, Vec3, Vec3Swizzles};
use protocol::Flight;

use crate::{Space, Walker, at_height, flight::jump_speed, grid::TILE_METRES, trace::Wall};

/// The cosine of the angle within which one must head for a ledge to go over it, and not along it.
const OVER_THE_EDGE: f32 = 0.5;

impl Space {
    /// One tick of a player's movement: as [`Self::walk`], but with jumps and drops.
    ///
    /// It never goes further along the map than `speed` allows, except to put someone who has left
    /// the level back where they last stood.
    #[inline]
    pub fn step(&self, walker: &mut Walker, direction: Vec2, speed: f32, jumps: bool) {
        let jumps = jumps && speed > 0.0 && self.settings().agent.jump > 0.0;
        if jumps || !walker.is_grounded() {
            let flight =
                walker.flight.get_or_insert_with(|| Box::new(Flight::leaving(walker.position)));
            if jumps && flight.can_jump {
                flight.rise = jump_speed(self.settings().agent.jump);
            }
            return self.fly(walker, direction, speed);
        }
        if direction == Vec2::ZERO || speed == 0.0 {
            return;
        }
        let start = walker.position.xz();
        let goal = start + direction * self.stride(walker.position, speed);
        match self.trace_step(walker, goal) {
            None => {}
            Some(wall) if self.is_ledge(walker, wall, direction) => {
                let edge = walker.position;
                walker.flight = Some(Box::new(Flight::leaving(edge)));
                walker.position = self.advance(edge, goal - edge.xz());
            }
            Some(wall) => self.slide(walker, start, goal, wall),
        }
    }

    /// Whether there is nothing beyond `wall` but a drop to somewhere that can be survived.
    fn is_ledge(&self, walker: &Walker, wall: Wall, direction: Vec2) -> bool {
        let feet = walker.position;
        let agent = &self.settings().agent;
        if -wall.normal.dot(direction) < OVER_THE_EDGE * direction.length() {
            return false;
        }
        let knee = feet + Vec3::Y * (agent.step + 0.1);
        let beyond = knee - at_height(wall.normal, 0.0) * (agent.radius + 0.75);
        // Mostly the wall is a tree on level ground, and then no ray is needed.
        let local = beyond.xz() - walker.tile.origin;
        let terrain = walker
            .tile
            .terrain
            .as_ref()
            .filter(|_| local.min_element() >= 0.0 && local.max_element() <= TILE_METRES);
        if terrain.is_some_and(|terrain| terrain.height(local) >= feet.y - agent.step) {
            return false;
        }
        let landing = self.floor_below(beyond, beyond.y - self.baked.lowest + 1.0);
        landing.is_some_and(|floor| {
            floor.point.y < feet.y - agent.step
                && !self.is_drowning(floor.point, floor.solid.is_none())
        }) && self.is_clear(knee, beyond)
    }
}
