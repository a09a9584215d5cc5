//! What the rules and rigid-body physics say to each other.
//!
//! Space is `(x, up, z)` in metres, over a ground that runs from 0 to the zone's size.

use std::{f32::consts::FRAC_1_SQRT_2, sync::Arc};

use glam::{IVec3, Quat, Vec2, Vec3};
use serde::{Deserialize, Serialize};

use crate::EntityId;

/// A rigid body, among those of one zone instance. Ids that are close together compress best.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct BodyId(pub u32);

/// A rotation in 32 bits, good to a third of a degree: the "smallest three" of a quaternion's
/// parts, and the index of the largest. Any bits are some rotation.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct PackedRotation(pub u32);

impl PackedRotation {
    /// Steps on each side of zero, which is itself exact so that upright things stay upright.
    const STEPS: u32 = 511;
    const STEP: f32 = FRAC_1_SQRT_2 / Self::STEPS as f32;

    pub const UPRIGHT: Self = Self(3 << 30 | Self::STEPS << 20 | Self::STEPS << 10 | Self::STEPS);

    #[inline]
    pub fn of(rotation: Quat) -> Self {
        let parts = rotation.to_array();
        let larger = |a: usize, b: usize| if parts[b].abs() > parts[a].abs() { b } else { a };
        let largest = larger(larger(0, 1), larger(2, 3));
        // A quaternion and its negative are one rotation, so the largest part needs no sign.
        let scale = Self::STEP.recip().copysign(parts[largest]);
        let steps = |part: f32| ((part * scale + Self::STEPS as f32 + 0.5) as u32).min(1022);
        let others = (0..4).filter(|index| *index != largest);
        Self(others.fold(largest as u32, |bits, index| bits << 10 | steps(parts[index])))
    }

    #[inline]
    pub fn rotation(self) -> Quat {
        let part = |shift: u32| ((self.0 >> shift & 1023) as f32 - Self::STEPS as f32) * Self::STEP;
        let a = part(20);
        let b = part(10);
        let c = part(0);
        let largest = (1.0 - a * a - b * b - c * c).max(0.0).sqrt();
        let parts = match self.0 >> 30 {
            0 => [largest, a, b, c],
            1 => [a, largest, b, c],
            2 => [a, b, largest, c],
            _ => [a, b, c, largest],
        };
        Quat::from_array(parts).normalize()
    }
}

/// Where a body's centre is and its rotation. The rules see no finer pose, wherever physics runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Pose {
    pub steps: IVec3,
    pub turn: PackedRotation,
}

impl Pose {
    /// 8 mm.
    pub const STEPS_PER_METRE: f32 = 128.0;

    /// NaN gives a pose outside every zone, which physics refuses.
    #[inline]
    pub fn of(position: Vec3, rotation: Quat) -> Self {
        let position = if position.is_nan() || rotation.is_nan() { Vec3::MAX } else { position };
        let steps = (position * Self::STEPS_PER_METRE).round().as_ivec3();
        Self { steps, turn: PackedRotation::of(rotation) }
    }

    pub fn upright(position: Vec3) -> Self {
        Self::of(position, Quat::IDENTITY)
    }

    #[inline]
    pub fn position(self) -> Vec3 {
        self.steps.as_vec3() / Self::STEPS_PER_METRE
    }

    #[inline]
    pub fn rotation(self) -> Quat {
        self.turn.rotation()
    }
}

/// A solid around its centre. Those with an axis stand on end.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Shape {
    /// A sphere.
    Ball { radius: f32 },
    /// `half_height` leaves out the round ends.
    Capsule { radius: f32, half_height: f32 },
    /// With flat ends.
    Cylinder { radius: f32, half_height: f32 },
    /// `half` is half of its size along each axis.
    Cuboid { half: Vec3 },
    /// A compound of three capsules, one along each axis.
    Jack { radius: f32, half_height: f32 },
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Body {
    pub id: BodyId,
    pub shape: Shape,
    pub pose: Pose,
    /// Metres a second.
    pub velocity: Vec3,
    /// Radians a second, about its own direction.
    pub spin: Vec3,
    /// Kilograms a cubic metre.
    pub density: f32,
    pub friction: f32,
    /// The share of its speed that it keeps in a bounce.
    pub restitution: f32,
    /// How fast it loses speed and spin, a second. Without any, a ball rolls for ever.
    pub damping: f32,
    /// Whether it has continuous collision detection, so that it cannot pass through another body.
    pub is_swept: bool,
    /// A sleeping body costs nothing, and stays where it is until it is disturbed.
    pub is_asleep: bool,
}

