//! From a view's [`FrameRequest`] to a [`VideoFrame`](crate::VideoFrame): a `ViewRenderer` draws
//! the scene, and a [`ViewEncoder`] waits for the device and encodes it.
//!
//! Players' frames go through them on `threads`, and back to their sessions, which send them.
//! Calibration's and benchmarks' go through a [`HeadlessStream`] on the caller's own thread.

mod encode;
mod encoder_probe;
mod headless;
mod permits;
mod render;
mod threads;

use std::{sync::Arc, time::Instant};

use codec::{CodecError, EncoderKind};
use protocol::cost::CpuPart;
use renderer::{GpuError, Renderer};
use telemetry::Stopwatch;

pub(crate) use self::{
    encode::MOST_SOFTWARE_PIXELS,
    encoder_probe::color_error,
    permits::PermitQueue,
    threads::{RenderThread, VideoStream},
};
pub use self::{
    encode::{AudioEncoder, ViewEncoder},
    encoder_probe::{EncoderReport, cuda_frames, probe},
    headless::{HeadlessFrame, HeadlessStream, HeadlessView},
    render::DrawnFrame,
};
use crate::{EncoderPool, FrameRequest, View};

#[derive(Debug, thiserror::Error)]
pub enum PipelineError {
    #[error(transparent)]
    Gpu(#[from] GpuError),
    #[error(transparent)]
    Codec(#[from] CodecError),
    #[error("{0} cannot start: {1}")]
    Unusable(EncoderKind, String),
}

pub(crate) type PipelineResult<T> = Result<T, PipelineError>;

/// What all the views on a device share.
pub struct Pipeline {
    pub renderer: Renderer,
    pub encoders: Arc<EncoderPool>,
}

/// Polls a view, which has no clock, and charges its frame with the time that composing took.
pub(crate) fn poll_request(view: &mut View, now: Instant) -> Option<FrameRequest> {
    let mut stopwatch = Stopwatch::start();
    let mut request = view.poll_frame(now)?;
    request.params.cost.charge(CpuPart::Scene, stopwatch.lap());
    Some(request)
}
