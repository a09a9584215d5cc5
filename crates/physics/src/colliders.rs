//! Our shapes and ground in Rapier's terms. Rapier has a `glam` of its own, of another version.

use glam::{Quat, Vec3};
use protocol::{
    limits::ALTITUDE_METRES,
    physics::{Pose, Shape, StaticGeometry},
};
use rapier3d::prelude::{
    Array2, CoefficientCombineRule, ColliderBuilder, HeightFieldFlags, Pose as Isometry, RigidBody,
    Rotation, SharedShape, Vector,
};

/// Half the thickness of the outer walls: more than a body travels in a step.
const WALL_METRES: f32 = 8.0;

#[inline]
pub(crate) fn to_rapier(vector: Vec3) -> Vector {
    Vector::from_array(vector.to_array())
}

#[inline]
pub(crate) fn from_rapier(vector: Vector) -> Vec3 {
    Vec3::from_array(vector.to_array())
}

pub(crate) fn rapier_pose(pose: Pose) -> Isometry {
    let rotation = Rotation::from_array(pose.rotation().to_array());
    Isometry::from_parts(to_rapier(pose.position()), rotation)
}

#[inline]
pub(crate) fn pose_of(body: &RigidBody) -> Pose {
    Pose::of(from_rapier(body.translation()), Quat::from_array(body.rotation().to_array()))
}

/// Half of a shape's width along its longest axis.
pub(crate) fn half_width(shape: Shape) -> f32 {
    match shape {
        Shape::Ball { radius } => radius,
        Shape::Cuboid { half } => half.max_element(),
        Shape::Cylinder { radius, half_height } => radius.max(half_height),
        Shape::Capsule { radius, half_height } | Shape::Jack { radius, half_height } => {
            radius + half_height
        }
    }
}

pub(crate) fn collider(shape: Shape) -> ColliderBuilder {
    ColliderBuilder::new(match shape {
        Shape::Ball { radius } => SharedShape::ball(radius),
        Shape::Capsule { radius, half_height } => SharedShape::capsule_y(half_height, radius),
        Shape::Cylinder { radius, half_height } => SharedShape::cylinder(half_height, radius),
        Shape::Cuboid { half } => SharedShape::cuboid(half.x, half.y, half.z),
        Shape::Jack { radius, half_height } => SharedShape::compound(vec![
            (Isometry::IDENTITY, SharedShape::capsule_x(half_height, radius)),
            (Isometry::IDENTITY, SharedShape::capsule_y(half_height, radius)),
            (Isometry::IDENTITY, SharedShape::capsule_z(half_height, radius)),
        ]),
    })
}

/// The floor, the outer walls and the fixed solids. A body meets each with its own friction and
/// restitution.
pub(crate) fn static_colliders(ground: &StaticGeometry) -> impl Iterator<Item = ColliderBuilder> {
    let middle = ground.metres / 2.0;
    let far = ground.metres + WALL_METRES;
    let along_z = Vec3::new(WALL_METRES, ALTITUDE_METRES, middle + WALL_METRES);
    let along_x = Vec3::new(middle + WALL_METRES, ALTITUDE_METRES, WALL_METRES);
    let walls = [
        cuboid(along_z, Vec3::new(-WALL_METRES, 0.0, middle)),
        cuboid(along_z, Vec3::new(far, 0.0, middle)),
        cuboid(along_x, Vec3::new(middle, 0.0, -WALL_METRES)),
        cuboid(along_x, Vec3::new(middle, 0.0, far)),
    ];
    let fixed =
        ground.fixed.iter().map(|(shape, pose)| collider(*shape).position(rapier_pose(*pose)));
    [floor(ground)].into_iter().chain(walls).chain(fixed).map(|solid| {
        let solid = solid.friction(1.0).friction_combine_rule(CoefficientCombineRule::Multiply);
        solid.restitution(1.0).restitution_combine_rule(CoefficientCombineRule::Multiply)
    })
}

fn cuboid(half: Vec3, centre: Vec3) -> ColliderBuilder {
    collider(Shape::Cuboid { half }).translation(to_rapier(centre))
}

fn floor(ground: &StaticGeometry) -> ColliderBuilder {
    let StaticGeometry { metres, heights, .. } = ground;
    let side = heights.len().isqrt();
    let middle = metres / 2.0;
    // A slab is cheaper than triangles, and nothing can be squeezed through it.
    if heights.iter().all(|height| *height == heights[0]) {
        let half = Vec3::new(*metres, WALL_METRES, *metres);
        return cuboid(half, Vec3::new(middle, heights[0] - WALL_METRES, middle));
    }
    // Rapier's samples run along z first.
    let columns = (0..heights.len()).map(|index| heights[index % side * side + index / side]);
    let shape = SharedShape::heightfield_with_flags(
        Array2::new(side, side, columns.collect()),
        Vector::new(*metres, 1.0, *metres),
        HeightFieldFlags::FIX_INTERNAL_EDGES,
    );
    ColliderBuilder::new(shape).translation(Vector::new(middle, 0.0, middle))
}

/// Where a body belongs if it has been squeezed through the floor or a wall, or flown too high.
#[inline]
pub(crate) fn depenetrate(
    ground: &StaticGeometry,
    side: usize,
    at: Vec3,
    half_width: f32,
) -> Option<Vec3> {
    let far = Vec3::new(ground.metres, ALTITUDE_METRES, ground.metres);
    let mut inside = at.max(Vec3::new(0.0, f32::MIN, 0.0)).min(far);
    let cell = |metres: f32| ((metres / ground.metres * (side - 1) as f32) as usize).min(side - 2);
    let first = cell(inside.z) * side + cell(inside.x);
    let corners = [0, 1, side, side + 1].map(|offset| ground.heights[first + offset]);
    if corners.iter().all(|height| inside.y < *height) {
        inside.y = (corners.into_iter().fold(f32::MIN, f32::max) + half_width).min(far.y);
    }
    (inside != at).then_some(inside)
}
