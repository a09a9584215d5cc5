//! One square of terrain at one level of detail, and the mountains that stand around every zone.

use bytemuck::{Pod, Zeroable};
use content::ZoneLayout;
use glam::{IVec2, Vec2, Vec3};
use itertools::iproduct;
use navigation::{at_height, noise};

use crate::{
    deferred::pool::{Block, Pool},
    pipelines::{BufferLayout, per_vertex},
};

/// Squares along a patch's side.
const SQUARES: i32 = 16;

/// Its vertices along a side, the outermost of which hang down as a skirt that hides cracks.
const SIDE: i32 = SQUARES + 3;

pub(super) const PATCH_INDICES: u32 = ((SIDE - 1) * (SIDE - 1) * 6) as u32;

/// For this far outside a zone the ground is its own, with its scatters. Then mountains begin.
pub(in crate::deferred) const APRON_METRES: f32 = 110.0;

const MOUNTAIN_METRES: f32 = 620.0;

/// The distance over which they rise to that.
const FOOTHILL_METRES: f32 = 2600.0;

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub(in crate::deferred) struct TerrainVertex {
    position: Vec3,
    normal: Vec3,
    /// As in `shaders/terrain.wgsl`.
    cover: [f32; 4],
}

pub(in crate::deferred) const TERRAIN_LAYOUT: BufferLayout = per_vertex::<TerrainVertex>(
    &wgpu::vertex_attr_array![0 => Float32x3, 1 => Float32x3, 2 => Float32x4],
);

/// At level 0 its triangles are those that characters walk on. Each level doubles its side.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct PatchKey {
    pub(super) level: u32,
    pub(super) cell: IVec2,
}

impl PatchKey {
    pub(super) fn level_for(metres: f32, layout: &ZoneLayout) -> u32 {
        ((metres / layout.ground.spacing()) as i32 / SQUARES).ilog2()
    }

    pub(super) fn metres(self, layout: &ZoneLayout) -> f32 {
        layout.ground.spacing() * (SQUARES << self.level) as f32
    }

    pub(super) fn children(self) -> Option<[Self; 4]> {
        let level = self.level.checked_sub(1)?;
        Some(
            [IVec2::ZERO, IVec2::X, IVec2::Y, IVec2::ONE]
                .map(|it| Self { level, cell: self.cell * 2 + it }),
        )
    }
}

pub(super) struct Patch {
    pub(super) vertices: Block,
    /// Around all that its children may have.
    pub(super) bounds: [Vec3; 2],
    /// Metres by which it strays from the ground.
    pub(super) error: f32,
    pub(super) is_in_zone: bool,
}

impl Patch {
    pub(super) fn new(layout: &ZoneLayout, key: PatchKey, pool: &mut Pool<TerrainVertex>) -> Self {
        let ground = &layout.ground;
        let metres = key.metres(layout);
        let spacing = metres / SQUARES as f32;
        let corner = key.cell.as_vec2() * metres;
        let point = |at: IVec2| corner + at.as_vec2() * spacing;
        let grid = || iproduct!(-1..SIDE - 1, -1..SIDE - 1).map(|(z, x)| IVec2::new(x, z));
        let heights: Vec<_> = grid().map(|at| height(layout, point(at))).collect();
        let height_at = |at: IVec2| heights[((at.y + 1) * SIDE + at.x + 1) as usize];

        let squares = iproduct!(0..SQUARES, 0..SQUARES).map(|(z, x)| IVec2::new(x, z));
        let strays = squares.filter(|_| key.level > 0).map(|at| {
            let drawn = height_at(at + IVec2::X).midpoint(height_at(at + IVec2::Y));
            (drawn - height(layout, point(at) + spacing / 2.0)).abs()
        });
        let error = strays.fold(0.0, f32::max);
        let skirt = 2.0 * error + spacing / 4.0;
        let vertices = grid().map(|outer| {
            let at = outer.clamp(IVec2::ZERO, IVec2::splat(SQUARES));
            let [east, south] =
                [IVec2::X, IVec2::Y].map(|axis| height_at(at - axis) - height_at(at + axis));
            let point = point(at);
            let wildness =
                ((metres_outside(layout, point) - APRON_METRES * 0.7) / 80.0).clamp(0.0, 1.0);
            TerrainVertex {
                position: at_height(point, height_at(at) - if at == outer { 0.0 } else { skirt }),
                normal: Vec3::new(east, 2.0 * spacing, south).normalize(),
                cover: [
                    ground.distance_to_path(point),
                    ground.distance_to_water(point),
                    ground.grass_blend(point),
                    wildness,
                ],
            }
        });
        let lowest = heights.iter().copied().fold(f32::MAX, f32::min) - skirt;
        let highest = heights.iter().copied().fold(f32::MIN, f32::max) + skirt;
        let zone = layout.space.metres();
        Self {
            vertices: pool.add(&vertices.collect::<Vec<_>>()),
            bounds: [at_height(corner, lowest), at_height(corner + metres, highest)],
            error,
            is_in_zone: (corner + metres).min_element() >= 0.0 && corner.max_element() <= zone,
        }
    }
}

/// The same for every patch.
pub(in crate::deferred) fn patch_indices() -> Vec<u32> {
    let squares = iproduct!(0..SIDE - 1, 0..SIDE - 1).map(|(z, x)| z * SIDE + x);
    let corners = squares.flat_map(|first| [0, SIDE, 1, 1, SIDE, SIDE + 1].map(|it| first + it));
    corners.map(i32::cast_unsigned).collect()
}

fn metres_outside(layout: &ZoneLayout, point: Vec2) -> f32 {
    point.clamp(Vec2::ZERO, Vec2::splat(layout.space.metres())).distance(point)
}

pub(in crate::deferred) fn is_on_apron(layout: &ZoneLayout, point: Vec2) -> bool {
    metres_outside(layout, point) <= APRON_METRES
}

fn height(layout: &ZoneLayout, point: Vec2) -> f32 {
    let beyond = metres_outside(layout, point) - APRON_METRES;
    layout.ground.sample(point) + if beyond > 0.0 { mountains(point, beyond) } else { 0.0 }
}

/// Ridged noise, each octave of which is stronger on the ridges of the last.
fn mountains(point: Vec2, beyond: f32) -> f32 {
    const TURN: Vec2 = Vec2::new(1.68, 1.26);
    let mut point = point / 1300.0;
    let mut height = 0.0;
    let mut weight = 0.62;
    for octave in 0..6 {
        let ridge = (1.0 - noise(90 + octave, point).abs()).powi(2);
        height += ridge * weight;
        weight *= 0.3 + 0.2 * ridge;
        point = TURN.rotate(point);
    }
    let share = (beyond / FOOTHILL_METRES).min(1.0);
    MOUNTAIN_METRES * height * share * (beyond / 200.0).min(1.0)
}