impl Body {
    /// A body of wood, awake and at rest.
    pub fn new(id: BodyId, shape: Shape, pose: Pose) -> Self {
        Self {
            id,
            shape,
            pose,
            velocity: Vec3::ZERO,
            spin: Vec3::ZERO,
            density: 500.0,
            friction: 0.6,
            restitution: 0.1,
            damping: 0.3,
            is_swept: false,
            is_asleep: false,
        }
    }
}

/// All that never moves. Invisible walls stand along its edges.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct StaticGeometry {
    /// The length of a side.
    pub metres: f32,
    /// The terrain, as far as bodies can get.
    pub patches: Vec<HeightPatch>,
    /// Simple colliders: rocks, trunks and walls.
    pub fixed: Vec<(Shape, Pose)>,
    /// Levels, and props that collide by their mesh.
    pub triangles: Vec<[Vec3; 3]>,
    /// No body goes faster than this, in metres a second.
    pub top_speed: f32,
}

impl StaticGeometry {
    /// Bare ground at height 0.
    pub fn flat(metres: f32) -> Self {
        let patch = HeightPatch { corner: Vec2::ZERO, metres, heights: vec![0.0; 4] };
        Self {
            metres,
            patches: vec![patch],
            fixed: Vec::new(),
            triangles: Vec::new(),
            top_speed: 20.0,
        }
    }
}

/// A square of terrain.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct HeightPatch {
    /// That to the north-west.
    pub corner: Vec2,
    /// The length of a side.
    pub metres: f32,
    /// A square of evenly spaced samples from edge to edge, row by row from that corner.
    pub heights: Vec<f32>,
}

/// A character, as an upright capsule that shoves bodies and is never moved by them.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Pusher {
    pub id: EntityId,
    pub feet: Vec3,
    pub radius: f32,
    pub height: f32,
}

/// Something that sets bodies moving, and wakes them. One for a body that is gone does nothing.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Push {
    /// Throws the bodies within `radius` outwards and up, tumbling. The impulse is in newton
    /// seconds at the centre, and fades to nothing at the edge.
    Blast { centre: Vec3, radius: f32, impulse: f32 },
    /// In newton seconds, through the body's centre.
    Impulse { body: BodyId, impulse: Vec3 },
    /// Replaces the body's velocity.
    Velocity { body: BodyId, velocity: Vec3 },
}

/// One tick's changes to one zone instance, which take effect in the order of the fields.
///
/// Each also asks for one step, so a zone sends one in every tick, even if nothing has changed.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct PhysicsChanges {
    /// Starts the zone's physics afresh, with no bodies.
    pub open: Option<Arc<StaticGeometry>>,
    pub remove: Vec<BodyId>,
    /// One whose id is in use replaces that body, which is how a body is put somewhere else.
    pub add: Vec<Body>,
    /// All who could touch a body now. Whoever is left out no longer pushes.
    pub pushers: Vec<Pusher>,
    pub pushes: Vec<Push>,
    /// Ends the zone's physics.
    pub close: bool,
}

/// What has become of a zone's bodies since the last result. Each list is in order of id.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct StepResult {
    /// Only those whose pose is new. They are awake, unless `slept` names them too.
    pub moved: Vec<(BodyId, Pose)>,
    /// Those that have come to rest.
    pub slept: Vec<BodyId>,
}

impl StepResult {
    pub fn is_empty(&self) -> bool {
        self.moved.is_empty() && self.slept.is_empty()
    }
}
