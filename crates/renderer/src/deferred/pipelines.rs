//! The deferred back end's pipelines.

use wgpu::{BlendState, CompareFunction};

use super::{
    attachments::{self, DEPTH, G_BUFFER, HISTORY, LIGHT, RESOLVE},
    culling::VISIBLE_LAYOUT,
    geometry::{DrawBatch, MESH_LAYOUT, SKIN_LAYOUT},
    materials::{MATERIAL, Shading},
    shadow_maps::SHADOW_DEPTH,
    terrain::{LAYERS, TERRAIN_LAYOUT},
};
use crate::{
    bind_groups::{
        BindGroupKind,
        Binding::{ComparisonSampler, DynamicUniform, Image, Sampler, ShadowMap, Storage},
    },
    pipelines::{ComputeSpec, DepthTest, RenderSpec},
    scene::TintedVertex,
};

/// A shader of `frame.wgsl`, `surface.wgsl` and these.
macro_rules! shader {
    ($($name:literal),*) => {
        &[
            include_str!("shaders/frame.wgsl"),
            include_str!("shaders/surface.wgsl"),
            $(include_str!(concat!("shaders/", $name, ".wgsl"))),*
        ]
    };
}

pub(super) const FRAME: BindGroupKind =
    &[DynamicUniform, Sampler, Sampler, Image, Storage, Storage];
pub(super) const SHADOWS: BindGroupKind = &[
    ShadowMap,
    ShadowMap,
    ShadowMap,
    ShadowMap,
    ShadowMap,
    ShadowMap,
    ShadowMap,
    ComparisonSampler,
];

const NEARER: DepthTest = DepthTest {
    format: DEPTH,
    compare: CompareFunction::GreaterEqual,
    writes: true,
    is_biased: false,
};
const CASTING: DepthTest = DepthTest {
    format: SHADOW_DEPTH,
    compare: CompareFunction::LessEqual,
    writes: true,
    is_biased: true,
};

const MESH: RenderSpec = RenderSpec {
    sources: shader!("mesh"),
    vertex: "",
    fragment: None,
    groups: &[FRAME, MATERIAL],
    buffers: &[MESH_LAYOUT, VISIBLE_LAYOUT],
    culls_backs: true,
    depth: Some(NEARER),
    targets: &G_BUFFER,
    blend: None,
};

const CASTER: RenderSpec = RenderSpec { depth: Some(CASTING), targets: &[], ..MESH };

/// It leaves out what the G-buffer has at the same depth.
const TRANSPARENT: RenderSpec = RenderSpec {
    sources: shader!("mesh", "sky", "shadows", "brdf", "transparent"),
    groups: &[FRAME, MATERIAL, SHADOWS],
    depth: Some(DepthTest { compare: CompareFunction::Greater, writes: false, ..NEARER }),
    targets: &[LIGHT],
    blend: Some(BlendState::PREMULTIPLIED_ALPHA_BLENDING),
    ..MESH
};

/// What a batch is drawn for.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum MeshPass {
    GBuffer,
    Shadow { culls_backs: bool },
    Blended,
    Ghosts,
}

impl MeshPass {
    /// `None` if the batch has no part in this pass.
    pub(super) fn spec(self, batch: &DrawBatch) -> Option<RenderSpec> {
        const MAPPED: [&str; 2] = ["mapped_rigid", "mapped_skinned"];
        let (base, vertex, fragment) = match (self, batch.shading) {
            (Self::GBuffer, Shading::Plain) => {
                (MESH, ["plain_rigid", "plain_skinned"], Some("plain_fragment"))
            }
            (Self::GBuffer, Shading::Opaque) => (MESH, MAPPED, Some("opaque_fragment")),
            (Self::GBuffer, _) => (MESH, MAPPED, Some("masked_fragment")),
            (Self::Shadow { culls_backs }, Shading::Plain | Shading::Opaque) => {
                (RenderSpec { culls_backs, ..CASTER }, ["depth_rigid", "depth_skinned"], None)
            }
            (Self::Shadow { culls_backs }, _) => {
                let vertex = ["masked_depth_rigid", "masked_depth_skinned"];
                (RenderSpec { culls_backs, ..CASTER }, vertex, Some("masked_depth_fragment"))
            }
            (Self::Blended, Shading::Blended) => (TRANSPARENT, MAPPED, Some("blended_fragment")),
            (Self::Blended, _) => return None,
            (Self::Ghosts, _) => {
                (RenderSpec { depth: Some(NEARER), ..TRANSPARENT }, MAPPED, Some("ghost_fragment"))
            }
        };
        let buffers = if batch.is_skinned {
            &[MESH_LAYOUT, VISIBLE_LAYOUT, SKIN_LAYOUT]
        } else {
            base.buffers
        };
        Some(RenderSpec {
            vertex: vertex[usize::from(batch.is_skinned)],
            fragment,
            buffers,
            ..base
        })
    }
}

pub(super) const TERRAIN: RenderSpec = RenderSpec {
    sources: shader!("terrain"),
    vertex: "terrain_vertex",
    fragment: Some("terrain_fragment"),
    groups: &[FRAME, LAYERS],
    buffers: &[TERRAIN_LAYOUT],
    ..MESH
};

pub(super) const TERRAIN_CASTER: RenderSpec = RenderSpec {
    sources: TERRAIN.sources,
    vertex: "terrain_depth",
    groups: &[FRAME],
    buffers: TERRAIN.buffers,
    culls_backs: false,
    ..CASTER
};

pub(super) const CLEAR_FACE: RenderSpec = RenderSpec {
    vertex: "far_plane",
    groups: &[],
    buffers: &[],
    culls_backs: false,
    depth: Some(DepthTest { compare: CompareFunction::Always, is_biased: false, ..CASTING }),
    ..CASTER
};

pub(super) const DECALS: RenderSpec = RenderSpec {
    vertex: "decal_vertex",
    fragment: Some("tinted_fragment"),
    groups: &[FRAME],
    buffers: &[TintedVertex::LAYOUT],
    culls_backs: false,
    ..TRANSPARENT
};

pub(super) const PARTICLES: RenderSpec = RenderSpec { vertex: "particle_vertex", ..DECALS };

pub(super) const LIGHTING: ComputeSpec = ComputeSpec {
    sources: shader!("sky", "shadows", "brdf", "water", "lighting"),
    entry: "light",
    groups: &[FRAME, attachments::LIGHTING, SHADOWS],
};

const EXTRACT: ComputeSpec = ComputeSpec {
    sources: shader!("bloom"),
    entry: "extract",
    groups: &[FRAME, attachments::BLOOM],
};

pub(super) const BLOOM_STEPS: [ComputeSpec; 2] =
    [EXTRACT, ComputeSpec { entry: "blur", ..EXTRACT }];

pub(super) const TONE_MAPPING: ComputeSpec = ComputeSpec {
    sources: shader!("tone_mapping"),
    entry: "tone_mapping",
    groups: &[FRAME, RESOLVE],
};

pub(super) const ANTI_ALIASING: ComputeSpec = ComputeSpec {
    sources: shader!("anti_aliasing"),
    entry: "anti_alias",
    groups: &[FRAME, RESOLVE, HISTORY],
};
