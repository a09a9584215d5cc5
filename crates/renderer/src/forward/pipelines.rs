//! The forward back end's pipelines.

use protocol::Size;
use wgpu::{BlendState, CompareFunction, TextureFormat, TextureUsages, TextureView};

use super::vertices::{INSTANCE_LAYOUT, MESH_LAYOUT, PRETRANSFORMED_LAYOUT};
use crate::{
    Gpu,
    bind_groups::{BindGroupKind, Binding, IMAGE},
    pipelines::{DepthTest, RenderSpec},
    scene::TintedVertex,
    texture::{self, COLOR},
};

/// The only depth format that the CPU may write to. The camera's short range makes it enough.
const DEPTH: TextureFormat = TextureFormat::Depth16Unorm;

pub(crate) const ATTACHMENT_USAGE: TextureUsages =
    TextureUsages::RENDER_ATTACHMENT.union(TextureUsages::COPY_SRC).union(TextureUsages::COPY_DST);

pub(crate) fn create_depth(gpu: &Gpu, size: Size) -> TextureView {
    texture::create(gpu, size, DEPTH, ATTACHMENT_USAGE)
}

pub(super) const FRAME: BindGroupKind = &[Binding::DynamicUniform];

/// For what hides nothing that is drawn after it.
pub(crate) const OVERLAY: DepthTest = DepthTest {
    format: DEPTH,
    compare: CompareFunction::LessEqual,
    writes: false,
    is_biased: false,
};

const GOURAUD: RenderSpec = RenderSpec {
    sources: &[include_str!("shaders/frame.wgsl"), include_str!("shaders/mesh.wgsl")],
    vertex: "gouraud_vertex",
    fragment: Some("gouraud_fragment"),
    groups: &[FRAME],
    buffers: &[MESH_LAYOUT, INSTANCE_LAYOUT],
    culls_backs: true,
    depth: Some(DepthTest { writes: true, ..OVERLAY }),
    targets: &[COLOR],
    blend: None,
    variant: None,
};

const TEXTURED: RenderSpec = RenderSpec {
    vertex: "gouraud_textured_vertex",
    fragment: Some("gouraud_textured_fragment"),
    groups: &[FRAME, IMAGE],
    ..GOURAUD
};

const BLENDED: RenderSpec = RenderSpec {
    fragment: Some("gouraud_blended_fragment"),
    blend: Some(BlendState::ALPHA_BLENDING),
    ..TEXTURED
};

const GHOST: RenderSpec = RenderSpec {
    vertex: "translucent_vertex",
    fragment: Some("translucent_fragment"),
    groups: &[FRAME],
    ..BLENDED
};

const TEXTURED_GHOST: RenderSpec = RenderSpec {
    fragment: Some("translucent_textured_fragment"),
    groups: &[FRAME, IMAGE],
    ..GHOST
};

/// Each by [`super::materials::Shading`].
pub(super) const SOLIDS: [RenderSpec; 3] = [GOURAUD, TEXTURED, BLENDED];
pub(super) const GHOSTS: [RenderSpec; 3] = [GHOST, TEXTURED_GHOST, TEXTURED_GHOST];

pub(super) const PRETRANSFORMED: RenderSpec = RenderSpec {
    sources: &[include_str!("shaders/frame.wgsl"), include_str!("shaders/unlit.wgsl")],
    vertex: "pretransformed_vertex",
    fragment: Some("pretransformed_fragment"),
    buffers: &[PRETRANSFORMED_LAYOUT],
    ..GOURAUD
};

pub(super) const SKY: RenderSpec = RenderSpec {
    vertex: "sky_vertex",
    fragment: Some("unlit_fragment"),
    buffers: &[TintedVertex::LAYOUT],
    culls_backs: false,
    depth: Some(OVERLAY),
    ..PRETRANSFORMED
};

pub(super) const TINTED: RenderSpec =
    RenderSpec { vertex: "tinted_vertex", blend: Some(BlendState::ALPHA_BLENDING), ..SKY };
