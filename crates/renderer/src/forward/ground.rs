//! A square of ground as flat facets, cut along the edges of paths and water.
//!
//! Cutting the triangles keeps those edges sharp at any size of picture, and needs no texture,
//! which a software rasteriser pays dearly for.

use content::{Color, ZoneLayout, model::Surface};
use glam::{IVec2, Vec2, Vec3, Vec3Swizzles};
use navigation::{at_height, scatter_hash};

use super::{
    materials::{ShadedMesh, Shading, Submesh},
    vertices::MeshVertex,
};

/// The side of a chunk.
pub(super) const CHUNK_METRES: f32 = 16.0;

/// Ground that bends by less than this between neighbouring points stays true when they are moved.
const SMOOTH_METRES: f32 = 0.12;

/// Depths of water at a level: where its foam ends, and how far above it the shore does.
const FOAM_METRES: f32 = 0.06;
const SHORE_METRES: f32 = 0.35;

/// Without terrain, water is drawn in squares of this side, as deep as this.
const OPEN_WATER_METRES: f32 = 4.0;
const BOTTOMLESS_METRES: f32 = 100.0;

#[derive(Clone, Copy)]
struct GroundVertex {
    position: Vec3,
    to_path: f32,
    /// To a pond's edge.
    to_water: f32,
    /// Above the water's level.
    freeboard: f32,
}

pub(super) fn build(layout: &ZoneLayout, chunk: IVec2) -> ShadedMesh {
    let ground = &layout.ground;
    let has_terrain = layout.zone().terrain;
    let mut mesh = ShadedMesh::default();
    if !has_terrain && ground.water_level().is_none() {
        return mesh;
    }
    let spacing = if has_terrain { ground.spacing() } else { OPEN_WATER_METRES };
    let squares = (CHUNK_METRES / spacing) as i32;
    let corner = |cell: IVec2| {
        let sample = |offset: IVec2| ground.sample((cell + offset).as_vec2() * spacing);
        let height = sample(IVec2::ZERO);
        let is_smooth = [IVec2::X, IVec2::Y]
            .into_iter()
            .all(|axis| (sample(axis) + sample(-axis) - 2.0 * height).abs() < SMOOTH_METRES);
        // Jittering the grid's points hides that it is a grid.
        let jitter = Vec2::from([1, 2].map(|seed| scatter_hash(seed, cell.x, cell.y))) - 0.5;
        let point = (cell.as_vec2() + jitter * if is_smooth { 0.5 } else { 0.0 }) * spacing;
        let height = if is_smooth { ground.height(point) } else { height };
        let freeboard = ground.water_level().map_or(BOTTOMLESS_METRES, |level| {
            if has_terrain { height - level } else { -BOTTOMLESS_METRES }
        });
        GroundVertex {
            position: at_height(point, height),
            to_path: ground.distance_to_path(point),
            to_water: ground.distance_to_water(point),
            freeboard,
        }
    };
    let grid =
        |side: i32| (0..side * side).map(move |index| IVec2::new(index % side, index / side));
    let corners: Vec<_> =
        grid(squares + 1).map(|offset| corner(chunk * squares + offset)).collect();
    for offset in grid(squares) {
        let square = chunk * squares + offset;
        let at = |x: i32, z: i32| corners[((offset.y + z) * (squares + 1) + offset.x + x) as usize];
        // They are cut as those that characters walk on.
        for (seed, facet) in
            [(4, [at(0, 0), at(0, 1), at(1, 0)]), (5, [at(1, 0), at(0, 1), at(1, 1)])]
        {
            add_facet(&mut mesh, layout, facet, scatter_hash(seed, square.x, square.y) - 0.5);
        }
    }
    let indices = 0..mesh.indices.len() as u32;
    mesh.submeshes.push(Submesh { indices, shading: Shading::Flat, image: None });
    mesh
}

#[derive(Clone, Copy, PartialEq)]
enum Cover {
    Land,
    Pond,
    /// Drawn at the water's level, in place of the ground below it.
    Water,
}

/// `mottle`, from -0.5 to 0.5, sets a facet a little apart from its neighbours.
fn add_facet(mesh: &mut ShadedMesh, layout: &ZoneLayout, corners: [GroundVertex; 3], mottle: f32) {
    let [a, b, c] = corners.map(|corner| corner.position);
    let normal = (b - a).cross(c - a).normalize_or(Vec3::Y);
    let colors = &layout.zone().colors;
    let blend = layout.ground.grass_blend((a + b + c).xz() / 3.0) + mottle * 0.16;
    let grass = colors.grass[0].to_vec3().lerp(colors.grass[1].to_vec3(), blend);
    let [shallows, deeps] = colors.water.map(Color::to_vec3);
    let foam = shallows.lerp(Vec3::ONE, 0.75);

    // Each layer takes, from what is left of the facet, the part within some metres of something.
    let mut rest = corners.to_vec();
    let mut layer = |distance: fn(&GroundVertex) -> f32, within: f32, color: Vec3, cover: Cover| {
        if rest.iter().all(|corner| distance(corner) >= within) {
            return;
        }
        let [inside, outside] = split(&rest, |corner| distance(corner) - within);
        rest = outside;
        let is_wet = cover != Cover::Land;
        let color = Color::from_vec3(color * (1.0 + mottle * if is_wet { 0.05 } else { 0.03 }));
        let surface = Surface::new(color, 0.0, 0.0, 1.0);
        let first = mesh.vertices.len() as u32;
        mesh.indices.extend(
            (2..inside.len() as u32).flat_map(|corner| [first, first + corner - 1, first + corner]),
        );
        for corner in inside {
            let vertex = match layout.ground.water_level().filter(|_| cover == Cover::Water) {
                Some(level) => MeshVertex::new(corner.position.with_y(level), Vec3::Y, surface),
                None => MeshVertex::new(corner.position, normal, surface),
            };
            mesh.vertices.push(vertex);
        }
    };
    layer(
        |corner| corner.freeboard,
        -layout.space.settings().agent.wade.max(FOAM_METRES),
        deeps,
        Cover::Water,
    );
    layer(|corner| corner.freeboard, -FOAM_METRES, shallows, Cover::Water);
    layer(|corner| corner.freeboard, 0.0, foam, Cover::Water);
    layer(|corner| corner.to_water, -2.2, deeps, Cover::Pond);
    layer(|corner| corner.to_water, -0.25, shallows, Cover::Pond);
    layer(|corner| corner.to_water, 0.0, foam, Cover::Pond);
    if normal.y < layout.ground.slope.to_radians().cos() {
        layer(|_| 0.0, 1.0, colors.rock.to_vec3() * (0.92 + blend * 0.16), Cover::Land);
    }
    layer(|corner| corner.freeboard, SHORE_METRES, colors.shore.to_vec3(), Cover::Land);
    layer(|corner| corner.to_water, 1.3, colors.shore.to_vec3(), Cover::Land);
    layer(|corner| corner.to_path, 0.0, colors.path.to_vec3(), Cover::Land);
    layer(|_| 0.0, 1.0, grass, Cover::Land);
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
                freeboard: between(from.freeboard, to.freeboard),
            };
            below.push(intersection);
            above.push(intersection);
        }
    }
    [below, above]
}
