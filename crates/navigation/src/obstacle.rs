//! Things that cannot be walked through.

use glam::Vec2;

/// An oriented box with rounded corners, which also makes circles and walls.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Obstacle {
    centre: Vec2,
    /// The box's own x axis.
    axis: Vec2,
    half_size: Vec2,
    radius: f32,
}

impl Obstacle {
    pub fn circle(centre: Vec2, radius: f32) -> Self {
        Self { centre, axis: Vec2::X, half_size: Vec2::ZERO, radius }
    }

    /// A box rotated by `radians` about the vertical, as a model would be.
    pub fn block(centre: Vec2, size: Vec2, radians: f32) -> Self {
        Self { centre, axis: Vec2::from_angle(-radians), half_size: size / 2.0, radius: 0.0 }
    }

    /// The corners of a square that holds everything within `margin` of this.
    pub(crate) fn bounds(&self, margin: f32) -> (Vec2, Vec2) {
        let extent = self.half_size.length() + self.radius + margin;
        (self.centre - extent, self.centre + extent)
    }

    /// The signed distance to `point`: negative inside.
    #[inline]
    pub fn distance(&self, point: Vec2) -> f32 {
        let (distance, _) = self.clearance(point);
        distance
    }

    /// The signed distance to `point`, and the outward normal.
    #[inline]
    pub fn clearance(&self, point: Vec2) -> (f32, Vec2) {
        let offset = point - self.centre;
        let local = Vec2::new(offset.dot(self.axis), offset.dot(self.axis.perp()));
        let beyond = local.abs() - self.half_size;
        let outside = beyond.max(Vec2::ZERO);
        let (distance, normal) = match outside.length() {
            length if length > 0.0 => (length, outside / length),
            _ if beyond.x > beyond.y => (beyond.x, Vec2::X),
            _ => (beyond.y, Vec2::Y),
        };
        (distance - self.radius, self.axis.rotate(normal * local.signum()))
    }
}
