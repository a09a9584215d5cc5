//! The areas that skills cover.

use glam::{Vec2, Vec3, Vec3Swizzles};

/// A slice of a sphere in front of an attacker, which reaches up and down as well.
#[derive(Clone, Copy, Debug)]
pub struct Cone {
    apex: Vec3,
    direction: Vec2,
    range: f32,
    cos_half_angle: f32,
}

impl Cone {
    /// `direction` has length 1, and `degrees` is the whole opening: 360 makes a circle.
    pub fn new(apex: Vec3, direction: Vec2, range: f32, degrees: f32) -> Self {
        let cos_half_angle = Vec2::from_angle(degrees.to_radians() / 2.0).x;
        Self { apex, direction, range, cos_half_angle }
    }

    /// Whether a body of `radius` at `centre` is struck. One that overlaps the apex always is.
    #[inline]
    pub fn touches(&self, centre: Vec3, radius: f32) -> bool {
        let offset = centre - self.apex;
        let distance = offset.length();
        let level = offset.xz();
        let ahead = level.dot(self.direction) >= level.length() * self.cos_half_angle - 1e-4;
        distance <= radius || (distance <= self.range + radius && ahead)
    }
}

pub fn distance_to_segment(point: Vec2, from: Vec2, to: Vec2) -> f32 {
    let along = to - from;
    let share = (point - from).dot(along) / along.length_squared().max(f32::MIN_POSITIVE);
    point.distance(from + along * share.clamp(0.0, 1.0))
}

/// A point of the ground's plane, at a height in space.
#[inline]
pub fn at_height(point: Vec2, height: f32) -> Vec3 {
    Vec3::new(point.x, height, point.y)
}
