//! The experiment's scene: a grid of bodies in a closed box, and the ball that strikes it.

use std::str::FromStr;

use glam::Vec3;
use protocol::physics::{Body, BodyId, Pose, Shape, StaticGeometry};
use serde::Serialize;

/// The paper's 0.477 kg/cm³. With no friction, a restitution over 1 keeps everything moving.
const DENSITY: f32 = 477_000.0;
const RESTITUTION: f32 = 1.1;

/// Metres a second. Each bounce adds energy, so without a cap the cost of a step never settles.
pub(super) const TOP_SPEED: f32 = 20.0;

/// Between the centres of bodies that are about a metre wide.
const SPACING_METRES: f32 = 1.2;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum BodyShape {
    Ball,
    Capsule,
    Cuboid,
    Compound,
}

impl BodyShape {
    pub const ALL: [Self; 4] = [Self::Ball, Self::Capsule, Self::Cuboid, Self::Compound];

    fn solid(self) -> Shape {
        match self {
            Self::Ball => Shape::Ball { radius: 0.5 },
            Self::Capsule => Shape::Capsule { radius: 0.3, half_height: 0.25 },
            Self::Cuboid => Shape::Cuboid { half: Vec3::new(0.5, 0.4, 0.3) },
            Self::Compound => Shape::Jack { radius: 0.2, half_height: 0.35 },
        }
    }
}

impl FromStr for BodyShape {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let named = Self::ALL.into_iter().find(|shape| shape.to_string() == text);
        named.ok_or("write ball, capsule, cuboid or compound")
    }
}

/// The box grows with the grid, so that a body meets about as many others at every size.
pub(super) fn arena(count: usize, shape: BodyShape, is_swept: bool) -> (StaticGeometry, Vec<Body>) {
    let side = (1_usize..).find(|side| side.pow(3) >= count).unwrap_or(1);
    let grid_metres = side as f32 * SPACING_METRES;
    let metres = 2.0 * grid_metres + 6.0;
    let lid = Shape::Cuboid { half: Vec3::new(metres, 8.0, metres) };
    let fixed = vec![(lid, Pose::upright(Vec3::new(metres / 2.0, metres + 8.0, metres / 2.0)))];

    let body = |id: usize, shape: Shape, position: Vec3| Body {
        density: DENSITY,
        friction: 0.0,
        restitution: RESTITUTION,
        damping: 0.0,
        is_swept,
        ..Body::new(BodyId(id as u32), shape, Pose::upright(position))
    };
    let corner = Vec3::new(1.0, 0.0, 1.0) * (metres - grid_metres) / 2.0 + SPACING_METRES / 2.0;
    let stacked = (0..count).map(|id| {
        let cell =
            Vec3::new((id % side) as f32, (id / side / side) as f32, (id / side % side) as f32);
        body(id, shape.solid(), corner + cell * SPACING_METRES)
    });
    // A little off the grid's lines, or each row would only bounce along itself.
    let striker = Body {
        velocity: Vec3::new(1.0, 0.15, 0.05).normalize() * TOP_SPEED,
        ..body(count, Shape::Ball { radius: 1.0 }, Vec3::new(1.5, 1.1, metres / 2.0 + 0.2))
    };
    let ground = StaticGeometry { fixed, top_speed: TOP_SPEED, ..StaticGeometry::flat(metres) };
    (ground, stacked.chain([striker]).collect())
}
