//! A character that has left the mesh: jumping, falling, or sliding down what is too steep.
//!
//! It is a column of spheres that is pushed out of solids, above a ray that finds the floor. It is
//! back on the mesh as soon as it stands where that is.

use glam::{Vec2, Vec3, Vec3Swizzles};
use protocol::{Flight, TICK_SECONDS};

use crate::{RayHit, Space, Walker, agent::least_upward, at_height};

/// Twice the Earth's, as in most games: a true jump feels like floating.
const GRAVITY: f32 = 20.0;
const TERMINAL_SPEED: f32 = 45.0;

/// The spheres' radius, as a share of the agent's. The mesh may come nearer to a wall than that.
const SLIMNESS: f32 = 0.7;

/// Ticks for which one may be stuck away from the mesh before being put back: three seconds.
const STRANDED_TICKS: u8 = 100;

/// One who rests off the mesh, on a ledge's very edge or on a crate, steps back onto it from this far.
const RETURN_METRES: f32 = 2.0;

/// A fall that passes the lowest floor by this much has left the level.
const VOID_METRES: f32 = 8.0;

/// Metres a second that carry a jump to `metres`.
pub(crate) fn jump_speed(metres: f32) -> f32 {
    (2.0 * GRAVITY * metres).sqrt() + GRAVITY * TICK_SECONDS / 2.0
}

impl Space {
    /// One tick off the mesh.
    pub(crate) fn fly(&self, walker: &mut Walker, direction: Vec2, speed: f32) {
        let Some(flight) = &mut walker.flight else { return };
        let agent = &self.settings().agent;
        let mut feet = walker.position;

        let floor = self.fall(&mut feet, flight);
        let is_steep = |floor: &RayHit| {
            let terrain = self.settings().terrain.filter(|_| floor.solid.is_none());
            floor.normal.y.abs()
                < least_upward(terrain.map_or(agent.slope, |terrain| terrain.slope))
        };
        flight.can_jump = floor.is_some_and(|floor| !is_steep(&floor));
        let under = floor.map(|_| self.floors(feet.xz())).unwrap_or_default();
        let landing =
            under.into_iter().find(|mesh| (mesh.position.y - feet.y).abs() <= agent.step + 0.1);
        if let Some(landing) = landing {
            *walker = landing;
            return self.walk(walker, direction, speed);
        }

        let mut heading = direction;
        if let Some(floor) = &floor {
            let mesh = self.nearest(feet, RETURN_METRES, None).filter(|_| flight.can_jump);
            if is_steep(floor) {
                let downhill = (floor.normal.xz() * floor.normal.y.signum()).normalize_or_zero();
                heading = (direction.reject_from(downhill) / 2.0 + downhill).normalize_or_zero();
            } else if let Some(mesh) = mesh.as_ref().filter(|_| direction == Vec2::ZERO) {
                heading = (mesh.position - feet).xz().normalize_or_zero() / 2.0;
            }
            let is_busy = speed == 0.0 || mesh.is_some() && direction != Vec2::ZERO;
            flight.stranded_ticks += u8::from(!is_busy);
            if feet.y < flight.lowest - agent.step {
                flight.lowest = feet.y;
                flight.stranded_ticks = 0;
            }
        }
        let is_lost = feet.y < self.baked.lowest - VOID_METRES
            || self.is_drowning(feet, floor.is_some_and(|floor| floor.solid.is_none()))
            || flight.stranded_ticks >= STRANDED_TICKS;
        if is_lost {
            *walker = walker.footing();
        } else {
            walker.position = self.advance(feet, heading * self.stride(feet, speed));
        }
    }

    /// Whether feet are in water that is too deep, or on the terrain of a pond.
    pub(crate) fn is_drowning(&self, feet: Vec3, is_on_terrain: bool) -> bool {
        let settings = self.settings();
        let is_in = |(centre, radius): &(Vec2, f32)| feet.xz().distance(*centre) < *radius;
        settings
            .water
            .is_some_and(|water| water - feet.y > settings.agent.wade + settings.agent.step)
            || is_on_terrain && settings.ponds.iter().any(is_in)
    }

    /// Moves `feet` up or down for a tick, and returns the floor that they then rest on.
    fn fall(&self, feet: &mut Vec3, flight: &mut Flight) -> Option<RayHit> {
        let agent = &self.settings().agent;
        // One who is on a floor follows it down a step or a slope.
        let snap = if flight.rise == 0.0 { agent.step } else { 0.0 };
        flight.rise = (flight.rise - GRAVITY * TICK_SECONDS).max(-TERMINAL_SPEED);
        let mut travel = flight.rise * TICK_SECONDS;
        let knee = *feet + Vec3::Y * agent.step;
        if travel > 0.0
            && let Some(ceiling) = self.cast_ray(knee, *feet + Vec3::Y * (agent.height + travel))
        {
            travel = (ceiling.point.y - feet.y - agent.height).max(0.0);
            flight.rise = -f32::EPSILON;
        }
        let floor = self.floor_below(knee, agent.step - travel.min(agent.step) + snap);
        feet.y = floor.map_or(feet.y + travel, |floor| floor.point.y);
        let floor = floor.filter(|_| flight.rise <= 0.0);
        if floor.is_some() {
            flight.rise = 0.0;
        }
        floor
    }

    /// Where feet end up that try to move by `offset`. They get no further than its length.
    pub(crate) fn advance(&self, start: Vec3, offset: Vec2) -> Vec3 {
        let settings = self.settings();
        let agent = &settings.agent;
        let radius = agent.radius * SLIMNESS;
        let lowest = agent.step + radius;
        let highest = (agent.height - radius).max(lowest);
        let centres = [lowest, lowest.midpoint(highest), highest].map(|y| Vec3::Y * y);
        // A sphere that moves by less than its radius cannot pass through anything.
        let parts = (offset.length() / radius * 2.0).ceil();
        let mut feet = start;
        for _ in 0..parts as u32 {
            let mut next = feet + at_height(offset / parts, 0.0);
            for centre in centres.iter().cycle().take(centres.len() * 2) {
                if let Some(solid) = self.nearest_solid(next + centre, radius) {
                    let away = next + centre - solid;
                    let needed = (radius * radius - away.y * away.y).max(0.0).sqrt();
                    next += at_height(away.xz().normalize_or_zero() * needed - away.xz(), 0.0);
                }
            }
            let moved = (next - feet).xz().clamp_length_max(offset.length() / parts);
            let inside = (feet.xz() + moved)
                .clamp(Vec2::splat(radius), Vec2::splat(settings.metres - radius));
            let next = at_height(inside, feet.y);
            // A fall can bring a ledge so far into the spheres that they no longer push it aside.
            let [knee, chin] = [Vec3::Y * agent.step, centres[2]];
            let rays = [
                (feet + knee, next + knee),
                (feet + chin, next + chin),
                (next + knee, next + chin),
            ];
            if !rays.into_iter().all(|(from, to)| self.is_clear(from, to)) {
                break;
            }
            feet = next;
        }
        feet
    }
}
