//! Bind groups, each described by the list of what it binds.

use wgpu::*;

use crate::Gpu;

/// What a group binds, in the order of its bindings.
pub(crate) type BindGroupKind = &'static [Binding];

#[derive(Clone, Copy)]
pub(crate) enum Binding {
    Uniform,
    /// At an offset that is given with each use.
    DynamicUniform,
    Storage,
    WritableStorage,
    Image,
    /// Read texel by texel, as depth is.
    UnfilteredImage,
    WritableImage(TextureFormat),
    ShadowMap,
    Sampler,
    ComparisonSampler,
}

/// A texture and its sampler.
pub(crate) const IMAGE: BindGroupKind = &[Binding::Image, Binding::Sampler];

impl Binding {
    fn entry(self, binding: u32) -> BindGroupLayoutEntry {
        let buffer = |ty, has_dynamic_offset| BindingType::Buffer {
            ty,
            has_dynamic_offset,
            min_binding_size: None,
        };
        let view_dimension = TextureViewDimension::D2;
        let texture =
            |sample_type| BindingType::Texture { sample_type, view_dimension, multisampled: false };
        let ty = match self {
            Self::Uniform => buffer(BufferBindingType::Uniform, false),
            Self::DynamicUniform => buffer(BufferBindingType::Uniform, true),
            Self::Storage => buffer(BufferBindingType::Storage { read_only: true }, false),
            Self::WritableStorage => buffer(BufferBindingType::Storage { read_only: false }, false),
            Self::Image => texture(TextureSampleType::Float { filterable: true }),
            Self::UnfilteredImage => texture(TextureSampleType::Float { filterable: false }),
            Self::WritableImage(format) => BindingType::StorageTexture {
                access: StorageTextureAccess::WriteOnly,
                format,
                view_dimension,
            },
            Self::ShadowMap => texture(TextureSampleType::Depth),
            Self::Sampler => BindingType::Sampler(SamplerBindingType::Filtering),
            Self::ComparisonSampler => BindingType::Sampler(SamplerBindingType::Comparison),
        };
        let visibility = match self {
            Self::WritableStorage | Self::WritableImage(_) => ShaderStages::COMPUTE,
            Self::Storage => ShaderStages::VERTEX | ShaderStages::COMPUTE,
            Self::Uniform | Self::DynamicUniform => {
                ShaderStages::VERTEX_FRAGMENT | ShaderStages::COMPUTE
            }
            _ => ShaderStages::FRAGMENT | ShaderStages::COMPUTE,
        };
        BindGroupLayoutEntry { binding, visibility, ty, count: None }
    }
}

impl Gpu {
    pub(crate) fn layout(&self, kind: BindGroupKind) -> BindGroupLayout {
        let entries = kind.iter().zip(0..).map(|(it, binding)| it.entry(binding)).collect();
        let create = |entries: &Vec<_>| {
            self.device
                .create_bind_group_layout(&BindGroupLayoutDescriptor { label: None, entries })
        };
        self.layouts.lock().entry(entries).or_insert_with_key(create).clone()
    }

    pub(crate) fn bind<'a>(
        &self,
        kind: BindGroupKind,
        resources: impl IntoIterator<Item = BindingResource<'a>>,
    ) -> BindGroup {
        let numbered = resources.into_iter().zip(0..);
        let entries: Vec<_> =
            numbered.map(|(resource, binding)| BindGroupEntry { binding, resource }).collect();
        let layout = &self.layout(kind);
        self.device.create_bind_group(&BindGroupDescriptor {
            label: None,
            layout,
            entries: &entries,
        })
    }

    pub(crate) fn bind_textures(&self, kind: BindGroupKind, views: &[&TextureView]) -> BindGroup {
        self.bind(kind, views.iter().copied().map(BindingResource::TextureView))
    }
}

/// A bind group of things that are seldom replaced, such as buffers that grow.
pub(crate) struct CachedBindGroup<T>(Option<(Vec<T>, BindGroup)>);

impl<T> Default for CachedBindGroup<T> {
    fn default() -> Self {
        Self(None)
    }
}

impl<T: Clone + PartialEq> CachedBindGroup<T> {
    pub(crate) fn get(&mut self, resources: &[&T], bind: impl FnOnce() -> BindGroup) -> BindGroup {
        self.0.take_if(|(bound, _)| !bound.iter().eq(resources.iter().copied()));
        let (_, group) =
            self.0.get_or_insert_with(|| (resources.iter().copied().cloned().collect(), bind()));
        group.clone()
    }
}
