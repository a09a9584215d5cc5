//! The third-person camera: a boom from the player's head, which walls, ground and water shorten.

use std::ops::RangeInclusive;

use content::ZoneLayout;
use glam::{FloatExt, Vec3, Vec3Swizzles};
use navigation::{EYE_METRES, Placement};
use protocol::Size;
use renderer::scene::{Camera, FIELD_OF_VIEW_DEGREES};

use super::Viewpoint;

/// What a page may ask for, as in [`protocol::channel::Controls`].
pub(crate) const ZOOMS: RangeInclusive<f32> = -0.4..=1.0;
pub(crate) const TILTS: RangeInclusive<f32> = -0.75..=0.9;

/// It never looks straight down, where turning would spin the picture.
const STEEPEST_RADIANS: f32 = 1.5;

/// It looks at this height above the feet, which puts the player a little below the centre.
const FOCUS_METRES: f32 = 2.0;

/// A view that sees far looks higher by this share of its boom, to show the mountains and the sky.
const FAR_LIFT: f32 = 0.14;

/// The distance that it keeps from what it would enter.
const MARGIN_METRES: f32 = 0.3;
const SHORTEST_METRES: f32 = 0.15;

/// The share of its missing length that a boom regains in a second. It shortens at once.
const RECOVERY_PER_SECOND: f32 = 4.0;

/// Solids further from the eye than this do not bring the near plane in.
const CLEARANCE_METRES: f32 = 6.0;

/// The camera behind someone at `feet`, and the length to which its boom was shortened, if it was.
/// `last` is that length in the frame before, and the seconds since.
pub(super) fn follow(
    layout: &ZoneLayout,
    feet: Vec3,
    viewpoint: &Viewpoint,
    last: Option<(f32, f32)>,
) -> (Camera, Option<f32>) {
    let Viewpoint { yaw, zoom, pitch, size, .. } = *viewpoint;
    // At the usual zoom the horizon is just within the picture.
    let pitch = ((13.0 + 18.0 * zoom).to_radians() + pitch).min(STEEPEST_RADIANS);
    let back = Vec3::new(yaw.sin() * pitch.cos(), pitch.sin(), yaw.cos() * pitch.cos());
    let head = feet + Vec3::Y * EYE_METRES;
    let lift = (FOCUS_METRES - EYE_METRES) * (1.0 - zoom.min(0.0) / ZOOMS.start());
    let focus = head
        + Vec3::Y
            * (free_length(layout, head, Vec3::Y * (lift + MARGIN_METRES)) - MARGIN_METRES)
                .max(0.0);

    // Rays to the middle and the corners of a square stand in for a swept sphere.
    let wanted = 7.5 + 13.0 * zoom;
    let right = Vec3::new(yaw.cos(), 0.0, -yaw.sin()) * MARGIN_METRES;
    let up = back.cross(right);
    let rays = [Vec3::ZERO, right + up, right - up, -right + up, -right - up]
        .map(|aside| back * (wanted + MARGIN_METRES) + aside);
    let free = rays.into_iter().map(|ray| free_length(layout, focus, ray)).fold(f32::MAX, f32::min);
    let allowed = (free - MARGIN_METRES).max(SHORTEST_METRES.min(free / 2.0)).clamp(0.01, wanted);
    let eased = last.map_or(allowed, |(length, seconds)| {
        length.min(allowed).lerp(allowed, (seconds * RECOVERY_PER_SECOND).min(1.0))
    });
    // Reaching it exactly lets a still camera keep the scenery that it has drawn.
    let length = if eased > allowed - 0.02 { allowed } else { eased };

    let mut eye = focus + back * length;
    // Beyond the zone's edge there is still ground to see, though no ray meets it.
    eye.y = eye.y.max(surface_height(layout, eye) + MARGIN_METRES.min(length));
    let higher = up.normalize() * length * FAR_LIFT * f32::from(viewpoint.sees_far);
    let mut camera = stand(layout, eye, focus + higher, size);
    camera.subject = feet;
    (camera, (length < wanted).then_some(length))
}

/// A camera at `eye`, whose near plane cuts into nothing.
pub(super) fn stand(layout: &ZoneLayout, eye: Vec3, focus: Vec3, size: Size) -> Camera {
    let solid = layout
        .space
        .nearest_solid(eye, CLEARANCE_METRES)
        .map_or(CLEARANCE_METRES, |solid| solid.distance(eye));
    let around = [Vec3::ZERO, Vec3::X, Vec3::Z, Vec3::NEG_X, Vec3::NEG_Z]
        .map(|side| eye.y - surface_height(layout, eye + side * 2.0));
    let ground = around.into_iter().fold(f32::MAX, f32::min).max(around[0] / 4.0) * 0.8;
    Camera::with_clearance(eye, focus, FIELD_OF_VIEW_DEGREES, size, solid.min(ground))
}

/// Whether a wall, a floor or the ground is between a camera and a point.
pub(super) fn is_hidden(layout: &ZoneLayout, camera: &Camera, point: Vec3) -> bool {
    obstacle(layout, point, camera.eye).is_some()
}

/// The first thing between two points that the camera does not pass through.
pub(crate) fn obstacle(layout: &ZoneLayout, from: Vec3, to: Vec3) -> Option<Vec3> {
    let models = layout.pack().models.items();
    let stops = |solid: &Placement| {
        models.get(solid.shape as usize).is_none_or(|asset| asset.stops_camera(solid.scale))
    };
    Some(layout.space.cast_ray_among(from, to, stops)?.point)
}

/// How much of `ray` is clear of obstacles and above the water.
fn free_length(layout: &ZoneLayout, from: Vec3, ray: Vec3) -> f32 {
    let water =
        layout.ground.water_level().filter(|level| (from.y + ray.y..from.y).contains(level));
    let dry = water.map_or(ray, |level| ray * (level - from.y) / ray.y);
    obstacle(layout, from, from + dry).map_or(dry.length(), |point| point.distance(from))
}

/// Of the terrain or the water at a point.
fn surface_height(layout: &ZoneLayout, point: Vec3) -> f32 {
    let terrain = if layout.zone().terrain { layout.ground.height(point.xz()) } else { f32::MIN };
    layout.ground.water_level().map_or(terrain, |level| terrain.max(level))
}
