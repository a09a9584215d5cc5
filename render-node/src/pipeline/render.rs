//! Drawing one view's frames with the renderer that all views share.

use codec::GpuFrameAllocator;
use protocol::cost::CpuPart;
use renderer::{DrawTimes, FinishedFrame, GpuError, PendingFrame, RenderTarget, Renderer};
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

impl ViewRenderer {
    /// Starts drawing, for an encoder that takes frames from `allocator` or else from the processor.
    /// No more than [`renderer::FRAMES_IN_FLIGHT`] may be alive at once.
    pub(super) fn draw(
        &mut self,
        renderer: &mut Renderer,
        request: FrameRequest,
        allocator: Option<&GpuFrameAllocator>,
    ) -> Result<SubmittedFrame, GpuError> {
        let mut stopwatch = Stopwatch::start();
        let FrameRequest { scene, passes, mut params } = request;
        let size = params.format.size;
        self.target.take_if(|old| old.size() != size || self.has_allocator != allocator.is_some());
        self.has_allocator = allocator.is_some();
        let target = self.target.get_or_insert_with(|| renderer.target(size, allocator.cloned()));
        let pending = renderer.draw(target, &scene, passes).ok_or(GpuError::Lost)?;
        let animation = pending.times.animation;
        params.cost.charge(CpuPart::Animation, animation);
        params.cost.charge(CpuPart::Drawing, stopwatch.lap().saturating_sub(animation));
        params.cost.memory_bytes = target.memory_bytes();
        Ok(SubmittedFrame { pending, params })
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
