//! The camera: where it stands, what it can see, and where things are in its picture.

use glam::{Mat4, Vec2, Vec3, Vec3Swizzles, Vec4Swizzles, camera::rh};
use protocol::Size;

/// On `low`: the draw distance beyond what the camera looks at, where the fog is whole, and where that begins.
pub const DRAW_DISTANCE_METRES: f32 = 60.0;
const CLEAR_METRES: f32 = 18.0;

pub const FIELD_OF_VIEW_DEGREES: f32 = 50.0;

/// The furthest that the near plane goes, as a share of the distance to what is looked at. Depth has
/// 16 bits, so it is kept as far out as it can be.
const NEAR_SHARE: f32 = 0.22;
const NEAREST_METRES: f32 = 0.08;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Camera {
    pub size: Size,
    pub eye: Vec3,
    /// The feet of the player whom it follows, or else what it looks at.
    pub subject: Vec3,
    /// The direction of view along the ground.
    pub forward: Vec2,
    /// On `low`: the depths at which fog begins, and at which it hides everything.
    pub fog: [f32; 2],
    /// The depth to which [`Camera::visible_depth`] sees. It is the fog's unless it is changed.
    pub draw_distance: f32,
    pub(crate) near: f32,
    pub view_projection: Mat4,
    /// Pixels that one metre covers at one metre's distance.
    pub focal_pixels: f32,
    /// From the eye to the middle of the picture's side, and of its top, in pixels.
    slant_pixels: Vec2,
    /// The directions of the picture's axes.
    pub right: Vec3,
    pub up: Vec3,
}

impl Camera {
    /// With nothing near the eye. `degrees` is the field of view from top to bottom.
    pub fn looking(eye: Vec3, focus: Vec3, degrees: f32, size: Size) -> Self {
        Self::with_clearance(eye, focus, degrees, size, f32::INFINITY)
    }

    /// With something as near as `clearance` metres to the eye, which it must not cut into.
    pub fn with_clearance(
        eye: Vec3,
        focus: Vec3,
        degrees: f32,
        size: Size,
        clearance: f32,
    ) -> Self {
        let pixels = size.to_vec2();
        let distance = eye.distance(focus);
        let forward = (focus - eye).xz().normalize_or(Vec2::NEG_Y);
        // Leaning this way changes nothing, except that looking straight down has north at the top.
        let above = Vec3::Y + navigation::at_height(forward, 0.0) * (eye.y - focus.y).signum();
        let view = rh::view::look_at_mat4(eye, focus, above.normalize());
        let fov = degrees.to_radians();
        let focal_pixels = pixels.y / 2.0 / (fov / 2.0).tan();
        let corner = (pixels / 2.0 / focal_pixels).extend(1.0).length();
        let near = (distance * NEAR_SHARE).min(clearance / corner).max(NEAREST_METRES);
        // A camera that stands far off shows as much again beyond.
        let fog = [CLEAR_METRES, DRAW_DISTANCE_METRES]
            .map(|beyond| distance + beyond * (distance / 25.0).max(1.0));
        let projection =
            rh::proj::directx::perspective(fov, pixels.x / pixels.y, near, fog[1] * 1.25);
        Self {
            size,
            eye,
            subject: focus,
            forward,
            fog,
            draw_distance: fog[1],
            near,
            view_projection: projection * view,
            focal_pixels,
            slant_pixels: (pixels / 2.0).map(|half| half.hypot(focal_pixels)),
            right: view.row(0).xyz(),
            up: view.row(1).xyz(),
        }
    }

    /// The middle of the ground that it shows well: ahead of what it looks at, the more the lower it is.
    pub fn middle(&self) -> Vec3 {
        self.subject + navigation::at_height(self.forward, 0.0) * 10.0 * self.up.y.powi(2)
    }

    /// Metres that `point` is ahead of the player.
    #[inline]
    pub fn ahead(&self, point: Vec3) -> f32 {
        (point - self.subject).xz().dot(self.forward)
    }

    /// The pixel that shows `point`, from the top left, and the point's depth in metres.
    #[inline]
    pub fn project(&self, point: Vec3) -> (Vec2, f32) {
        let clip = self.view_projection * point.extend(1.0);
        ((clip.xy() / clip.w * Vec2::new(0.5, -0.5) + 0.5) * self.size.to_vec2(), clip.w)
    }

    /// The way that the line of sight goes through a point of the picture, each part from 0 to 1,
    /// for each metre of depth.
    pub fn ray(&self, point: Vec2) -> Vec3 {
        let pixels = (point - 0.5) * self.size.to_vec2() / self.focal_pixels;
        self.up.cross(self.right) + self.right * pixels.x - self.up * pixels.y
    }

    /// With depth reversed, and no far plane.
    pub(crate) fn infinite_view_projection(&self) -> Mat4 {
        let rows = self.view_projection.transpose();
        Mat4::from_cols(rows.x_axis, rows.y_axis, glam::Vec4::W * self.near, rows.w_axis)
            .transpose()
    }

    /// The corners of a box around all that it can see.
    pub(crate) fn bounds(&self) -> [Vec3; 2] {
        let far = [Vec2::ZERO, Vec2::X, Vec2::Y, Vec2::ONE]
            .map(|corner| self.eye + self.ray(corner) * self.fog[1]);
        [far.into_iter().fold(self.eye, Vec3::min), far.into_iter().fold(self.eye, Vec3::max)]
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
        let clip = self.view_projection * centre.extend(1.0);
        let depth = clip.w;
        let half = self.size.to_vec2() / 2.0;
        // The centre's distance from each side of the frustum, and the radius, both scaled alike.
        let outside = (clip.xy().abs() - depth) * half;
        let allowed = self.slant_pixels * radius;
        (depth >= -radius && depth - radius <= self.draw_distance && outside.cmple(allowed).all())
            .then_some(depth)
    }

    /// The row, from the top, at which level ground would meet the sky. It may be far outside the picture.
    pub(crate) fn horizon(&self) -> f32 {
        let look = self.up.cross(self.right);
        self.size.height as f32 / 2.0 + self.focal_pixels * look.y / look.xz().length().max(0.01)
    }

    /// Radians to the left of north.
    pub fn yaw(&self) -> f32 {
        (-self.forward.x).atan2(-self.forward.y)
    }
}
