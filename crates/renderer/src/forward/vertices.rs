//! Vertex formats: each struct, and the attributes through which a shader reads it.

use bytemuck::{Pod, Zeroable};
use content::model::Surface;
use glam::{Vec2, Vec3};
use wgpu::vertex_attr_array;

use crate::pipelines::{BufferLayout, per_instance, per_vertex};

pub(super) const MESH_LAYOUT: BufferLayout = per_vertex::<MeshVertex>(
    &vertex_attr_array![0 => Float32x3, 1 => Snorm8x4, 2 => Unorm8x4, 3 => Unorm8x4, 4 => Float32x2],
);
pub(super) const INSTANCE_LAYOUT: BufferLayout = per_instance(
    size_of::<Instance>(),
    &vertex_attr_array![5 => Float32x4, 6 => Float32x4, 7 => Float32x2],
);
pub(super) const PRETRANSFORMED_LAYOUT: BufferLayout =
    per_vertex::<PretransformedVertex>(&vertex_attr_array![0 => Float32x4, 1 => Unorm8x4]);

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub(super) struct MeshVertex {
    pub(super) position: Vec3,
    pub(super) normal: [i8; 4],
    /// With the glow.
    pub(super) color: [u8; 4],
    /// Its opacity, and that below which it is cut out.
    pub(super) alpha: [u8; 4],
    pub(super) uv: Vec2,
}

impl MeshVertex {
    #[inline]
    pub(super) fn new(position: Vec3, normal: Vec3, surface: Surface) -> Self {
        let [red, green, blue] = surface.color.0;
        let color = [red, green, blue, surface.glow];
        Self { color, alpha: [u8::MAX, 0, 0, 0], ..Self::zeroed() }.moved(position, normal)
    }

    #[inline]
    pub(super) fn moved(self, position: Vec3, normal: Vec3) -> Self {
        let normal = (normal * 127.0).extend(0.0).to_array().map(|part| part as i8);
        Self { position, normal, ..self }
    }
}

#[repr(C)]
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
pub(super) struct Instance {
    pub(super) position: Vec3,
    pub(super) scale: f32,
    /// A quaternion, whose own type would need padding.
    pub(super) rotation: [f32; 4],
    pub(super) y_scale: f32,
    pub(super) flash: f32,
}

impl Instance {
    /// Leaves a mesh where it is.
    pub(super) const IDENTITY: Self = Self {
        position: Vec3::ZERO,
        scale: 1.0,
        rotation: [0.0, 0.0, 0.0, 1.0],
        y_scale: 1.0,
        flash: 0.0,
    };
}

/// Transformed to clip space and lit on the CPU.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub(super) struct PretransformedVertex {
    pub(super) clip: [f32; 4],
    pub(super) color: [u8; 4],
}
