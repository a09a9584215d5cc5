//! Building a maze's walls, roofs and grass as models around its centre.

use glam::{Vec2, Vec3};
use image::RgbaImage;
use navigation::{at_height, scatter_hash};

use super::MazeGrid;
use crate::{
    Color,
    model::{AlphaMode, LodMesh, Material, Model, Surface},
};

/// Walls stand this far inside their tiles, which leaves corridors room for wide characters.
const INSET_METRES: f32 = 0.32;
const WALL_METRES: f32 = 0.7;
const EAVES_METRES: f32 = 0.06;

/// Metres that a roof rises in one. It is gentler than the camera's pitch, and so hides nothing.
const ROOF_PITCH: f32 = 0.6;

/// The side of a texture on a wall or a roof.
const TEXTURE_METRES: f32 = 1.4;

/// The width and the height of a tussock. It is too low to cast a shadow, which would be square.
const TUSSOCK_METRES: Vec2 = Vec2::new(0.6, 0.42);

const SURFACE: Surface =
    Surface { color: Color([255; 3]), opacity: 255, glow: 0, metal: 0, roughness: 204 };

/// Roofs of one pitch that overlap meet in valleys, and their textures coincide where they do.
pub(super) fn walls(plan: &MazeGrid, wall: RgbaImage, roof: RgbaImage) -> Model {
    let mut level = LodMesh::default();
    let blocks = MazeGrid::blocks(&plan.walls);
    let outline = |block: &super::TileRect, half: Vec2, height: f32| {
        let centre = block.centre() - plan.size.as_vec2() / 2.0;
        [(-1.0, 1.0), (1.0, 1.0), (1.0, -1.0), (-1.0, -1.0)]
            .map(|corner| at_height(centre + half * Vec2::from(corner), height))
    };
    for block in &blocks {
        let half = block.size() / 2.0 - INSET_METRES;
        add_sides(&mut level, outline(block, half, 0.0), outline(block, half, WALL_METRES));
    }
    level.end_submesh(Some(0));
    for block in &blocks {
        let half = block.size() / 2.0 - INSET_METRES + EAVES_METRES;
        let run = half.min_element();
        let ridge = outline(block, half - run, WALL_METRES + run * ROOF_PITCH);
        add_sides(&mut level, outline(block, half, WALL_METRES), ridge);
    }
    level.end_submesh(Some(1));
    let materials = [0, 1].map(|image| Material::textured(image, AlphaMode::Opaque));
    Model::fixed(level, materials.into(), vec![wall, roof])
}

/// One tussock in each tile of corridor: two crossed sheets, each with two sides.
pub(super) fn grass(plan: &MazeGrid, image: RgbaImage) -> Model {
    let mut level = LodMesh::default();
    for tile in plan.corridors.iter() {
        let roll = |purpose| scatter_hash(purpose, tile.x, tile.y);
        let foot = tile.as_vec2() + Vec2::new(roll(1), roll(2)) - plan.size.as_vec2() / 2.0;
        let mut across = Vec2::from_angle(roll(3) * 3.0) * TUSSOCK_METRES.x / 2.0;
        for _ in 0..4 {
            let corners = [(-1.0, 0.0), (1.0, 0.0), (1.0, 1.0), (-1.0, 1.0)].map(|(side, up)| {
                let position = at_height(foot + across * side, up * TUSSOCK_METRES.y);
                (position, Vec2::new(0.5 + side * 0.49, 0.99 - up * 0.98))
            });
            // Lit as the ground is, or its two sides would flicker between bright and dark.
            level.add_face(&corners, Vec3::Y, SURFACE, 0);
            across = across.perp();
        }
    }
    level.end_submesh(Some(0));
    Model::fixed(level, vec![Material::textured(0, AlphaMode::Mask(0.5))], vec![image])
}

/// The four faces between two outlines.
fn add_sides(level: &mut LodMesh, lower: [Vec3; 4], upper: [Vec3; 4]) {
    for (this, next) in [(0, 1), (1, 2), (2, 3), (3, 0)] {
        let along = (lower[next] - lower[this]).normalize();
        let normal = along.cross(upper[this] - lower[this]).normalize();
        let down = along.cross(normal);
        let corners = [lower[this], lower[next], upper[next], upper[this]];
        let textured = |at: Vec3| (at, Vec2::new(at.dot(along), at.dot(down)) / TEXTURE_METRES);
        level.add_face(&corners.map(textured), normal, SURFACE, 0);
    }
}
