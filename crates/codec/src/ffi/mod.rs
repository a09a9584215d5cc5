//! Safe wrappers for the calls that need `unsafe`.

pub(crate) mod cuda;
pub(crate) mod ffmpeg;
pub(crate) mod hwcontext;
pub(crate) mod meshopt;
pub(crate) mod vulkan;
