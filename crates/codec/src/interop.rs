//! Frames that Vulkan writes and NVENC reads, in one piece of the GPU's memory.

use std::sync::Arc;

use ffmpeg_next::{format::Pixel, frame};
use protocol::Size;

use crate::{
    error::Result,
    ffi::{
        cuda::{CudaContext, ImportedMemory},
        hwcontext::HwFrames,
        vulkan,
    },
};

/// An encoder works in whole blocks, and may read this many rows past a picture's last.
const PADDING_ROWS: u32 = 32;

#[derive(Clone, Debug)]
pub struct GpuFrameAllocator {
    pub(crate) device: wgpu::Device,
    pub(crate) context: Arc<CudaContext>,
}

impl GpuFrameAllocator {
    pub fn allocate(&self, size: Size) -> Result<GpuFrame> {
        let rows = size.height * 3 / 2 + PADDING_ROWS;
        let bytes = u64::from(GpuFrame::stride(size)) * u64::from(rows);
        let (buffer, exported) = vulkan::exportable_buffer(&self.device, bytes)?;
        let imported = ImportedMemory::new(&self.context, exported, bytes)?;
        let frames = self.context.device().frames(Pixel::CUDA, size)?;
        Ok(GpuFrame(Arc::new(SharedMemory { imported, frames, buffer, size })))
    }
}

/// A picture in NV12: the rows of luma, and straight after them those of chroma. Clones share it.
///
/// Nothing synchronises the two APIs. The caller must wait for Vulkan's work before an encoder
/// reads the frame, and for the encoder's bytes before drawing on it again.
#[derive(Clone)]
pub struct GpuFrame(Arc<SharedMemory>);

/// The fields are dropped in this order.
struct SharedMemory {
    imported: ImportedMemory,
    frames: HwFrames,
    buffer: wgpu::Buffer,
    size: Size,
}

impl GpuFrame {
    /// Bytes from one row to the next.
    pub fn stride(size: Size) -> u32 {
        size.width.next_multiple_of(wgpu::COPY_BYTES_PER_ROW_ALIGNMENT)
    }

    pub fn size(&self) -> Size {
        self.0.size
    }

    /// To copy into.
    pub fn buffer(&self) -> &wgpu::Buffer {
        &self.0.buffer
    }

    pub(crate) fn context(&self) -> &Arc<CudaContext> {
        self.0.imported.context()
    }

    /// A frame that refers to this one's memory, and does not keep it alive.
    pub(crate) fn to_ffmpeg(&self) -> Result<frame::Video> {
        let SharedMemory { imported, frames, size, .. } = &*self.0;
        Ok(frames.wrap(imported.address(), *size, Self::stride(*size))?)
    }
}

impl PartialEq for GpuFrame {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}
