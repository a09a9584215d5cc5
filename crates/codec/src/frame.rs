//! What a renderer hands to an encoder.

use protocol::{Size, video::FramePath};

use crate::GpuFrame;

#[derive(Clone, Copy)]
pub enum Frame<'a> {
    Cpu(Size, Pixels<'a>),
    Gpu(&'a GpuFrame),
}

impl Frame<'_> {
    pub fn size(&self) -> Size {
        match self {
            Self::Cpu(size, _) => *size,
            Self::Gpu(frame) => frame.size(),
        }
    }

    pub fn path(&self) -> FramePath {
        match self {
            Self::Cpu(..) => FramePath::Cpu,
            Self::Gpu(_) => FramePath::Gpu,
        }
    }
}

/// Rows of pixels, each `stride` bytes after the last.
#[derive(Clone, Copy)]
pub enum Pixels<'a> {
    /// Full-range, with four bytes a pixel.
    Rgba { bytes: &'a [u8], stride: usize, converter: RgbConverter },
    /// BT.709 in the limited range: the rows of luma, and straight after them those of chroma.
    Nv12 { bytes: &'a [u8], stride: usize },
}

/// What turns RGB into YUV on the CPU.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RgbConverter {
    Simd,
    /// FFmpeg's general scaler, which is the benchmarks' baseline.
    Swscale,
}
