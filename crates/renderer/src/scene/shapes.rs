//! Translucent triangles in the world: marks on the ground, and particles.

use std::f32::consts::TAU;

use bytemuck::{Pod, Zeroable};
use content::{Color, ZoneLayout};
use glam::{Vec2, Vec3, Vec3Swizzles};

use super::Camera;
use crate::pipelines::{BufferLayout, per_vertex};

#[repr(C)]
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
pub struct TintedVertex {
    pub position: Vec3,
    pub color: [u8; 4],
}

impl TintedVertex {
    pub(crate) const LAYOUT: BufferLayout =
        per_vertex::<Self>(&wgpu::vertex_attr_array![0 => Float32x3, 1 => Unorm8x4]);
}

/// A point of the map, on the floor of the storey of `near`, or on the water above that.
pub fn on_floor(layout: &ZoneLayout, point: Vec2, near: Vec3) -> Vec3 {
    let height = layout.floor_height(point, near);
    Vec3::new(
        point.x,
        layout.ground.water_level().map_or(height, |level| height.max(level)),
        point.y,
    )
}

/// A colour with an opacity from 0 to 1.
pub fn tint(Color([red, green, blue]): Color, opacity: f32) -> [u8; 4] {
    [red, green, blue, (opacity * 255.0) as u8]
}

/// Three vertices for each triangle.
#[derive(Clone, Debug, Default)]
pub struct Shapes(pub Vec<TintedVertex>);

impl Shapes {
    /// What darkens the ground under things that cast no real shadow.
    pub const SHADOW: [u8; 4] = [18, 48, 62, 72];

    /// A convex polygon.
    pub fn polygon(&mut self, corners: impl IntoIterator<Item = Vec3>, color: [u8; 4]) {
        let mut corners = corners.into_iter().map(|position| TintedVertex { position, color });
        let (Some(first), Some(mut last)) = (corners.next(), corners.next()) else { return };
        for corner in corners {
            self.0.extend([first, std::mem::replace(&mut last, corner), corner]);
        }
    }

    /// A circle on the ground, which follows its slopes.
    pub fn disc(&mut self, layout: &ZoneLayout, centre: Vec3, radius: f32, color: [u8; 4]) {
        let sides = sides_for(radius);
        let direction = |side: u32| Vec2::from_angle(TAU * side as f32 / sides as f32);
        let rim: Vec<_> = (0..=sides)
            .map(|side| on_floor(layout, centre.xz() + direction(side) * radius, centre))
            .collect();
        let middle = on_floor(layout, centre.xz(), centre);
        rim.windows(2).for_each(|edge| self.polygon([middle, edge[0], edge[1]], color));
    }

    /// The annulus on the ground between two radii.
    pub fn ring(&mut self, layout: &ZoneLayout, centre: Vec3, radii: [f32; 2], color: [u8; 4]) {
        let point = |angle: f32, radius: f32| {
            on_floor(layout, centre.xz() + Vec2::from_angle(angle) * radius, centre)
        };
        self.strip(sides_for(radii[1]), |share| {
            radii.map(|radius| TintedVertex { position: point(share * TAU, radius), color })
        });
    }

    /// A strip, whose two edges `across` gives at each share of the way along.
    pub fn strip(&mut self, steps: u32, across: impl Fn(f32) -> [TintedVertex; 2]) {
        let mut last = across(0.0);
        for step in 1..=steps {
            let next = across(step as f32 / steps as f32);
            self.0.extend([last[0], last[1], next[1], last[0], next[1], next[0]]);
            last = next;
        }
    }

    /// A diamond-shaped billboard. Its widest part is `waist` of the way up, from -1 to 1.
    pub fn billboard(
        &mut self,
        camera: &Camera,
        centre: Vec3,
        half_size: Vec2,
        waist: f32,
        color: [u8; 4],
    ) {
        let across = camera.right * half_size.x;
        let up = camera.up * half_size.y;
        let corners =
            [centre - up, centre + across + up * waist, centre + up, centre - across + up * waist];
        self.polygon(corners, color);
    }
}

fn sides_for(radius: f32) -> u32 {
    (9.0 + 4.0 * radius).min(32.0) as u32
}
