//! The GPU's programs, each compiled when it is first needed.

use std::sync::OnceLock;

use wgpu::*;

use crate::{
    batch::Instance, meshes::MeshVertex, overlay::LabelVertex, scene::TintedVertex,
    triangle_culling::PretransformedVertex,
};

pub(crate) const COLOR: TextureFormat = TextureFormat::Rgba8Unorm;
/// The only depth format that the processor may write to. The camera's short range makes it enough.
pub(crate) const DEPTH: TextureFormat = TextureFormat::Depth16Unorm;
pub(crate) const LUMA: TextureFormat = TextureFormat::R8Unorm;
pub(crate) const CHROMA: TextureFormat = TextureFormat::Rg8Unorm;

#[derive(Clone, Copy)]
pub(crate) enum Program {
    Simple,
    SimpleTextured,
    Pretransformed,
    Physical,
    PhysicalTextured,
    Spectre,
    SpectreTextured,
    Shadow,
    Sky,
    Tinted,
    Label,
    Finish,
    Smooth,
    Luma,
    Chroma,
}

const PROGRAMS: usize = Program::Chroma as usize + 1;

/// What a bind group holds.
#[derive(Clone, Copy)]
pub(crate) enum Group {
    Frame,
    /// A texture and a sampler.
    Image,
    /// Two shadow maps and their sampler.
    Shadows,
    Depth,
}

pub(crate) struct Pipelines {
    device: Device,
    groups: [BindGroupLayout; 4],
    programs: [OnceLock<RenderPipeline>; PROGRAMS],
    /// Smooth, and held at the edges.
    pub(crate) screen_sampler: Sampler,
}

impl Pipelines {
    pub(crate) fn new(device: &Device) -> Self {
        let texture = |sample_type| BindingType::Texture {
            sample_type,
            view_dimension: TextureViewDimension::D2,
            multisampled: false,
        };
        let group = |visibility, types: &[BindingType]| {
            let entries: Vec<_> = types
                .iter()
                .zip(0..)
                .map(|(ty, binding)| BindGroupLayoutEntry {
                    binding,
                    visibility,
                    ty: *ty,
                    count: None,
                })
                .collect();
            device.create_bind_group_layout(&BindGroupLayoutDescriptor {
                label: None,
                entries: &entries,
            })
        };
        let uniform = BindingType::Buffer {
            ty: BufferBindingType::Uniform,
            has_dynamic_offset: false,
            min_binding_size: None,
        };
        let shadow_map = texture(TextureSampleType::Depth);
        let fragment = ShaderStages::FRAGMENT;
        let groups = [
            group(ShaderStages::VERTEX_FRAGMENT, &[uniform]),
            group(
                fragment,
                &[
                    texture(TextureSampleType::Float { filterable: true }),
                    BindingType::Sampler(SamplerBindingType::Filtering),
                ],
            ),
            group(
                fragment,
                &[shadow_map, shadow_map, BindingType::Sampler(SamplerBindingType::Comparison)],
            ),
            group(fragment, &[texture(TextureSampleType::Float { filterable: false })]),
        ];
        let smooth = SamplerDescriptor {
            mag_filter: FilterMode::Linear,
            min_filter: FilterMode::Linear,
            ..Default::default()
        };
        Self {
            device: device.clone(),
            groups,
            programs: Default::default(),
            screen_sampler: device.create_sampler(&smooth),
        }
    }

    pub(crate) fn bind(&self, group: Group, resources: &[BindingResource]) -> BindGroup {
        let entries: Vec<_> = resources
            .iter()
            .cloned()
            .zip(0..)
            .map(|(resource, binding)| BindGroupEntry { binding, resource })
            .collect();
        self.device.create_bind_group(&BindGroupDescriptor {
            label: None,
            layout: &self.groups[group as usize],
            entries: &entries,
        })
    }

    pub(crate) fn bind_image(&self, view: &TextureView, sampler: &Sampler) -> BindGroup {
        self.bind(
            Group::Image,
            &[BindingResource::TextureView(view), BindingResource::Sampler(sampler)],
        )
    }

    pub(crate) fn get(&self, program: Program) -> &RenderPipeline {
        self.programs[program as usize].get_or_init(|| self.compile(&Recipe::of(program)))
    }

    fn compile(&self, recipe: &Recipe) -> RenderPipeline {
        let source = [include_str!("shaders/frame.wgsl"), recipe.source].concat();
        let module = self.device.create_shader_module(ShaderModuleDescriptor {
            label: None,
            source: ShaderSource::Wgsl(source.into()),
        });
        let groups: Vec<_> = [Group::Frame]
            .iter()
            .chain(recipe.groups)
            .map(|group| Some(&self.groups[*group as usize]))
            .collect();
        let layout = self.device.create_pipeline_layout(&PipelineLayoutDescriptor {
            label: None,
            bind_group_layouts: &groups,
            immediate_size: 0,
        });
        let targets = [Some(ColorTargetState {
            format: recipe.target,
            blend: recipe.blend,
            write_mask: ColorWrites::ALL,
        })];
        let fragment = |entry_point| FragmentState {
            module: &module,
            entry_point: Some(entry_point),
            compilation_options: Default::default(),
            targets: &targets,
        };
        self.device.create_render_pipeline(&RenderPipelineDescriptor {
            label: Some(recipe.vertex),
            layout: Some(&layout),
            vertex: VertexState {
                module: &module,
                entry_point: Some(recipe.vertex),
                compilation_options: Default::default(),
                buffers: recipe.buffers,
            },
            primitive: PrimitiveState { cull_mode: recipe.cull, ..Default::default() },
            depth_stencil: recipe.depth.clone(),
            multisample: MultisampleState::default(),
            fragment: recipe.fragment.map(fragment),
            multiview_mask: None,
            cache: None,
        })
    }
}

