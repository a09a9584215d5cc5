//! The solids that a model of parts is made of, as flat faces within a cube of side 1.

use std::f32::consts::{PI, TAU};

use glam::{Vec2, Vec3};
use navigation::{at_height, scatter_hash};

/// Corners, counter-clockwise from outside.
pub(super) type Face = Vec<Vec3>;

pub(super) fn block(taper: Vec2) -> Vec<Face> {
    prism(&[[0.5, 0.5], [0.5, -0.5], [-0.5, -0.5], [-0.5, 0.5]].map(Vec2::from), taper)
}

pub(super) fn cylinder(sides: u32, taper: Vec2) -> Vec<Face> {
    prism(&ring(sides), taper)
}

/// `lumpy` is the share by which each corner may stand in or out.
pub(super) fn ball(sides: u32, lumpy: f32, seed: u32) -> Vec<Face> {
    let ring = ring(sides);
    let rows = (sides / 2).max(2);
    let corner = |row: u32, side: u32| {
        let side = if row == 0 || row == rows { 0 } else { side % sides };
        let (across, up) = (PI * row as f32 / rows as f32).sin_cos();
        let flat = ring[side as usize] * across.max(0.0);
        let swell = 1.0 + lumpy * (2.0 * scatter_hash(seed, row as i32, side as i32) - 1.0);
        Vec3::new(flat.x, -0.5 * up, flat.y) * swell
    };
    let quad = |row: u32, side: u32| {
        [(0, 0), (0, 1), (1, 1), (1, 0)].map(|(up, around)| corner(row + up, side + around))
    };
    let quads = (0..rows).flat_map(|row| (0..sides).map(move |side| quad(row, side)));
    match lumpy > 0.0 {
        true => drop_degenerate(quads.flat_map(|[a, b, c, d]| [vec![a, b, c], vec![a, c, d]])),
        false => drop_degenerate(quads.map(Vec::from)),
    }
}

fn ring(sides: u32) -> Vec<Vec2> {
    let angles = (0..sides).map(|side| (side as f32 + 0.5) / sides as f32 * TAU);
    angles.map(|angle| Vec2::from(angle.sin_cos()) / 2.0).collect()
}

fn prism(outline: &[Vec2], taper: Vec2) -> Vec<Face> {
    let bottom = |side: usize| at_height(outline[side % outline.len()], -0.5);
    let top = |side: usize| bottom(side) * Vec3::new(taper.x, -1.0, taper.y);
    let wall = |side: usize| vec![bottom(side), bottom(side + 1), top(side + 1), top(side)];
    let roof = (0..outline.len()).map(top).collect();
    let floor = (0..outline.len()).rev().map(bottom).collect();
    drop_degenerate((0..outline.len()).map(wall).chain([roof, floor]))
}

/// Merges the corners that a taper or a pole has brought together, and drops faces with no area.
fn drop_degenerate(faces: impl Iterator<Item = Face>) -> Vec<Face> {
    let same = |a: &Vec3, b: &Vec3| a.abs_diff_eq(*b, 1e-5);
    let merged = faces.map(|mut face| {
        face.dedup_by(|a, b| same(a, b));
        if same(&face[0], &face[face.len() - 1]) {
            face.pop();
        }
        face
    });
    merged.filter(|face| area_vector(face).length() > 1e-7).collect()
}

/// The face's normal, as long as its area.
pub(super) fn area_vector(face: &[Vec3]) -> Vec3 {
    face.windows(2).skip(1).map(|edge| (edge[0] - face[0]).cross(edge[1] - face[0])).sum::<Vec3>()
        / 2.0
}

pub(super) fn volume(faces: &[Face]) -> f32 {
    faces.iter().map(|face| face[0].dot(area_vector(face))).sum::<f32>() / 3.0
}
