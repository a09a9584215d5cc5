//! The memory that an encoder's session takes.

use codec::{EncoderConfig, VideoEncoder, VideoFormat};
use protocol::Size;

use super::probe::SMALL_FORMAT;

/// An NV12 frame's.
const BYTES_PER_PIXEL: f32 = 1.5;

const READINGS: usize = 2;

/// What a session can take, beside its fixed part.
const PLAUSIBLE_FRAMES: std::ops::RangeInclusive<f32> = 1.0..=48.0;

#[derive(Clone, Copy, Debug)]
pub(super) struct SessionMemory {
    fixed_bytes: f32,
    bytes_per_pixel: f32,
}

impl SessionMemory {
    /// Where no driver tells: six frames, for its input, its references and their padding.
    pub(super) const ESTIMATE: Self =
        Self { fixed_bytes: 0.0, bytes_per_pixel: 6.0 * BYTES_PER_PIXEL };

    /// From what opening it at two sizes takes of its GPU's free memory. `None` if the driver does
    /// not tell, or if another program has visibly spoilt the readings.
    pub(super) fn measure(config: &EncoderConfig) -> Option<Self> {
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
    pub(super) fn with_uploads(self) -> Self {
        Self { bytes_per_pixel: self.bytes_per_pixel + 2.0 * BYTES_PER_PIXEL, ..self }
    }

    pub(super) fn bytes(self, size: Size) -> u32 {
        (self.fixed_bytes + self.bytes_per_pixel * size.pixels() as f32) as u32
    }
}
