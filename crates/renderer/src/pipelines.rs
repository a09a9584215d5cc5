//! Pipelines, each compiled when a device first needs it.

use protocol::Size;
use wgpu::*;

use crate::{Gpu, bind_groups::BindGroupKind};

pub(crate) type BufferLayout = Option<VertexBufferLayout<'static>>;

pub(crate) const fn per_vertex<T>(attributes: &'static [VertexAttribute]) -> BufferLayout {
    let array_stride = size_of::<T>() as u64;
    Some(VertexBufferLayout { array_stride, step_mode: VertexStepMode::Vertex, attributes })
}

pub(crate) const fn per_instance(
    bytes: usize,
    attributes: &'static [VertexAttribute],
) -> BufferLayout {
    let array_stride = bytes as u64;
    Some(VertexBufferLayout { array_stride, step_mode: VertexStepMode::Instance, attributes })
}

#[derive(Clone, Copy)]
pub(crate) struct DepthTest {
    pub(crate) format: TextureFormat,
    pub(crate) compare: CompareFunction,
    pub(crate) writes: bool,
    /// Pushes a shadow's caster back, so that it does not shade itself.
    pub(crate) is_biased: bool,
}

/// No two entry points in the renderer's shaders have one name.
#[derive(Clone, Copy)]
pub(crate) struct RenderSpec {
    /// Files of WGSL, which together are the shader.
    pub(crate) sources: &'static [&'static str],
    pub(crate) vertex: &'static str,
    pub(crate) fragment: Option<&'static str>,
    pub(crate) groups: &'static [BindGroupKind],
    pub(crate) buffers: &'static [BufferLayout],
    pub(crate) culls_backs: bool,
    pub(crate) depth: Option<DepthTest>,
    pub(crate) targets: &'static [TextureFormat],
    pub(crate) blend: Option<BlendState>,
    /// The value of the shader's `VARIANT`, if it has one.
    pub(crate) variant: Option<u32>,
}

#[derive(Clone, Copy)]
pub(crate) struct ComputeSpec {
    pub(crate) sources: &'static [&'static str],
    pub(crate) entry: &'static str,
    pub(crate) groups: &'static [BindGroupKind],
    pub(crate) variant: Option<u32>,
}

impl Gpu {
    pub(crate) fn use_pipeline(&self, pass: &mut RenderPass, spec: RenderSpec) {
        let mut pipelines = self.render_pipelines.lock();
        let key = (
            spec.vertex,
            spec.fragment,
            spec.culls_backs,
            spec.depth.map(|it| (it.format, it.compare)),
            spec.variant,
        );
        pass.set_pipeline(pipelines.entry(key).or_insert_with(|| self.compile_render(spec)));
    }

    pub(crate) fn dispatch(&self, pass: &mut ComputePass, spec: ComputeSpec, [x, y]: [u32; 2]) {
        let mut pipelines = self.compute_pipelines.lock();
        pass.set_pipeline(
            pipelines
                .entry((spec.entry, spec.variant))
                .or_insert_with(|| self.compile_compute(spec)),
        );
        pass.dispatch_workgroups(x, y, 1);
    }

    /// For a shader whose workgroups are 8 by 8.
    pub(crate) fn dispatch_over(&self, pass: &mut ComputePass, spec: ComputeSpec, size: Size) {
        self.dispatch(pass, spec, [size.width.div_ceil(8), size.height.div_ceil(8)]);
    }

    fn module_and_layout(
        &self,
        sources: &[&str],
        groups: &[BindGroupKind],
    ) -> (ShaderModule, PipelineLayout) {
        let source = ShaderSource::Wgsl(sources.concat().into());
        let module =
            self.device.create_shader_module(ShaderModuleDescriptor { label: None, source });
        let groups: Vec<_> = groups.iter().map(|kind| self.layout(kind)).collect();
        let layout = self.device.create_pipeline_layout(&PipelineLayoutDescriptor {
            label: None,
            bind_group_layouts: &Vec::from_iter(groups.iter().map(Some)),
            immediate_size: 0,
        });
        (module, layout)
    }

    fn compile_compute(&self, spec: ComputeSpec) -> ComputePipeline {
        let (module, layout) = self.module_and_layout(spec.sources, spec.groups);
        let variant = spec.variant.map(|variant| ("VARIANT", variant.into()));
        let options =
            PipelineCompilationOptions { constants: variant.as_slice(), ..Default::default() };
        self.device.create_compute_pipeline(&ComputePipelineDescriptor {
            label: Some(spec.entry),
            layout: Some(&layout),
            module: &module,
            entry_point: Some(spec.entry),
            compilation_options: options.clone(),
            cache: None,
        })
    }

    fn compile_render(&self, spec: RenderSpec) -> RenderPipeline {
        let (module, layout) = self.module_and_layout(spec.sources, spec.groups);
        let variant = spec.variant.map(|variant| ("VARIANT", variant.into()));
        let options =
            PipelineCompilationOptions { constants: variant.as_slice(), ..Default::default() };
        let target = |format: &TextureFormat| {
            Some(ColorTargetState { blend: spec.blend, ..(*format).into() })
        };
        let targets: Vec<_> = spec.targets.iter().map(target).collect();
        let fragment = |entry_point| FragmentState {
            module: &module,
            entry_point: Some(entry_point),
            compilation_options: options.clone(),
            targets: &targets,
        };
        let depth = |test: DepthTest| DepthStencilState {
            format: test.format,
            depth_write_enabled: Some(test.writes),
            depth_compare: Some(test.compare),
            stencil: Default::default(),
            bias: match test.is_biased {
                true => DepthBiasState { constant: 4, slope_scale: 1.5, clamp: 0.0 },
                false => DepthBiasState::default(),
            },
        };
        self.device.create_render_pipeline(&RenderPipelineDescriptor {
            label: Some(spec.vertex),
            layout: Some(&layout),
            vertex: VertexState {
                module: &module,
                entry_point: Some(spec.vertex),
                compilation_options: options.clone(),
                buffers: spec.buffers,
            },
            primitive: PrimitiveState {
                cull_mode: spec.culls_backs.then_some(Face::Back),
                ..Default::default()
            },
            depth_stencil: spec.depth.map(depth),
            multisample: MultisampleState::default(),
            fragment: spec.fragment.map(fragment),
            multiview_mask: None,
            cache: None,
        })
    }
}

/// Each attachment is kept as it is, unless it has a value to be cleared to.
pub(crate) fn begin_pass<'e>(
    encoder: &'e mut CommandEncoder,
    colors: &[(&TextureView, Option<Color>)],
    depth: Option<(&TextureView, Option<f32>)>,
) -> RenderPass<'e> {
    fn operations<T>(clear: Option<T>) -> Operations<T> {
        Operations { load: clear.map_or(LoadOp::Load, LoadOp::Clear), store: StoreOp::Store }
    }
    let colors = colors.iter().map(|&(view, clear)| {
        Some(RenderPassColorAttachment {
            view,
            depth_slice: None,
            resolve_target: None,
            ops: operations(clear),
        })
    });
    encoder.begin_render_pass(&RenderPassDescriptor {
        color_attachments: &Vec::from_iter(colors),
        depth_stencil_attachment: depth.map(|(view, clear)| RenderPassDepthStencilAttachment {
            view,
            depth_ops: Some(operations(clear)),
            stencil_ops: None,
        }),
        ..Default::default()
    })
}
