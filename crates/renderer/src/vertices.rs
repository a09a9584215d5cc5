//! Vertex formats: each struct, and the attributes through which a shader reads it.

use bytemuck::{Pod, Zeroable};
use content::model::Material;
use glam::{Vec2, Vec3};
use wgpu::{VertexAttribute, VertexBufferLayout, VertexStepMode, vertex_attr_array};

use crate::scene::TintedVertex;

pub(crate) type BufferLayout = Option<VertexBufferLayout<'static>>;

pub(crate) const MESH_LAYOUT: BufferLayout = per_vertex::<MeshVertex>(
    &vertex_attr_array![0 => Float32x3, 1 => Snorm8x4, 2 => Unorm8x4, 3 => Unorm8x4, 4 => Float32x2],
);
pub(crate) const INSTANCE_LAYOUT: BufferLayout = Some(VertexBufferLayout {
    array_stride: size_of::<Instance>() as u64,
    step_mode: VertexStepMode::Instance,
    attributes: &vertex_attr_array![5 => Float32x4, 6 => Float32x4, 7 => Float32x2],
});
pub(crate) const TINTED_LAYOUT: BufferLayout =
    per_vertex::<TintedVertex>(&vertex_attr_array![0 => Float32x3, 1 => Unorm8x4]);
pub(crate) const PRETRANSFORMED_LAYOUT: BufferLayout =
    per_vertex::<PretransformedVertex>(&vertex_attr_array![0 => Float32x4, 1 => Unorm8x4]);
pub(crate) const LABEL_LAYOUT: BufferLayout =
    per_vertex::<LabelVertex>(&vertex_attr_array![0 => Float32x2, 1 => Float32x2, 2 => Unorm8x4]);

const fn per_vertex<T>(attributes: &'static [VertexAttribute]) -> BufferLayout {
    let array_stride = size_of::<T>() as u64;
    Some(VertexBufferLayout { array_stride, step_mode: VertexStepMode::Vertex, attributes })
}

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub(crate) struct MeshVertex {
    pub(crate) position: Vec3,
    pub(crate) normal: [i8; 4],
    pub(crate) color: [u8; 4],
    /// Metalness, roughness, and whether this is water.
    material: [u8; 4],
    uv: Vec2,
}

impl MeshVertex {
    #[inline]
    pub(crate) fn new(position: Vec3, normal: Vec3, material: &Material, uv: Vec2) -> Self {
        let byte = |share: f32| (share * 255.0) as u8;
        let [red, green, blue] = material.color.0;
        Self {
            position,
            normal: (normal * 127.0).extend(0.0).to_array().map(|part| part as i8),
            color: [red, green, blue, byte(material.glow)],
            material: [byte(material.metal), byte(material.roughness), 0, 0],
            uv,
        }
    }

    /// Marks this as water, which ripples.
    pub(crate) fn rippling(mut self) -> Self {
        self.material[2] = u8::MAX;
        self
    }
}

#[repr(C)]
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
pub(crate) struct Instance {
    pub(crate) position: Vec3,
    pub(crate) scale: f32,
    /// A quaternion, whose own type would need padding.
    pub(crate) rotation: [f32; 4],
    pub(crate) y_scale: f32,
    pub(crate) flash: f32,
}

impl Instance {
    /// Leaves a mesh where it is.
    pub(crate) const IDENTITY: Self = Self {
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
pub(crate) struct PretransformedVertex {
    pub(crate) clip: [f32; 4],
    pub(crate) color: [u8; 4],
}

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub(crate) struct LabelVertex {
    pub(crate) pixel: Vec2,
    pub(crate) texel: Vec2,
    pub(crate) color: [u8; 4],
}
