//! The bind-group layouts that all pipelines share, and bind groups that fit them.

use wgpu::*;

#[derive(Clone, Copy)]
pub(crate) enum BindGroupKind {
    Frame,
    /// A texture and a sampler.
    Image,
    /// Two shadow maps and their comparison sampler.
    Shadows,
    Depth,
}

pub(crate) struct BindGroupLayouts {
    device: Device,
    /// In the order of [`BindGroupKind`].
    layouts: [BindGroupLayout; 4],
    /// Bilinear, and clamped to the edges.
    pub(crate) screen_sampler: Sampler,
}

impl BindGroupLayouts {
    pub(crate) fn new(device: &Device) -> Self {
        let layout = |visibility, types: &[BindingType]| {
            let entry =
                |(ty, binding)| BindGroupLayoutEntry { binding, visibility, ty, count: None };
            let entries: Vec<_> = types.iter().copied().zip(0..).map(entry).collect();
            let descriptor = BindGroupLayoutDescriptor { label: None, entries: &entries };
            device.create_bind_group_layout(&descriptor)
        };
        let texture = |sample_type| BindingType::Texture {
            sample_type,
            view_dimension: TextureViewDimension::D2,
            multisampled: false,
        };
        let uniform = BindingType::Buffer {
            ty: BufferBindingType::Uniform,
            has_dynamic_offset: false,
            min_binding_size: None,
        };
        let image = texture(TextureSampleType::Float { filterable: true });
        let shadow_map = texture(TextureSampleType::Depth);
        let sampler = BindingType::Sampler;
        let fragment = ShaderStages::FRAGMENT;
        let layouts = [
            layout(ShaderStages::VERTEX_FRAGMENT, &[uniform]),
            layout(fragment, &[image, sampler(SamplerBindingType::Filtering)]),
            layout(fragment, &[shadow_map, shadow_map, sampler(SamplerBindingType::Comparison)]),
            layout(fragment, &[texture(TextureSampleType::Float { filterable: false })]),
        ];
        Self { device: device.clone(), layouts, screen_sampler: device.create_sampler(&bilinear()) }
    }

    pub(crate) fn get(&self, kind: BindGroupKind) -> &BindGroupLayout {
        &self.layouts[kind as usize]
    }

    pub(crate) fn bind(&self, kind: BindGroupKind, resources: &[BindingResource]) -> BindGroup {
        let numbered = resources.iter().cloned().zip(0..);
        let entries: Vec<_> =
            numbered.map(|(resource, binding)| BindGroupEntry { binding, resource }).collect();
        let descriptor =
            BindGroupDescriptor { label: None, layout: self.get(kind), entries: &entries };
        self.device.create_bind_group(&descriptor)
    }

    pub(crate) fn bind_image(&self, view: &TextureView, sampler: &Sampler) -> BindGroup {
        let resources = [BindingResource::TextureView(view), BindingResource::Sampler(sampler)];
        self.bind(BindGroupKind::Image, &resources)
    }
}

pub(crate) fn bilinear() -> SamplerDescriptor<'static> {
    let linear = FilterMode::Linear;
    SamplerDescriptor { mag_filter: linear, min_filter: linear, ..Default::default() }
}
