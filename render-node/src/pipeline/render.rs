//! Drawing views' frames with the renderer that all views share.

use std::time::Duration;

use codec::GpuFrameAllocator;
use protocol::{Size, cost::CpuPart};
use renderer::{
    DrawTimes, FinishedFrame, FrameJob, GpuError, PendingFrame, RenderTarget, Renderer,
};
use telemetry::Stopwatch;

use crate::{EncodeParams, FrameRequest};

/// What a view keeps on the device from one frame to the next.
#[derive(Default)]
pub(super) struct ViewRenderer {
    target: Option<RenderTarget>,
    has_allocator: bool,
}

/// A frame that the device has been given.
pub(super) struct SubmittedFrame {
    pending: PendingFrame,
    params: EncodeParams,
}

pub struct DrawnFrame {
    pub pixels: FinishedFrame,
    pub params: EncodeParams,
    pub times: DrawTimes,
}

/// A frame to draw, for an encoder that takes frames from `allocator` or else from the processor.
pub(super) struct DrawRequest<'a> {
    pub(super) view: &'a mut ViewRenderer,
    pub(super) request: &'a FrameRequest,
    pub(super) allocator: Option<&'a GpuFrameAllocator>,
}

/// Starts drawing frames of different views together. No more than [`renderer::FRAMES_IN_FLIGHT`] of
/// one view's may be alive at once.
pub(super) fn draw_all(
    renderer: &mut Renderer,
    frames: &mut [DrawRequest],
) -> Vec<Result<SubmittedFrame, GpuError>> {
    let mut stopwatch = Stopwatch::start();
    let jobs = frames.iter_mut().map(|DrawRequest { view, request, allocator }| FrameJob {
        target: view.target(renderer, request.params.format.size, *allocator),
        scene: &request.scene,
        passes: request.passes,
    });
    let mut jobs: Vec<_> = jobs.collect();
    let pending = renderer.draw_all(&mut jobs);
    let memory: Vec<_> = jobs.iter().map(|job| job.target.memory_bytes()).collect();
    let animation: Duration = pending.iter().flatten().map(|frame| frame.times.animation).sum();
    // What is done once for them all is the cost of each alike.
    let [animation, drawing] = [animation, stopwatch.lap().saturating_sub(animation)]
        .map(|time| time / frames.len().max(1) as u32);
    let submitted =
        pending.into_iter().zip(frames).zip(memory).map(|((pending, frame), memory_bytes)| {
            let mut params = frame.request.params.clone();
            params.cost.charge(CpuPart::Animation, animation);
            params.cost.charge(CpuPart::Drawing, drawing);
            params.cost.memory_bytes = memory_bytes;
            Ok(SubmittedFrame { pending: pending.ok_or(GpuError::Lost)?, params })
        });
    submitted.collect()
}

impl ViewRenderer {
    fn target(
        &mut self,
        renderer: &mut Renderer,
        size: Size,
        allocator: Option<&GpuFrameAllocator>,
    ) -> &mut RenderTarget {
        self.target.take_if(|old| old.size() != size || self.has_allocator != allocator.is_some());
        self.has_allocator = allocator.is_some();
        self.target.get_or_insert_with(|| renderer.target(size, allocator.cloned()))
    }
}

impl SubmittedFrame {
    /// Waits for the device.
    pub(super) fn wait(self) -> Result<DrawnFrame, GpuError> {
        let mut stopwatch = Stopwatch::start();
        let Self { pending, mut params } = self;
        let times = pending.times;
        let pixels = pending.wait()?;
        params.cost.gpu_ms = pixels.gpu_ms;
        params.cost.is_timed = pixels.gpu_ms.is_some();
        params.cost.charge(CpuPart::Drawing, stopwatch.lap());
        Ok(DrawnFrame { pixels, params, times })
    }
}
