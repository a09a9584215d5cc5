//! A whole glTF scene as a level: pieces to draw, shapes to collide with, and markers.

mod markers;
mod pieces;

use std::sync::Arc;

use glam::{Affine3A, Vec2, Vec3, Vec3Swizzles};
use image::RgbaImage;
use navigation::{CollisionShape, Placement};
use rayon::prelude::*;

use self::markers::NodeRole;
pub(crate) use self::markers::{Marker, MarkerKind};
pub use self::pieces::LevelPiece;
use super::{
    Light, Material, Sun,
    import::{
        Binding, Buffers, BuiltMesh, MeshBuilder, NodeTree, PrimitiveMesh, Purpose, ignored,
        lights, parse,
    },
    resources::{Fetch, check_size, check_triangle_count},
};

/// All of it is in the zone's coordinates.
#[derive(Debug)]
pub struct Level {
    pub pieces: Vec<LevelPiece>,
    pub materials: Vec<Material>,
    pub images: Vec<RgbaImage>,
    pub lights: Vec<Light>,
    /// Its first directional light, which stands for the zone's sun.
    pub sun: Option<Sun>,
    /// What its file holds that is not drawn.
    pub(crate) ignored: Vec<String>,
    pub(crate) shapes: Vec<Arc<CollisionShape>>,
    /// The name of each solid mesh's node, with the box around it, for messages.
    nodes: Vec<(String, [Vec3; 2])>,
}

impl Level {
    /// `placement` takes the file's coordinates to the zone's. The error continues a sentence about the file.
    pub(crate) fn import(
        bytes: &[u8],
        placement: Affine3A,
        fetch_sibling: Fetch,
    ) -> Result<(Self, Vec<Marker>), String> {
        check_size(bytes.len() as u64)?;
        let gltf = parse(bytes)?;
        let buffers = Buffers::load(&gltf, fetch_sibling)?;
        let tree = NodeTree::of(&gltf)?;
        let mut drawn = MeshBuilder::for_level();
        let mut positions = Vec::new();
        let mut triangles = Vec::new();
        let mut nodes = Vec::new();
        let mut markers = Vec::new();
        let mut roles: Vec<NodeRole> = Vec::new();
        for ((node, parent), matrix) in tree.nodes[..tree.shown].iter().zip(tree.matrices()) {
            let matrix = placement * matrix;
            let name = node.name().map_or_else(|| format!("node {}", node.index()), str::to_owned);
            let inherited = parent.map(|parent| roles[parent]).unwrap_or_default();
            let (role, marker) = markers::read(node, &name, matrix, inherited)?;
            roles.push(role);
            let mesh = node.mesh().filter(|_| marker.is_none());
            markers.extend(marker);
            for primitive in mesh.iter().flat_map(gltf::Mesh::primitives) {
                let mesh =
                    PrimitiveMesh::read(&buffers, node, &primitive, &Binding::Fixed(matrix), None)?;
                if role != NodeRole::CollisionOnly {
                    drawn.add(&buffers, &mesh)?;
                }
                if role != NodeRole::Decoration {
                    let first = positions.len() as u32;
                    positions.extend(mesh.vertices.iter().map(|vertex| vertex.position));
                    triangles.extend(
                        mesh.triangles.iter().map(|triangle| triangle.map(|corner| first + corner)),
                    );
                    nodes.push((name.clone(), mesh.bounds()));
                    check_triangle_count(triangles.len().max(positions.len() / 3), false)?;
                }
            }
        }
        markers.reverse();
        let BuiltMesh { mesh, materials, images, .. } = drawn.finish();
        let (lights, sun) = lights(&tree)?;
        if triangles.is_empty() && mesh.indices.is_empty() {
            return Err("has no triangles".to_owned());
        }
        let (pieces, shapes) = rayon::join(
            || pieces::to_draw(mesh),
            || pieces::to_collide_with(&positions, triangles),
        );
        let lights = lights.into_iter().map(|light| light.placed(placement)).collect();
        let ignored = ignored(&gltf, Purpose::Level);
        Ok((Self { pieces, materials, images, lights, sun, ignored, shapes, nodes }, markers))
    }

    /// Makes every piece's levels of detail now, so that no frame has to.
    pub fn simplify(&self) {
        self.pieces.par_iter().for_each(|piece| _ = piece.simpler());
    }

    /// The corners of the box around all that is solid.
    pub(crate) fn bounds(&self) -> [Vec3; 2] {
        let boxes = self.nodes.iter().map(|(_, bounds)| bounds);
        boxes
            .fold([Vec3::MAX, Vec3::MIN], |[min, max], [low, high]| [min.min(*low), max.max(*high)])
    }

    /// The name of the smallest node whose box holds `point`.
    pub(crate) fn node_at(&self, point: Vec3) -> Option<&str> {
        let around = self
            .nodes
            .iter()
            .filter(|(_, [min, max])| point.max(*min).min(*max).distance(point) < 0.05);
        around
            .min_by_key(|(_, [min, max])| min.distance(*max).to_bits())
            .map(|(name, _)| name.as_str())
    }

    /// The height of the lowest face that looks up at a point of the map.
    pub(crate) fn lowest_floor(&self, point: Vec2) -> Option<f32> {
        let is_around = |shape: &&Arc<CollisionShape>| {
            let [min, max] = shape.bounds();
            point.cmpge(min.xz()).all() && point.cmple(max.xz()).all()
        };
        let height = |[a, b, c]: [Vec3; 3]| {
            let normal = (b - a).cross(c - a);
            let is_over = [(a, b), (b, c), (c, a)]
                .iter()
                .all(|(from, to)| (*to - *from).xz().perp_dot(point - from.xz()) <= 0.0);
            (normal.y > 0.0 && is_over).then(|| a.y - normal.xz().dot(point - a.xz()) / normal.y)
        };
        let in_place = Placement::fixed(0);
        let triangles =
            self.shapes.iter().filter(is_around).flat_map(|shape| in_place.triangles(shape));
        triangles.filter_map(height).min_by(f32::total_cmp)
    }
}
