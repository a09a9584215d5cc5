//! A square of ground as flat facets, cut along the edges of paths and water.
//!
//! Cutting the triangles keeps those edges sharp at any size of picture, and needs no texture,
//! which a software rasteriser pays dearly for.

use content::{Color, ZoneLayout, model::Material};
use glam::{IVec2, Vec2, Vec3, Vec3Swizzles};
use navigation::scatter_hash;

use crate::{scene::on_ground, vertices::MeshVertex};

/// The side of a chunk, and the facets' squares along it.
pub(crate) const CHUNK_METRES: f32 = 16.0;
const SQUARES: i32 = 9;

#[derive(Clone, Copy)]
struct GroundVertex {
    position: Vec3,
    to_path: f32,
    to_water: f32,
}

#[derive(Default)]
pub(crate) struct GroundMesh {
    pub(crate) vertices: Vec<MeshVertex>,
    pub(crate) indices: Vec<u16>,
}

pub(crate) fn build(layout: &ZoneLayout, chunk: IVec2) -> GroundMesh {
    let corner = |cell: IVec2| {
        // Jittering the grid's points hides that it is a grid.
        let jitter = Vec2::from([1, 2].map(|seed| scatter_hash(seed, cell.x, cell.y))) - 0.5;
        let point = (cell.as_vec2() + jitter * 0.5) * (CHUNK_METRES / SQUARES as f32);
        GroundVertex {
            position: on_ground(layout, point),
            to_path: layout.ground.distance_to_path(point),
            to_water: layout.ground.distance_to_water(point),
        }
    };
    let mut mesh = GroundMesh::default();
    for index in 0..SQUARES * SQUARES {
        let square = chunk * SQUARES + IVec2::new(index % SQUARES, index / SQUARES);
        let mut corners =
            [IVec2::ZERO, IVec2::Y, IVec2::ONE, IVec2::X].map(|offset| corner(square + offset));
        corners.rotate_left(usize::from(scatter_hash(3, square.x, square.y) < 0.5));
        for (seed, triangle) in [(4, [0, 1, 2]), (5, [0, 2, 3])] {
            let mottle = scatter_hash(seed, square.x, square.y) - 0.5;
            mesh.add_facet(layout, triangle.map(|index| corners[index]), mottle);
        }
    }
    mesh
}

impl GroundMesh {
    /// `mottle`, from -0.5 to 0.5, sets a facet a little apart from its neighbours.
    fn add_facet(&mut self, layout: &ZoneLayout, corners: [GroundVertex; 3], mottle: f32) {
        let [a, b, c] = corners.map(|corner| corner.position);
        let normal = (b - a).cross(c - a).normalize_or(Vec3::Y);
        let colors = &layout.zone().colors;
        let blend = layout.ground.grass_blend((a + b + c).xz() / 3.0) + mottle * 0.16;
        let grass = colors.grass[0].to_vec3().lerp(colors.grass[1].to_vec3(), blend);
        let shallows = colors.water[0].to_vec3();

        // Each layer takes, from what is left of the facet, the part within some metres of something.
        let mut rest = corners.to_vec();
        let mut layer =
            |distance: fn(&GroundVertex) -> f32, within: f32, color: Vec3, is_water: bool| {
                let [inside, outside] = split(&rest, |corner| distance(corner) - within);
                rest = outside;
                let color =
                    Color::from_vec3(color * (1.0 + mottle * if is_water { 0.05 } else { 0.03 }));
                let roughness = if is_water { 0.15 } else { 1.0 };
                let material = Material { color, glow: 0.0, metal: 0.0, roughness };
                let first = self.vertices.len() as u16;
                for corner in 2..inside.len() as u16 {
                    self.indices.extend([first, first + corner - 1, first + corner]);
                }
                for corner in inside {
                    let vertex = MeshVertex::new(corner.position, normal, &material, Vec2::ZERO);
                    self.vertices.push(if is_water { vertex.rippling() } else { vertex });
                }
            };
        layer(|corner| corner.to_water, -2.2, colors.water[1].to_vec3(), true);
        layer(|corner| corner.to_water, -0.25, shallows, true);
        layer(|corner| corner.to_water, 0.0, shallows.lerp(Vec3::ONE, 0.75), true);
        layer(|corner| corner.to_water, 1.3, colors.shore.to_vec3(), false);
        layer(|corner| corner.to_path, 0.0, colors.path.to_vec3(), false);
        layer(|corner| corner.to_path, f32::MAX, grass, false);
    }
}

/// Sutherland-Hodgman clipping: the parts of a convex polygon where `level` is negative, and the rest.
fn split(polygon: &[GroundVertex], level: impl Fn(&GroundVertex) -> f32) -> [Vec<GroundVertex>; 2] {
    let mut below = Vec::new();
    let mut above = Vec::new();
    for (from, to) in polygon.iter().zip(polygon.iter().cycle().skip(1)) {
        if level(from) < 0.0 { &mut below } else { &mut above }.push(*from);
        if (level(from) < 0.0) != (level(to) < 0.0) {
            let share = level(from) / (level(from) - level(to));
            let between = |from: f32, to: f32| from + (to - from) * share;
            let intersection = GroundVertex {
                position: from.position.lerp(to.position, share),
                to_path: between(from.to_path, to.to_path),
                to_water: between(from.to_water, to.to_water),
            };
            below.push(intersection);
            above.push(intersection);
        }
    }
    [below, above]
}
