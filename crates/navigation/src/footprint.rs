//! The ground that something stands on, seen from above.

use std::f32::consts::TAU;

use glam::Vec2;

/// A circle or an oriented box.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Footprint {
    centre: Vec2,
    /// The box's own x axis.
    axis: Vec2,
    half_size: Vec2,
    radius: f32,
}

impl Footprint {
    pub fn circle(centre: Vec2, radius: f32) -> Self {
        Self { centre, axis: Vec2::X, half_size: Vec2::ZERO, radius }
    }

    /// A box rotated by `radians` about the vertical, as a model would be.
    pub fn block(centre: Vec2, size: Vec2, radians: f32) -> Self {
        Self { centre, axis: Vec2::from_angle(-radians), half_size: size / 2.0, radius: 0.0 }
    }

    /// The same for a model that is scaled, turned by `radians` and put at `origin`.
    pub fn placed(self, origin: Vec2, radians: f32, scale: f32) -> Self {
        let turn = Vec2::from_angle(-radians);
        Self {
            centre: origin + turn.rotate(self.centre * scale),
            axis: turn.rotate(self.axis),
            half_size: self.half_size * scale,
            radius: self.radius * scale,
        }
    }

    /// Its corners, clockwise on a map. A circle has twelve.
    pub fn outline(&self) -> Vec<Vec2> {
        let local: Vec<Vec2> = if self.radius > 0.0 {
            (0..12_u8)
                .map(|side| Vec2::from_angle(f32::from(side) * TAU / 12.0) * self.radius)
                .collect()
        } else {
            let signs = [[1.0, 1.0], [-1.0, 1.0], [-1.0, -1.0], [1.0, -1.0]];
            signs.map(|sign| self.half_size * Vec2::from(sign)).into()
        };
        local.into_iter().map(|corner| self.centre + self.axis.rotate(corner)).collect()
    }

    /// The corners of a square that holds everything within `margin` of this.
    pub(crate) fn bounds(&self, margin: f32) -> (Vec2, Vec2) {
        let extent = self.half_size.length() + self.radius + margin;
        (self.centre - extent, self.centre + extent)
    }

    /// The signed distance to `point`: negative inside.
    #[inline]
    pub fn distance(&self, point: Vec2) -> f32 {
        let offset = point - self.centre;
        let local = Vec2::new(offset.dot(self.axis), offset.dot(self.axis.perp()));
        let beyond = local.abs() - self.half_size;
        beyond.max(Vec2::ZERO).length() + beyond.max_element().min(0.0) - self.radius
    }
}
