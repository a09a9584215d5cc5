//! The one scene that a node keeps on its device, and the little that each view keeps.

use std::sync::Arc;

use content::{ZoneLayout, model::Level};
use protocol::Size;
use rustc_hash::FxHashMap;
use wgpu::{
    BindGroup, BindingResource, Buffer, BufferUsages, Sampler, SamplerDescriptor, TextureView,
};

use super::{
    actors::{ActorBuilder, Instance},
    attachments::PictureHistory,
    crowds::{CrowdCache, CrowdLease},
    culling::Culler,
    geometry::GeometryStore,
    lights::{ATLAS_SIZE, ShadowSlots},
    pipelines::FRAME,
    pool::Pool,
    poses::PoseStore,
    scenery::{PropWriter, ZoneScenery},
    shadow_maps::{Scale, Tile, TileAllocator, create_map},
    terrain::{Patterns, TerrainVertex, patch_indices},
    uniforms::{SHADOW_MAPS, WholeUniform},
};
use crate::{
    Gpu, Techniques,
    assets::{Assets, layout_key},
    bind_groups::CachedBindGroup,
    dynamic_buffers::{DynamicBuffer, UniformArena},
    scene::TintedVertex,
    texture::bilinear,
};

pub(crate) struct DeferredRenderer {
    pub(super) gpu: Gpu,
    pub(super) techniques: Techniques,
    pub(super) assets: Arc<Assets>,
    pub(super) geometry: GeometryStore,
    pub(super) poses: PoseStore,
    pub(super) instances: Pool<Instance>,
    pub(super) patches: Pool<TerrainVertex>,
    pub(super) patch_indices: Buffer,
    patterns: Patterns,
    /// By their layouts' keys, each with a number that no other zone has had.
    zones: FxHashMap<usize, (u64, ZoneScenery)>,
    pub(super) crowds: CrowdCache,
    pub(super) shadows: ShadowResources,
    pub(super) culler: Culler,
    pub(super) uniforms: UniformArena,
    pub(super) patch_draws: DynamicBuffer<wgpu::util::DrawIndexedIndirectArgs>,
    pub(super) tinted: DynamicBuffer<TintedVertex>,
    /// Of all views together.
    pub(super) frames: u64,
    cached_group: CachedBindGroup<Buffer>,
    /// As of the last upload.
    pub(super) frame_group: Option<BindGroup>,
}

pub(super) struct ShadowResources {
    pub(super) tiles: TileAllocator,
    /// Views are drawn one after another, so one map serves the actors of all.
    pub(super) actors: TextureView,
    /// It is made when a light first casts a shadow.
    pub(super) atlas: Option<TextureView>,
    pub(super) slots: ShadowSlots,
    /// Stands in for a map that a frame does without.
    pub(super) unused: TextureView,
    pub(super) sampler: Sampler,
}

#[derive(Default)]
pub(crate) struct ViewState {
    /// Those that it last used, by their positions among a frame's shadow maps.
    pub(super) tiles: [Option<Arc<Tile>>; SHADOW_MAPS],
    pub(super) crowd: CrowdLease,
    pub(super) history: Option<PictureHistory>,
}

impl ViewState {
    pub(crate) fn textures(&self) -> impl Iterator<Item = &TextureView> {
        let pictures = self.history.iter().flat_map(|history| &history.pictures);
        self.tiles.iter().flatten().map(|tile| &tile.view).chain(pictures)
    }
}

impl ShadowResources {
    pub(super) fn atlas(&mut self, gpu: &Gpu) -> &TextureView {
        self.atlas.get_or_insert_with(|| create_map(gpu, ATLAS_SIZE))
    }
}

