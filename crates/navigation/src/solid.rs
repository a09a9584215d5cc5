//! Solids: the collision shapes of props and levels, and where they stand.

use glam::{Quat, Vec3, Vec3Swizzles};
use parry3d::{
    math::Vector,
    query::{PointQuery, Ray, RayCast},
    shape::TriMesh,
};
use serde::{Deserialize, Serialize};

use crate::{Footprint, at_height};

/// A prism reaches this far below its foot, so that no ray passes under it on a slope.
const FOUNDATION_METRES: f32 = 0.5;

/// Triangles with a bounding volume hierarchy. Both sides of each are solid.
pub struct CollisionShape {
    mesh: TriMesh,
    /// For a simple collider, which is walked around and never on.
    footprint: Option<Footprint>,
    bounds: [Vec3; 2],
}

impl CollisionShape {
    /// `None` without triangles. They are counter-clockwise from outside.
    pub fn mesh(vertices: &[Vec3], triangles: Vec<[u32; 3]>) -> Option<Self> {
        let mesh =
            TriMesh::new(vertices.iter().copied().map(to_parry).collect(), triangles).ok()?;
        let bounds = mesh.local_aabb();
        Some(Self { mesh, footprint: None, bounds: [bounds.mins, bounds.maxs].map(from_parry) })
    }

    /// A footprint, raised to `height`.
    pub fn prism(footprint: Footprint, height: f32) -> Self {
        let outline = footprint.outline();
        let posts = outline
            .iter()
            .flat_map(|corner| [-FOUNDATION_METRES, height].map(|y| at_height(*corner, y)));
        let count = outline.len() as u32;
        let sides = (0..count).flat_map(|side| {
            let [here, next] = [side, (side + 1) % count].map(|post| post * 2);
            [[here, here + 1, next], [next, here + 1, next + 1]]
        });
        let ends = (2..count)
            .flat_map(|post| [[0, post * 2 - 2, post * 2], [1, post * 2 + 1, post * 2 - 1]]);
        let shape = Self::mesh(&posts.collect::<Vec<_>>(), sides.chain(ends).collect());
        Self { footprint: Some(footprint), ..shape.expect("a prism has triangles") }
    }

    /// The corners of the box around it.
    pub fn bounds(&self) -> [Vec3; 2] {
        self.bounds
    }

    /// What tells it from another shape, for a cache's key.
    pub fn digest(&self) -> [u8; 32] {
        let vertices =
            self.mesh.vertices().iter().flat_map(|vertex| vertex.to_array()).map(f32::to_bits);
        let indices = self.mesh.indices().as_flattened().iter().copied();
        let numbers = vertices.chain(indices).chain([self.footprint.is_some().into()]);
        protocol::sha256(&numbers.flat_map(u32::to_le_bytes).collect::<Vec<_>>())
    }
}

impl std::fmt::Debug for CollisionShape {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(out, "CollisionShape of {} triangles", self.mesh.indices().len())
    }
}

/// A shape in the world.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Placement {
    /// A position in [`crate::SpaceSettings::shapes`].
    pub shape: u32,
    pub position: Vec3,
    pub rotation: Quat,
    pub scale: f32,
}

impl Placement {
    /// For a shape that is in the zone's coordinates already.
    pub fn fixed(shape: u32) -> Self {
        Self { shape, position: Vec3::ZERO, rotation: Quat::IDENTITY, scale: 1.0 }
    }

    /// The corners of a box around `shape` as it is placed.
    pub fn bounds(&self, shape: &CollisionShape) -> [Vec3; 2] {
        let [min, max] = shape.bounds;
        let half = glam::Mat3::from_quat(self.rotation).abs() * (max - min) * (self.scale / 2.0);
        let centre = self.to_world(min.midpoint(max));
        [centre - half, centre + half]
    }

    /// The ground that it blocks, if `shape` is a simple collider and stands upright.
    pub fn footprint(&self, shape: &CollisionShape) -> Option<Footprint> {
        let footprint = shape.footprint.filter(|_| (self.rotation * Vec3::Y).y > 0.9999)?;
        let (radians, _, _) = self.rotation.to_euler(glam::EulerRot::YXZ);
        Some(footprint.placed(self.position.xz(), radians, self.scale))
    }

    /// The triangles of `shape` as it is placed.
    pub fn triangles<'a>(
        &'a self,
        shape: &'a CollisionShape,
    ) -> impl Iterator<Item = [Vec3; 3]> + 'a {
        let corner = |corner: Vector| self.to_world(from_parry(corner));
        shape.mesh.triangles().map(move |triangle| [triangle.a, triangle.b, triangle.c].map(corner))
    }

    /// The share of `travel`, up to `limit`, at which a ray meets it, and the outward normal there.
    pub(crate) fn cast(
        &self,
        shape: &CollisionShape,
        from: Vec3,
        travel: Vec3,
        limit: f32,
    ) -> Option<(f32, Vec3)> {
        let direction = self.rotation.conjugate() * travel / self.scale;
        let ray = Ray::new(to_parry(self.to_local(from)), to_parry(direction));
        let mesh = &shape.mesh;
        let meet = |index: u32, limit: f32| mesh.triangle(index).cast_local_ray(&ray, limit, false);
        let (index, share) = mesh.bvh().cast_ray(&ray, limit, meet)?;
        let normal = from_parry(mesh.triangle(index).scaled_normal()).normalize_or(Vec3::Y);
        Some((share, self.rotation * normal))
    }

    /// Its nearest point to `point`, if that is within `metres`.
    pub(crate) fn nearest(&self, shape: &CollisionShape, point: Vec3, metres: f32) -> Option<Vec3> {
        let local = to_parry(self.to_local(point));
        let nearest =
            shape.mesh.project_local_point_with_max_dist(local, false, metres / self.scale)?;
        Some(self.to_world(from_parry(nearest.point)))
    }

    fn to_world(self, point: Vec3) -> Vec3 {
        self.position + self.rotation * point * self.scale
    }

    fn to_local(self, point: Vec3) -> Vec3 {
        self.rotation.conjugate() * (point - self.position) / self.scale
    }
}

/// Parry has a `glam` of its own, of another version.
fn to_parry(vector: Vec3) -> Vector {
    Vector::from_array(vector.to_array())
}

fn from_parry(vector: Vector) -> Vec3 {
    Vec3::from_array(vector.to_array())
}
