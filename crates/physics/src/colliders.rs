//! Our shapes and ground in Rapier's terms. Rapier has a `glam` of its own, of another version.

use glam::{IVec2, Quat, Vec2, Vec3, Vec3Swizzles};
use protocol::{
    limits::ALTITUDES,
    physics::{HeightPatch, Pose, Shape, StaticGeometry},
};
use rapier3d::prelude::{
    Array2, CoefficientCombineRule, ColliderBuilder, HeightFieldFlags, Pose as Isometry, RigidBody,
    Rotation, SharedShape, Vector,
};
use rustc_hash::FxHashMap;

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

/// The terrain, the meshes, the outer walls and the fixed solids. A body meets each with its own friction and
/// restitution.
pub(crate) fn static_colliders(ground: &StaticGeometry) -> impl Iterator<Item = ColliderBuilder> {
    let middle = ground.metres / 2.0;
    let far = ground.metres + WALL_METRES;
    let along_z = Vec3::new(WALL_METRES, *ALTITUDES.end(), middle + WALL_METRES);
    let along_x = Vec3::new(middle + WALL_METRES, *ALTITUDES.end(), WALL_METRES);
    let walls = [
        cuboid(along_z, Vec3::new(-WALL_METRES, 0.0, middle)),
        cuboid(along_z, Vec3::new(far, 0.0, middle)),
        cuboid(along_x, Vec3::new(middle, 0.0, -WALL_METRES)),
        cuboid(along_x, Vec3::new(middle, 0.0, far)),
    ];
    let fixed =
        ground.fixed.iter().map(|(shape, pose)| collider(*shape).position(rapier_pose(*pose)));
    floors(ground).into_iter().chain(mesh(ground)).chain(walls).chain(fixed).map(|solid| {
        let solid = solid.friction(1.0).friction_combine_rule(CoefficientCombineRule::Multiply);
        solid.restitution(1.0).restitution_combine_rule(CoefficientCombineRule::Multiply)
    })
}

fn cuboid(half: Vec3, centre: Vec3) -> ColliderBuilder {
    collider(Shape::Cuboid { half }).translation(to_rapier(centre))
}

fn floors(ground: &StaticGeometry) -> Vec<ColliderBuilder> {
    let Some(first) = ground.patches.first().map(|patch| patch.heights[0]) else {
        return Vec::new();
    };
    // A slab is cheaper than triangles, and nothing can be squeezed through it.
    if ground.patches.iter().flat_map(|patch| &patch.heights).all(|height| *height == first) {
        let half = Vec3::new(ground.metres, WALL_METRES, ground.metres);
        return vec![cuboid(
            half,
            Vec3::new(ground.metres / 2.0, first - WALL_METRES, ground.metres / 2.0),
        )];
    }
    ground.patches.iter().map(heightfield).collect()
}

fn heightfield(patch: &HeightPatch) -> ColliderBuilder {
    let HeightPatch { corner, metres, heights } = patch;
    let side = heights.len().isqrt();
    let middle = corner + metres / 2.0;
    // Rapier's samples run along z first.
    let columns = (0..heights.len()).map(|index| heights[index % side * side + index / side]);
    let shape = SharedShape::heightfield_with_flags(
        Array2::new(side, side, columns.collect()),
        Vector::new(*metres, 1.0, *metres),
        HeightFieldFlags::FIX_INTERNAL_EDGES,
    );
    ColliderBuilder::new(shape).translation(Vector::new(middle.x, 0.0, middle.y))
}

fn mesh(ground: &StaticGeometry) -> Option<ColliderBuilder> {
    let vertices = ground.triangles.as_flattened().iter().copied().map(to_rapier);
    let indices = (0..ground.triangles.len() as u32)
        .map(|triangle| [0, 1, 2].map(|corner| triangle * 3 + corner));
    ColliderBuilder::trimesh(vertices.collect(), indices.collect()).ok()
}

/// Finds the terrain under a point. Its patches have one size, and lie on a grid of that.
pub(crate) struct TerrainIndex {
    metres: f32,
    patches: FxHashMap<IVec2, usize>,
}

impl TerrainIndex {
    pub(crate) fn new(ground: &StaticGeometry) -> Self {
        let metres = ground.patches.first().map_or(1.0, |patch| patch.metres);
        let cells = ground.patches.iter().map(|patch| (patch.corner / metres).round().as_ivec2());
        Self { metres, patches: cells.zip(0..).collect() }
    }

    /// Where a body belongs if it has been squeezed through the terrain or an outer wall, or has left the world.
    #[inline]
    pub(crate) fn depenetrate(
        &self,
        ground: &StaticGeometry,
        at: Vec3,
        half_width: f32,
    ) -> Option<Vec3> {
        let far = Vec3::new(ground.metres, *ALTITUDES.end(), ground.metres);
        let mut inside = at.max(Vec3::Y * *ALTITUDES.start()).min(far);
        let cell = (inside.xz().min(Vec2::splat(ground.metres - 0.01)) / self.metres).as_ivec2();
        if let Some(patch) = self.patches.get(&cell).map(|index| &ground.patches[*index]) {
            let side = patch.heights.len().isqrt();
            let square =
                ((inside.xz() - patch.corner) / patch.metres * (side - 1) as f32).as_uvec2();
            let first =
                (square.y as usize).min(side - 2) * side + (square.x as usize).min(side - 2);
            let corners = [0, 1, side, side + 1].map(|offset| patch.heights[first + offset]);
            if corners.iter().all(|height| inside.y < *height) {
                inside.y = (corners.into_iter().fold(f32::MIN, f32::max) + half_width).min(far.y);
            }
        }
        (inside != at).then_some(inside)
    }
}
