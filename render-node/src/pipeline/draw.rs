//! Drawing one view's frames.

use codec::GpuFrameAllocator;
use protocol::cost::CpuPart;
use renderer::{DrawTimes, FinishedFrame, GpuError, PendingFrame, RenderTarget, Renderer};
use telemetry::Stopwatch;

use super::{EncodeOrder, FrameRequest};

/// What a view keeps on the device from one frame to the next.
#[derive(Default)]
pub struct DrawStage {
    target: Option<RenderTarget>,
    has_allocator: bool,
}

/// A frame that the device has been given.
pub struct SubmittedFrame {
    pending: PendingFrame,
    order: EncodeOrder,
}

pub struct DrawnFrame {
    pub pixels: FinishedFrame,
    pub order: EncodeOrder,
    pub times: DrawTimes,
}

impl DrawStage {
    /// Starts drawing, for an encoder that takes frames from `allocator` or else from the processor.
    /// No more than [`renderer::FRAMES_IN_FLIGHT`] may be alive at once.
    pub fn draw(
        &mut self,
        renderer: &mut Renderer,
        request: FrameRequest,
        allocator: Option<&GpuFrameAllocator>,
    ) -> Result<SubmittedFrame, GpuError> {
        let mut stopwatch = Stopwatch::start();
        let FrameRequest { scene, passes, mut order } = request;
        let size = order.format.size;
        self.target.take_if(|old| old.size() != size || self.has_allocator != allocator.is_some());
        self.has_allocator = allocator.is_some();
        let target = self.target.get_or_insert_with(|| renderer.target(size, allocator.cloned()));
        let pending = renderer.draw(target, &scene, passes).ok_or(GpuError::Lost)?;
        let animation = pending.times.animation;
        order.cost.charge(CpuPart::Animation, animation);
        order.cost.charge(CpuPart::Drawing, stopwatch.lap().saturating_sub(animation));
        order.cost.memory_bytes = target.memory_bytes();
        Ok(SubmittedFrame { pending, order })
    }
}

impl SubmittedFrame {
    /// Waits for the device.
    pub fn wait(self) -> Result<DrawnFrame, GpuError> {
        let mut stopwatch = Stopwatch::start();
        let Self { pending, mut order } = self;
        let times = pending.times;
        let pixels = pending.wait()?;
        order.cost.gpu_ms = pixels.gpu_ms;
        order.cost.is_timed = pixels.gpu_ms.is_some();
        order.cost.charge(CpuPart::Drawing, stopwatch.lap());
        Ok(DrawnFrame { pixels, order, times })
    }
}
