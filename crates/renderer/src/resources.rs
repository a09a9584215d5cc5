//! What all the views on a device share.

use crate::{
    Gpu, Techniques, dynamic_buffers::DynamicBuffers, glyphs::GlyphAtlas, meshes::MeshCache,
    pipelines::Pipelines, rasteriser::Rasteriser, scenery::ChunkCache, shadows::ShadowCache,
};

pub(crate) struct SharedResources {
    pub(crate) gpu: Gpu,
    pub(crate) techniques: Techniques,
    pub(crate) pipelines: Pipelines,
    pub(crate) meshes: MeshCache,
    pub(crate) chunks: ChunkCache,
    pub(crate) shadows: ShadowCache,
    pub(crate) glyphs: GlyphAtlas,
    pub(crate) buffers: DynamicBuffers,
    pub(crate) rasteriser: Rasteriser,
}
