//! The camera, and the curve of the world beneath it.
//!
//! Ahead of the player the ground bends away, as on a rolling log. That puts a real horizon, with
//! sky above it, within the area of interest: things rise over it instead of popping into view,
//! and nothing far away needs drawing.

use glam::{Mat4, Vec2, Vec3, Vec3Swizzles, Vec4Swizzles, camera::rh};
use protocol::Size;

/// Metres ahead of the player at which the ground starts to bend.
pub(crate) const BEND_START_METRES: f32 = 11.0;

/// Metres that the ground drops, for each square metre of distance past that.
const BEND: f32 = 0.009;

/// The draw distance, ahead of the player. Past it even a windmill is behind the horizon.
pub(crate) const DRAW_DISTANCE_METRES: f32 = 52.0;

const FIELD_OF_VIEW_DEGREES: f32 = 50.0;

/// The camera looks at this height above the player's feet, which puts them a little below centre.
const FOCUS_METRES: f32 = 2.0;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Camera {
    pub size: Size,
    pub eye: Vec3,
    /// The player's feet.
    pub subject: Vec3,
    /// The direction of view along the ground.
    pub forward: Vec2,
    pub bend: f32,
    pub view_projection: Mat4,
    /// Pixels that one metre covers at one metre's distance.
    pub focal_pixels: f32,
    /// The directions of the picture's axes.
    pub right: Vec3,
    pub up: Vec3,
}

#[derive(Clone, Copy, Default)]
pub(crate) struct Horizon {
    /// In pixels from the top.
    pub(crate) row: f32,
    metres_ahead: f32,
}

impl Camera {
    /// Over the shoulder of someone who stands at `feet`.
    pub fn following(feet: Vec3, yaw: f32, zoom: f32, size: Size) -> Self {
        let distance = 7.5 + 13.0 * zoom;
        let pitch = (20.0 + 18.0 * zoom).to_radians();
        let back = Vec3::new(yaw.sin() * pitch.cos(), pitch.sin(), yaw.cos() * pitch.cos());
        let focus = feet + Vec3::Y * FOCUS_METRES;
        let camera = Self::looking(focus + back * distance, focus, FIELD_OF_VIEW_DEGREES, size);
        Self { subject: feet, bend: BEND, ..camera }
    }

    /// In a world that does not bend. `degrees` is the field of view from top to bottom.
    pub fn looking(eye: Vec3, focus: Vec3, degrees: f32, size: Size) -> Self {
        let pixels = size.to_vec2();
        let distance = eye.distance(focus);
        let view = rh::view::look_at_mat4(eye, focus, Vec3::Y);
        let fov = degrees.to_radians();
        let near = distance * 0.22;
        let far = distance * 12.0;
        let projection = rh::proj::directx::perspective(fov, pixels.x / pixels.y, near, far);
        Self {
            size,
            eye,
            subject: focus,
            forward: (focus - eye).xz().normalize_or(Vec2::NEG_Y),
            bend: 0.0,
            view_projection: projection * view,
            focal_pixels: pixels.y / 2.0 / (fov / 2.0).tan(),
            right: view.row(0).xyz(),
            up: view.row(1).xyz(),
        }
    }

    /// The middle of the ground that it shows well: ahead of a player whom it follows.
    pub fn middle(&self) -> Vec2 {
        self.subject.xz() + self.forward * if self.bend > 0.0 { 10.0 } else { 0.0 }
    }

    /// Metres that `point` is ahead of the player.
    #[inline]
    pub fn ahead(&self, point: Vec3) -> f32 {
        (point - self.subject).xz().dot(self.forward)
    }

    /// The pixel that shows `point`, from the top left, and the point's depth in metres.
    #[inline]
    pub fn project(&self, point: Vec3) -> (Vec2, f32) {
        let drop = self.bend * (self.ahead(point) - BEND_START_METRES).max(0.0).powi(2);
        let clip = self.view_projection * (point - Vec3::Y * drop).extend(1.0);
        ((clip.xy() / clip.w * Vec2::new(0.5, -0.5) + 0.5) * self.size.to_vec2(), clip.w)
    }

    /// Where the line of sight through a point of the picture, each part from 0 to 1, meets level
    /// ground at the player's feet. Above the horizon it is far off in that direction.
    pub fn ground_at(&self, point: Vec2) -> Vec2 {
        let pixels = (point - 0.5) * self.size.to_vec2() / self.focal_pixels;
        let ray = self.up.cross(self.right) + self.right * pixels.x - self.up * pixels.y;
        self.eye.xz() + ray.xz() * (self.eye.y - self.subject.y) / (-ray.y).max(0.01)
    }

    /// The point that this camera shows where `earlier` showed `point`, if they have one zoom.
    #[inline]
    pub fn reproject(&self, earlier: &Self, point: Vec3) -> Vec3 {
        if (earlier.subject, earlier.forward) == (self.subject, self.forward) {
            return point;
        }
        let turn =
            Vec2::new(earlier.forward.dot(self.forward), earlier.forward.perp_dot(self.forward));
        let offset = point - earlier.subject;
        let turned = turn.rotate(offset.xz());
        self.subject + Vec3::new(turned.x, offset.y, turned.y)
    }

    /// Frustum culling: the depth of a sphere's centre, if any of the sphere may be in the picture.
    #[inline]
    pub fn visible_depth(&self, centre: Vec3, radius: f32) -> Option<f32> {
        let (pixel, depth) = self.project(centre);
        if depth < -radius || self.ahead(centre) - radius > DRAW_DISTANCE_METRES {
            return None;
        }
        let half = self.size.to_vec2() / 2.0;
        // The centre's distance from each side of the frustum, all scaled by its depth.
        let outside = (pixel - half).abs() * depth.abs() - half * depth;
        let allowed = (half * half + self.focal_pixels.powi(2)).map(f32::sqrt) * radius;
        (depth.abs() < 0.01 || outside.cmple(allowed).all()).then_some(depth)
    }

    /// Where level ground at `height` meets the sky.
    pub(crate) fn horizon(&self, height: f32) -> Horizon {
        let distances = BEND_START_METRES as u8..DRAW_DISTANCE_METRES as u8;
        let candidates = distances.map(f32::from).map(|ahead| {
            let point = self.subject.xz() + self.forward * ahead;
            let (pixel, _) = self.project(point.extend(height).xzy());
            Horizon { row: pixel.y, metres_ahead: ahead }
        });
        candidates.min_by(|a, b| a.row.total_cmp(&b.row)).unwrap_or_default()
    }

    #[inline]
    pub(crate) fn is_behind(&self, horizon: Horizon, point: Vec3) -> bool {
        self.ahead(point) > horizon.metres_ahead && {
            let (pixel, _) = self.project(point);
            pixel.y > horizon.row
        }
    }

    /// Radians to the left of north.
    pub fn yaw(&self) -> f32 {
        (-self.forward.x).atan2(-self.forward.y)
    }
}
