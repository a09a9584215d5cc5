//! Why encoding or decoding failed.

pub(crate) type Result<T, E = CodecError> = std::result::Result<T, E>;

#[derive(Debug, thiserror::Error)]
pub enum CodecError {
    #[error("this build of FFmpeg lacks it")]
    Missing,
    /// With the error that FFmpeg logged, if it logged one.
    #[error("{0}")]
    Ffmpeg(String),
    #[error("this version of FFmpeg ignores the options {0}")]
    IgnoredOptions(String),
    /// From CUDA or Vulkan, or because there is no suitable device.
    #[error("{0}")]
    Driver(String),
}
