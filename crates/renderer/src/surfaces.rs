//! What all views of one size draw on in turn.
//!
//! Frames run one after another, and each is copied out before the next begins. Sharing keeps the
//! memory that a frame touches in the caches, however many views there are.

use std::sync::{Arc, OnceLock, Weak};

use protocol::Size;

use crate::{
    Conversion,
    output::BufferPool,
    pipelines::{CHROMA, COLOR, DEPTH, LUMA, Pipelines},
    texture::Attachment,
};

pub(crate) struct Surfaces {
    pub(crate) size: Size,
    pub(crate) conversion: Conversion,
    pub(crate) color: Attachment,
    pub(crate) depth: Attachment,
    /// For the passes that read the whole picture and write another.
    pub(crate) spare: OnceLock<Attachment>,
    /// Luma and chroma, when they are made on the GPU.
    pub(crate) planes: Option<[Attachment; 2]>,
    pub(crate) read_backs: BufferPool,
}

/// Those that some view still uses.
#[derive(Default)]
pub(crate) struct SurfaceCache(Vec<Weak<Surfaces>>);

impl SurfaceCache {
    pub(crate) fn get(
        &mut self,
        device: &wgpu::Device,
        pipelines: &Pipelines,
        size: Size,
        conversion: Conversion,
    ) -> Arc<Surfaces> {
        self.0.retain(|surfaces| surfaces.strong_count() > 0);
        let mut alive = self.0.iter().filter_map(Weak::upgrade);
        if let Some(alike) = alive.find(|it| it.size == size && it.conversion == conversion) {
            return alike;
        }
        let attachment = |size, format| Attachment::new(device, pipelines, size, format);
        let half = Size::new(size.width / 2, size.height / 2);
        let surfaces = Arc::new(Surfaces {
            size,
            conversion,
            color: attachment(size, COLOR),
            depth: attachment(size, DEPTH),
            spare: OnceLock::new(),
            planes: (conversion == Conversion::Shader)
                .then(|| [attachment(size, LUMA), attachment(half, CHROMA)]),
            read_backs: BufferPool::default(),
        });
        self.0.push(Arc::downgrade(&surfaces));
        surfaces
    }
}