const fn buffer<T>(
    step_mode: VertexStepMode,
    attributes: &'static [VertexAttribute],
) -> Option<VertexBufferLayout<'static>> {
    Some(VertexBufferLayout { array_stride: size_of::<T>() as u64, step_mode, attributes })
}

const MESH_BUFFERS: &[Option<VertexBufferLayout>] = &[
    buffer::<MeshVertex>(
        VertexStepMode::Vertex,
        &vertex_attr_array![0 => Float32x3, 1 => Snorm8x4, 2 => Unorm8x4, 3 => Unorm8x4, 4 => Float32x2],
    ),
    buffer::<Instance>(
        VertexStepMode::Instance,
        &vertex_attr_array![5 => Float32x4, 6 => Float32x4, 7 => Float32x2],
    ),
];
const TINTED_BUFFERS: &[Option<VertexBufferLayout>] = &[buffer::<TintedVertex>(
    VertexStepMode::Vertex,
    &vertex_attr_array![0 => Float32x3, 1 => Unorm8x4],
)];
const SIFTED_BUFFERS: &[Option<VertexBufferLayout>] = &[buffer::<PretransformedVertex>(
    VertexStepMode::Vertex,
    &vertex_attr_array![0 => Float32x4, 1 => Unorm8x4],
)];
const LABEL_BUFFERS: &[Option<VertexBufferLayout>] = &[buffer::<LabelVertex>(
    VertexStepMode::Vertex,
    &vertex_attr_array![0 => Float32x2, 1 => Float32x2, 2 => Unorm8x4],
)];

struct Recipe {
    source: &'static str,
    vertex: &'static str,
    fragment: Option<&'static str>,
    /// Those after the frame's.
    groups: &'static [Group],
    buffers: &'static [Option<VertexBufferLayout<'static>>],
    cull: Option<Face>,
    depth: Option<DepthStencilState>,
    target: TextureFormat,
    blend: Option<BlendState>,
}

impl Recipe {
    fn of(program: Program) -> Self {
        let depth = |format, writes, bias| {
            let depth_write_enabled = Some(writes);
            let depth_compare = Some(CompareFunction::LessEqual);
            Some(DepthStencilState {
                format,
                depth_write_enabled,
                depth_compare,
                stencil: Default::default(),
                bias,
            })
        };
        let screen = |fragment, groups, target| Self {
            source: include_str!("shaders/screen.wgsl"),
            vertex: "screen_vertex",
            fragment: Some(fragment),
            groups,
            buffers: &[],
            cull: None,
            depth: None,
            target,
            blend: None,
        };
        let solid = |vertex, fragment, groups| Self {
            source: concat!(
                include_str!("shaders/solid.wgsl"),
                include_str!("shaders/physical.wgsl")
            ),
            vertex,
            buffers: MESH_BUFFERS,
            cull: Some(Face::Back),
            depth: depth(DEPTH, true, DepthBiasState::default()),
            ..screen(fragment, groups, COLOR)
        };
        let spectre = |fragment, groups| Self {
            blend: Some(BlendState::ALPHA_BLENDING),
            ..solid("spectre_vertex", fragment, groups)
        };
        let unlit = |vertex, blend| Self {
            source: include_str!("shaders/unlit.wgsl"),
            vertex,
            buffers: TINTED_BUFFERS,
            depth: depth(DEPTH, false, DepthBiasState::default()),
            blend,
            ..screen("tinted_fragment", &[], COLOR)
        };
        match program {
            Program::Simple => solid("simple_vertex", "simple_fragment", &[]),
            Program::SimpleTextured => {
                solid("simple_textured_vertex", "simple_textured_fragment", &[Group::Image])
            }
            Program::Physical => {
                solid("physical_vertex", "physical_fragment", &[Group::Image, Group::Shadows])
            }
            Program::PhysicalTextured => solid(
                "physical_vertex",
                "physical_textured_fragment",
                &[Group::Image, Group::Shadows],
            ),
            Program::Spectre => spectre("spectre_fragment", &[]),
            Program::SpectreTextured => spectre("spectre_textured_fragment", &[Group::Image]),
            Program::Shadow => {
                let depth = depth(
                    DEPTH,
                    true,
                    DepthBiasState { constant: 8, slope_scale: 2.0, clamp: 0.0 },
                );
                Self { fragment: None, depth, ..solid("depth_vertex", "", &[]) }
            }
            Program::Pretransformed => Self {
                source: include_str!("shaders/unlit.wgsl"),
                buffers: SIFTED_BUFFERS,
                ..solid("pretransformed_vertex", "pretransformed_fragment", &[])
            },
            Program::Sky => unlit("sky_vertex", None),
            Program::Tinted => unlit("tinted_vertex", Some(BlendState::ALPHA_BLENDING)),
            Program::Label => Self {
                fragment: Some("label_fragment"),
                groups: &[Group::Image],
                buffers: LABEL_BUFFERS,
                ..unlit("label_vertex", Some(BlendState::ALPHA_BLENDING))
            },
            Program::Finish => screen("finish_fragment", &[Group::Image, Group::Depth], COLOR),
            Program::Smooth => screen("smooth_fragment", &[Group::Image], COLOR),
            Program::Luma => screen("luma_fragment", &[Group::Image], LUMA),
            Program::Chroma => screen("chroma_fragment", &[Group::Image], CHROMA),
        }
    }
}
