//! The attachments that all views of one size draw on in turn.
//!
//! Frames run one after another, and each is copied out before the next begins. Sharing keeps the
//! memory that a frame touches in the caches, however many views there are.

use std::sync::{Arc, OnceLock, Weak};

use protocol::Size;

use crate::{
    Gpu, YuvConversion,
    output::BufferPool,
    texture::{Attachment, CHROMA, COLOR, DEPTH, LUMA},
};

pub(crate) struct Framebuffer {
    pub(crate) size: Size,
    pub(crate) conversion: YuvConversion,
    pub(crate) color: Attachment,
    pub(crate) depth: Attachment,
    /// For the passes that read the whole picture and write another.
    pub(crate) scratch: OnceLock<Attachment>,
    /// Luma and chroma, when they are made on the GPU.
    pub(crate) nv12: Option<[Attachment; 2]>,
    pub(crate) read_backs: BufferPool,
}

/// Those that some view still uses.
#[derive(Default)]
pub(crate) struct FramebufferCache(Vec<Weak<Framebuffer>>);

impl FramebufferCache {
    pub(crate) fn get(
        &mut self,
        gpu: &Gpu,
        size: Size,
        conversion: YuvConversion,
    ) -> Arc<Framebuffer> {
        self.0.retain(|framebuffer| framebuffer.strong_count() > 0);
        let mut alive = self.0.iter().filter_map(Weak::upgrade);
        if let Some(alike) = alive.find(|it| it.size == size && it.conversion == conversion) {
            return alike;
        }
        let attachment = |size, format| Attachment::new(gpu, size, format);
        let half = Size::new(size.width / 2, size.height / 2);
        let framebuffer = Arc::new(Framebuffer {
            size,
            conversion,
            color: attachment(size, COLOR),
            depth: attachment(size, DEPTH),
            scratch: OnceLock::new(),
            nv12: (conversion == YuvConversion::Shader)
                .then(|| [attachment(size, LUMA), attachment(half, CHROMA)]),
            read_backs: BufferPool::default(),
        });
        self.0.push(Arc::downgrade(&framebuffer));
        framebuffer
    }
}
