//! FFmpeg: encoding video and sound, and decoding and recording video for checks and load tests.

mod backend;
mod decoder;
mod device;
mod encoder;
#[allow(unsafe_code, reason = "the FFmpeg boundary: what its safe wrapper does not reach")]
mod ffi;
mod frame;
mod mp4;
mod opus;

pub(crate) use self::opus::OpusEncoder;
pub use self::{
    backend::{Backend, Codec},
    decoder::VideoDecoder,
    device::EncoderDevice,
    encoder::{EncodedFrame, EncoderSettings, Region, VideoEncoder},
    frame::{FrameSource, YuvFrame},
    mp4::{ClipWriter, Mp4Writer},
};

#[derive(Debug, thiserror::Error)]
pub enum CodecError {
    #[error("this build of FFmpeg lacks it")]
    Missing,
    /// With FFmpeg's own last words, where it had any.
    #[error("{0}")]
    Ffmpeg(String),
    #[error("this version of FFmpeg ignores the options {0}")]
    IgnoredOptions(String),
    #[error(transparent)]
    Gpu(#[from] crate::GpuError),
}

impl From<ffmpeg_next::Error> for CodecError {
    fn from(error: ffmpeg_next::Error) -> Self {
        Self::Ffmpeg(ffi::take_complaint().unwrap_or_else(|| error.to_string()))
    }
}
