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
    Passes,
    bind_groups::{
        BindGroupKind,
        Binding::{ComparisonSampler, DynamicUniform, Image, Sampler, ShadowMap, Storage},
    },
    pipelines::{ComputeSpec, DepthTest, RenderSpec},
    scene::{Scene, TintedVertex},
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

/// The bits of `VARIANT` in `shaders/frame.wgsl`.
const REFLECTIONS: u32 = 1;
const SSAO: u32 = 2;
const MOTION_BLUR: u32 = 4;
const BLOOM: u32 = 8;
const BACKDROP: u32 = 16;
const WATER: u32 = 32;
const ALL_MAPS: u32 = 64;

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
    variant: None,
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
            variant: (fragment.is_some() && batch.has_all_maps).then_some(REFLECTIONS | ALL_MAPS),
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

const LIGHTING: ComputeSpec = ComputeSpec {
    sources: shader!("sky", "shadows", "brdf", "water", "lighting"),
    entry: "light",
    groups: &[FRAME, attachments::LIGHTING, SHADOWS],
    variant: None,
};

const EXTRACT: ComputeSpec = ComputeSpec {
    sources: shader!("bloom"),
    entry: "extract",
    groups: &[FRAME, attachments::BLOOM],
    variant: None,
};

pub(super) const BLOOM_STEPS: [ComputeSpec; 2] =
    [EXTRACT, ComputeSpec { entry: "blur", ..EXTRACT }];

const TONE_MAPPING: ComputeSpec = ComputeSpec {
    sources: shader!("tone_mapping"),
    entry: "tone_mapping",
    groups: &[FRAME, RESOLVE],
    variant: None,
};

pub(super) const ANTI_ALIASING: ComputeSpec = ComputeSpec {
    sources: shader!("anti_aliasing"),
    entry: "anti_alias",
    groups: &[FRAME, RESOLVE, HISTORY],
    variant: None,
};

fn variant<const N: usize>(features: [(u32, bool); N]) -> Option<u32> {
    Some(features.into_iter().filter_map(|(bit, is_on)| is_on.then_some(bit)).sum())
}

pub(super) fn lighting(scene: &Scene, passes: Passes) -> ComputeSpec {
    let ground = scene.layout.as_ref().map(|layout| &layout.ground);
    let has_water =
        ground.is_some_and(|it| it.water_level().is_some() || it.ponds().next().is_some());
    let features = [
        (REFLECTIONS, passes.reflections),
        (SSAO, passes.ssao),
        (BACKDROP, ground.is_none()),
        (WATER, has_water),
    ];
    ComputeSpec { variant: variant(features), ..LIGHTING }
}

pub(super) fn tone_mapping(passes: Passes) -> ComputeSpec {
    ComputeSpec {
        variant: variant([(MOTION_BLUR, passes.motion_blur), (BLOOM, passes.bloom)]),
        ..TONE_MAPPING
    }
}
