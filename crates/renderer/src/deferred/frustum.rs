//! The planes around what a pass can see.

use glam::{Mat4, Vec3, Vec4, Vec4Swizzles};

/// Each plane faces inwards. One of zeros keeps everything.
#[derive(Clone, Copy, Default)]
pub(super) struct Frustum(pub(super) [Vec4; 6]);

impl Frustum {
    /// A parallel projection has no near plane, since what is before it still casts a shadow.
    pub(super) fn of(view_projection: Mat4) -> Self {
        let [x, y, z, w] = [0, 1, 2, 3].map(|row| view_projection.row(row));
        let near = if w.xyz() == Vec3::ZERO { Vec4::ZERO } else { z };
        let planes = [w + x, w - x, w + y, w - y, near, w - z];
        Self(planes.map(|plane| plane / plane.xyz().length().max(1e-12)))
    }

    #[inline]
    pub(super) fn sees_sphere(&self, centre: Vec3, radius: f32) -> bool {
        self.0.iter().all(|plane| plane.dot(centre.extend(1.0)) >= -radius)
    }

    #[inline]
    pub(super) fn sees_box(&self, [min, max]: [Vec3; 2]) -> bool {
        let [min, max] = [min.extend(1.0), max.extend(1.0)];
        self.0.iter().all(|plane| plane.dot(Vec4::select(plane.cmpge(Vec4::ZERO), max, min)) >= 0.0)
    }
}

#[inline]
pub(super) fn distance_to_box(point: Vec3, [min, max]: [Vec3; 2]) -> f32 {
    point.max(min).min(max).distance(point)
}
