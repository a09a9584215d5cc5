//! Which encoders work on a machine, and sharing their sessions among views.

mod memory;
mod pool;
mod probe;

use codec::{EncoderConfig, GpuFrameAllocator};
use protocol::{Size, mode::FramePath};

use self::memory::SessionMemory;
pub use self::{
    pool::EncoderPool,
    probe::{EncoderReport, cuda_frames, probe},
};
pub(crate) use self::{
    pool::{EncoderSession, Failures},
    probe::color_error,
};

/// An encoder, as it was found to work.
#[derive(Clone, Debug)]
pub struct WorkingEncoder {
    pub config: EncoderConfig,
    /// The source of frames that it takes without a read-back, if it takes any.
    pub allocator: Option<GpuFrameAllocator>,
    /// Why there is none, though its API could have one.
    pub read_back_reason: Option<String>,
    memory: SessionMemory,
}

impl From<EncoderConfig> for WorkingEncoder {
    /// One that takes its frames from the processor.
    fn from(config: EncoderConfig) -> Self {
        Self { config, allocator: None, read_back_reason: None, memory: SessionMemory::ESTIMATE }
    }
}

impl WorkingEncoder {
    pub fn frame_path(&self) -> FramePath {
        if self.allocator.is_some() { FramePath::Gpu } else { FramePath::Cpu }
    }

    /// The GPU that it runs on, if that is not the device that draws.
    pub fn other_gpu(&self) -> Option<&codec::GpuIdentity> {
        self.config.device.gpu().filter(|gpu| !gpu.is_drawing).map(|gpu| &gpu.identity)
    }

    pub(crate) fn memory_bytes(&self, size: Size) -> u32 {
        self.memory.bytes(size)
    }
}
