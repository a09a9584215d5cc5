//! Input validation, which protects the solver. Every range also rejects NaN.

use std::ops::RangeInclusive;

use glam::{IVec3, Vec3};
use protocol::{
    limits::{
        ALTITUDES, BODY_HALF_METRES, BODY_SPEED, FIXED_SOLIDS, FIXED_TRIANGLES, GROUND_SAMPLES,
        ZONE_METRES,
    },
    physics::{Body, Pose, Push, Pusher, Shape, StaticGeometry},
};
use rustc_hash::FxHashMap;

use crate::colliders::half_width;

/// Speeds above the zone's limit are clamped. Only those beyond this range are rejected.
const SPEEDS: RangeInclusive<f32> = 0.0..=10.0 * BODY_SPEED;
const IMPULSES: RangeInclusive<f32> = 0.0..=1e9;

/// New bodies that may share a space of about their own size. Each pair there is a contact, so
/// thousands that were all given one position would take all of the machine's memory.
const MAX_OVERLAPPING: usize = 64;

#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum InputError {
    #[error("{what} is {value}, and must be from {} to {}", .allowed.start(), .allowed.end())]
    OutOfRange { what: &'static str, value: f32, allowed: RangeInclusive<f32> },
    #[error("there are too many {what}; the limit is {limit}")]
    TooMany { what: &'static str, limit: usize },
    #[error("the ground has {0} heights, and must have a square of them, at least 2 by 2")]
    NotSquare(usize),
    #[error("the context is not open; open it again")]
    NotOpen,
    #[error("a message cannot be read; run the same release in the world and in the service")]
    Malformed,
}

fn within(what: &'static str, value: f32, allowed: RangeInclusive<f32>) -> Result<(), InputError> {
    allowed.contains(&value).then_some(()).ok_or(InputError::OutOfRange { what, value, allowed })
}

pub(crate) fn at_most(what: &'static str, count: usize, limit: usize) -> Result<(), InputError> {
    if count <= limit { Ok(()) } else { Err(InputError::TooMany { what, limit }) }
}

fn near_a_zone(what: &'static str, point: Vec3) -> Result<(), InputError> {
    let allowed = -2.0 * ZONE_METRES..=2.0 * ZONE_METRES;
    point.to_array().into_iter().try_for_each(|metres| within(what, metres, allowed.clone()))
}

fn shape(shape: Shape, allowed: RangeInclusive<f32>) -> Result<(), InputError> {
    let size = |metres: f32| within("a radius or half a side", metres, allowed.clone());
    match shape {
        Shape::Ball { radius } => size(radius),
        Shape::Cuboid { half } => half.to_array().into_iter().try_for_each(size),
        Shape::Capsule { radius, half_height }
        | Shape::Cylinder { radius, half_height }
        | Shape::Jack { radius, half_height } => size(radius).and(size(half_height)),
    }
}

pub(crate) fn ground(ground: &StaticGeometry) -> Result<(), InputError> {
    within("the ground's side", ground.metres, 1.0..=ZONE_METRES)?;
    within("the top speed", ground.top_speed, 0.1..=BODY_SPEED)?;
    at_most(
        "heights",
        ground.patches.iter().map(|patch| patch.heights.len()).sum(),
        GROUND_SAMPLES,
    )?;
    at_most("patches of ground", ground.patches.len(), FIXED_SOLIDS)?;
    for patch in &ground.patches {
        let samples = patch.heights.len();
        if samples < 4 || samples.isqrt().pow(2) != samples {
            return Err(InputError::NotSquare(samples));
        }
        within("a patch's side", patch.metres, 1.0..=ZONE_METRES)?;
        near_a_zone("a patch's corner", patch.corner.extend(0.0))?;
        patch.heights.iter().try_for_each(|height| within("a height", *height, ALTITUDES))?;
    }
    at_most("triangles", ground.triangles.len(), FIXED_TRIANGLES)?;
    ground
        .triangles
        .as_flattened()
        .iter()
        .try_for_each(|corner| near_a_zone("a triangle's corner", *corner))?;
    at_most("fixed solids", ground.fixed.len(), FIXED_SOLIDS)?;
    ground.fixed.iter().try_for_each(|(solid, pose)| {
        shape(*solid, 0.001..=ZONE_METRES)?;
        near_a_zone("a fixed solid's position", pose.position())
    })
}

pub(crate) fn body(body: &Body, ground: &StaticGeometry) -> Result<(), InputError> {
    let position = body.pose.position();
    shape(body.shape, BODY_HALF_METRES)?;
    // Rounding may put a body that lies against the wall just past it.
    within("a body's x", position.x, 0.0..=ground.metres + 0.01)?;
    within("a body's z", position.z, 0.0..=ground.metres + 0.01)?;
    within("a body's height", position.y, ALTITUDES)?;
    within("a body's speed", body.velocity.length(), SPEEDS)?;
    within("a body's spin", body.spin.length(), 0.0..=1000.0)?;
    within("a body's density", body.density, 0.1..=1e6)?;
    within("a body's friction", body.friction, 0.0..=10.0)?;
    within("a body's restitution", body.restitution, 0.0..=2.0)?;
    within("a body's damping", body.damping, 0.0..=100.0)
}

pub(crate) fn pusher(pusher: &Pusher) -> Result<(), InputError> {
    near_a_zone("a character's position", pusher.feet)?;
    within("a character's radius", pusher.radius, BODY_HALF_METRES)?;
    within("a character's height", pusher.height, 0.0..=2.0 * *BODY_HALF_METRES.end())
}

pub(crate) fn push(push: &Push) -> Result<(), InputError> {
    match *push {
        Push::Blast { centre, radius, impulse } => {
            near_a_zone("a blast's position", centre)?;
            within("a blast's radius", radius, 0.0..=ZONE_METRES)?;
            within("a blast's impulse", impulse, IMPULSES)
        }
        Push::Impulse { impulse, .. } => within("an impulse", impulse.length(), IMPULSES),
        Push::Velocity { velocity, .. } => within("a speed", velocity.length(), SPEEDS),
    }
}

/// Counts one step's new bodies, on a grid for each size.
#[derive(Default)]
pub(crate) struct OverlapCounter(FxHashMap<(u32, IVec3), usize>);

impl OverlapCounter {
    /// `body` has passed its own check.
    pub(crate) fn add(&mut self, body: &Body) -> Result<(), InputError> {
        let width = 2.0 * half_width(body.shape) * Pose::STEPS_PER_METRE;
        let cell = (width as u32).next_power_of_two();
        let count = self.0.entry((cell, body.pose.steps / cell as i32)).or_default();
        *count += 1;
        at_most("bodies in one place", *count, MAX_OVERLAPPING)
    }
}
