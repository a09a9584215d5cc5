//! Render pipelines, each compiled when it is first needed.

use std::sync::OnceLock;

use wgpu::*;

use crate::{
    Gpu,
    bind_groups::BindGroupKind::{self, Depth, Frame, Image, Shadows},
    texture::{CHROMA, COLOR, DEPTH, LUMA},
    vertices::{self, BufferLayout},
};

#[derive(Clone, Copy)]
pub(crate) enum PipelineKind {
    Gouraud,
    GouraudTextured,
    Pretransformed,
    Pbr,
    PbrTextured,
    Translucent,
    TranslucentTextured,
    Shadow,
    Sky,
    Tinted,
    Label,
    SsaoAndMotionBlur,
    AntiAliasing,
    Luma,
    Chroma,
}

pub(crate) struct Pipelines {
    gpu: Gpu,
    pipelines: [OnceLock<RenderPipeline>; PipelineKind::Chroma as usize + 1],
}

impl Pipelines {
    pub(crate) fn new(gpu: &Gpu) -> Self {
        Self { gpu: gpu.clone(), pipelines: Default::default() }
    }

    pub(crate) fn get(&self, kind: PipelineKind) -> &RenderPipeline {
        self.pipelines[kind as usize].get_or_init(|| self.compile(&kind.spec()))
    }

    fn compile(&self, spec: &PipelineSpec) -> RenderPipeline {
        let Gpu { device, layouts, .. } = &self.gpu;
        let source = [include_str!("shaders/frame.wgsl"), spec.source].concat();
        let source = ShaderSource::Wgsl(source.into());
        let module = device.create_shader_module(ShaderModuleDescriptor { label: None, source });
        let kinds = [Frame].iter().chain(spec.groups);
        let groups: Vec<_> = kinds.map(|kind| Some(layouts.get(*kind))).collect();
        let layout = device.create_pipeline_layout(&PipelineLayoutDescriptor {
            label: None,
            bind_group_layouts: &groups,
            immediate_size: 0,
        });
        let targets = [Some(ColorTargetState { blend: spec.blend, ..spec.target.into() })];
        let fragment = |entry_point| FragmentState {
            module: &module,
            entry_point: Some(entry_point),
            compilation_options: Default::default(),
            targets: &targets,
        };
        device.create_render_pipeline(&RenderPipelineDescriptor {
            label: Some(spec.vertex),
            layout: Some(&layout),
            vertex: VertexState {
                module: &module,
                entry_point: Some(spec.vertex),
                compilation_options: Default::default(),
                buffers: spec.buffers,
            },
            primitive: PrimitiveState { cull_mode: spec.cull, ..Default::default() },
            depth_stencil: spec.depth.clone(),
            multisample: MultisampleState::default(),
            fragment: spec.fragment.map(fragment),
            multiview_mask: None,
            cache: None,
        })
    }
}

struct PipelineSpec {
    source: &'static str,
    vertex: &'static str,
    fragment: Option<&'static str>,
    /// Those after the frame's.
    groups: &'static [BindGroupKind],
    buffers: &'static [BufferLayout],
    cull: Option<Face>,
    depth: Option<DepthStencilState>,
    target: TextureFormat,
    blend: Option<BlendState>,
}

impl PipelineKind {
    fn spec(self) -> PipelineSpec {
        let depth = |writes, bias| DepthStencilState {
            format: DEPTH,
            depth_write_enabled: Some(writes),
            depth_compare: Some(CompareFunction::LessEqual),
            stencil: Default::default(),
            bias,
        };
        let fullscreen = |fragment, groups, target| PipelineSpec {
            source: include_str!("shaders/post_process.wgsl"),
            vertex: "fullscreen_vertex",
            fragment: Some(fragment),
            groups,
            buffers: &[],
            cull: None,
            depth: None,
            target,
            blend: None,
        };
        let mesh = |vertex, fragment, groups| PipelineSpec {
            source: concat!(include_str!("shaders/mesh.wgsl"), include_str!("shaders/pbr.wgsl")),
            vertex,
            buffers: &[vertices::MESH_LAYOUT, vertices::INSTANCE_LAYOUT],
            cull: Some(Face::Back),
            depth: Some(depth(true, DepthBiasState::default())),
            ..fullscreen(fragment, groups, COLOR)
        };
        let translucent = |fragment, groups| PipelineSpec {
            blend: Some(BlendState::ALPHA_BLENDING),
            ..mesh("translucent_vertex", fragment, groups)
        };
        let unlit = |vertex, blend| PipelineSpec {
            source: include_str!("shaders/unlit.wgsl"),
            vertex,
            buffers: &[vertices::TINTED_LAYOUT],
            depth: Some(depth(false, DepthBiasState::default())),
            blend,
            ..fullscreen("tinted_fragment", &[], COLOR)
        };
        match self {
            Self::Gouraud => mesh("gouraud_vertex", "gouraud_fragment", &[]),
            Self::GouraudTextured => {
                mesh("gouraud_textured_vertex", "gouraud_textured_fragment", &[Image])
            }
            Self::Pbr => mesh("pbr_vertex", "pbr_fragment", &[Image, Shadows]),
            Self::PbrTextured => mesh("pbr_vertex", "pbr_textured_fragment", &[Image, Shadows]),
            Self::Translucent => translucent("translucent_fragment", &[]),
            Self::TranslucentTextured => translucent("translucent_textured_fragment", &[Image]),
            Self::Shadow => {
                let bias = DepthBiasState { constant: 8, slope_scale: 2.0, clamp: 0.0 };
                let depth = Some(depth(true, bias));
                PipelineSpec { fragment: None, depth, ..mesh("depth_vertex", "", &[]) }
            }
            Self::Pretransformed => PipelineSpec {
                source: include_str!("shaders/unlit.wgsl"),
                buffers: &[vertices::PRETRANSFORMED_LAYOUT],
                ..mesh("pretransformed_vertex", "pretransformed_fragment", &[])
            },
            Self::Sky => unlit("sky_vertex", None),
            Self::Tinted => unlit("tinted_vertex", Some(BlendState::ALPHA_BLENDING)),
            Self::Label => PipelineSpec {
                fragment: Some("label_fragment"),
                groups: &[Image],
                buffers: &[vertices::LABEL_LAYOUT],
                ..unlit("label_vertex", Some(BlendState::ALPHA_BLENDING))
            },
            Self::SsaoAndMotionBlur => {
                fullscreen("ssao_motion_blur_fragment", &[Image, Depth], COLOR)
            }
            Self::AntiAliasing => fullscreen("anti_aliasing_fragment", &[Image], COLOR),
            Self::Luma => fullscreen("luma_fragment", &[Image], LUMA),
            Self::Chroma => fullscreen("chroma_fragment", &[Image], CHROMA),
        }
    }
}
