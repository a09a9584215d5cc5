//! The encoders that work on a machine, and sharing their sessions among views.

mod pool;

use codec::{EncoderConfig, GpuFrameAllocator, VideoEncoder, VideoFormat};
use protocol::{
    Size,
    video::{FRAMES_PER_SECOND, FramePath},
};

pub use self::pool::EncoderPool;
pub(crate) use self::pool::{EncoderChooser, EncoderSession};

/// A format that every encoder takes.
pub(crate) const SMALL_FORMAT: VideoFormat = VideoFormat {
    size: Size::new(640, 360),
    fps: FRAMES_PER_SECOND,
    bits_per_second: 1_500_000,
    regions: false,
};

/// An NV12 frame's.
const BYTES_PER_PIXEL: f32 = 1.5;

const READINGS: usize = 2;

/// The frames' worth of memory that a session can take, beside its fixed part.
const PLAUSIBLE_FRAMES: std::ops::RangeInclusive<f32> = 1.0..=48.0;

/// An encoder, as it was found to work.
#[derive(Clone, Debug)]
pub struct WorkingEncoder {
    pub config: EncoderConfig,
    /// The source of frames that it takes without a read-back, if it takes any.
    pub allocator: Option<GpuFrameAllocator>,
    /// Why there is none, though its API could have one.
    pub read_back_reason: Option<String>,
    pub(crate) memory: SessionMemory,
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
        self.config.device.gpu().filter(|gpu| !gpu.is_rendering).map(|gpu| &gpu.identity)
    }
}

/// The memory that an encoder's session takes.
#[derive(Clone, Copy, Debug)]
pub(crate) struct SessionMemory {
    fixed_bytes: f32,
    bytes_per_pixel: f32,
}

impl SessionMemory {
    /// Where no driver tells: six frames, for its input, its references and their padding.
    pub(crate) const ESTIMATE: Self =
        Self { fixed_bytes: 0.0, bytes_per_pixel: 6.0 * BYTES_PER_PIXEL };

    /// From what opening it at two sizes takes of its GPU's free memory. `None` if the driver does
    /// not tell, or if another program has visibly spoilt the readings.
    pub(crate) fn measure(config: &EncoderConfig) -> Option<Self> {
        let taken_at = |size: Size| {
            let before = config.device.free_memory_bytes()?;
            let _open =
                VideoEncoder::open(config.clone(), VideoFormat { size, ..SMALL_FORMAT }).ok()?;
            Some(before.checked_sub(config.device.free_memory_bytes()?)? as f32)
        };
        let small = SMALL_FORMAT.size;
        let large = Size::new(1920, 1080);
        // The first session of all also loads what later ones share, and others may allocate too.
        let least_at = |size| (0..READINGS).filter_map(|_| taken_at(size)).reduce(f32::min);
        let least = least_at(small)?;
        let bytes_per_pixel = (least_at(large)? - least) / (large.pixels() - small.pixels()) as f32;
        let fixed_bytes = (least - bytes_per_pixel * small.pixels() as f32).max(0.0);
        PLAUSIBLE_FRAMES
            .contains(&(bytes_per_pixel / BYTES_PER_PIXEL))
            .then_some(Self { fixed_bytes, bytes_per_pixel })
    }

    /// For one that is given frames from the processor, and so keeps two to upload them into.
    pub(crate) fn with_uploads(self) -> Self {
        Self { bytes_per_pixel: self.bytes_per_pixel + 2.0 * BYTES_PER_PIXEL, ..self }
    }

    pub(crate) fn bytes(self, size: Size) -> u32 {
        (self.fixed_bytes + self.bytes_per_pixel * size.pixels() as f32) as u32
    }
}