impl DeferredRenderer {
    pub(crate) fn new(gpu: &Gpu, assets: &Arc<Assets>, techniques: Techniques) -> Self {
        let compare = Some(wgpu::CompareFunction::LessEqual);
        let shadows = ShadowResources {
            tiles: TileAllocator::default(),
            actors: create_map(gpu, Size::new(Scale::ACTORS.texels, Scale::ACTORS.texels)),
            atlas: None,
            slots: ShadowSlots::default(),
            unused: create_map(gpu, Size::new(1, 1)),
            sampler: gpu.device.create_sampler(&SamplerDescriptor { compare, ..bilinear() }),
        };
        Self {
            gpu: gpu.clone(),
            techniques,
            assets: assets.clone(),
            geometry: GeometryStore::new(gpu, &assets.models),
            poses: PoseStore::new(gpu, assets),
            instances: Pool::new(gpu, BufferUsages::STORAGE),
            patches: Pool::new(gpu, BufferUsages::VERTEX),
            patch_indices: gpu.create_buffer_with(&patch_indices(), BufferUsages::INDEX),
            patterns: Patterns::new(gpu),
            zones: FxHashMap::default(),
            crowds: CrowdCache::default(),
            shadows,
            culler: Culler::new(gpu),
            uniforms: UniformArena::new::<WholeUniform>(gpu),
            patch_draws: DynamicBuffer::new(gpu, BufferUsages::INDIRECT),
            tinted: DynamicBuffer::new(gpu, BufferUsages::VERTEX),
            frames: 0,
            cached_group: CachedBindGroup::default(),
            frame_group: None,
        }
    }

    pub(crate) fn load_level(&mut self, level: &Arc<Level>) {
        self.geometry.level(level);
    }

    /// Nothing is freed during a batch, since its earlier frames have yet to be drawn.
    pub(crate) fn begin_batch(&mut self) {
        self.zones.retain(|_, (_, zone)| zone.layout.strong_count() > 0);
        self.zones.values_mut().for_each(|(_, zone)| zone.begin_batch());
        self.instances.begin_batch();
        self.patches.begin_batch();
        self.poses.begin_batch();
    }

    pub(crate) fn upload(&mut self) {
        let gpu = &self.gpu;
        self.uniforms.upload(gpu);
        self.patch_draws.upload(gpu);
        self.tinted.upload(gpu);
        self.culler.upload(gpu, &self.instances.buffer, &self.geometry, &self.poses);
        let palettes = &self.poses.palettes.buffer;
        let bind = || {
            let clamping = gpu.device.create_sampler(&bilinear());
            let repeating = gpu.sampler(Default::default());
            let resources = [
                self.uniforms.binding(),
                BindingResource::Sampler(&clamping),
                BindingResource::Sampler(&repeating),
                BindingResource::TextureView(&self.patterns.noise),
                palettes.as_entire_binding(),
                self.geometry.morphs.as_entire_binding(),
            ];
            gpu.bind(FRAME, resources)
        };
        self.frame_group = Some(self.cached_group.get(&[self.uniforms.buffer(), palettes], bind));
    }

    /// Takes a zone's scenery out, with its number, until [`Self::put_back`].
    pub(super) fn take_zone(&mut self, layout: &Arc<ZoneLayout>) -> (u64, ZoneScenery) {
        self.zones.remove(&layout_key(layout)).unwrap_or_else(|| {
            let first_mesh = self.geometry.models.meshes.range.start;
            let writer =
                &mut PropWriter { pool: &mut self.instances, poses: &self.poses, first_mesh };
            (
                self.frames,
                ZoneScenery::new(&self.gpu, layout, &mut self.geometry, &self.patterns, writer),
            )
        })
    }

    pub(super) fn put_back(&mut self, layout: &Arc<ZoneLayout>, zone: (u64, ZoneScenery)) {
        self.zones.insert(layout_key(layout), zone);
    }

    pub(super) fn prop_writer(&mut self) -> PropWriter<'_> {
        let first_mesh = self.geometry.models.meshes.range.start;
        PropWriter { pool: &mut self.instances, poses: &self.poses, first_mesh }
    }

    /// With the pool that it finishes into, and the crowds that use it.
    pub(super) fn actor_builder(
        &mut self,
    ) -> (ActorBuilder<'_>, &mut Pool<Instance>, &mut CrowdCache) {
        let first_mesh = self.geometry.models.meshes.range.start;
        (
            ActorBuilder::new(&self.assets, &mut self.poses, first_mesh),
            &mut self.instances,
            &mut self.crowds,
        )
    }
}
