//! A frame on its way out: into memory that an encoder shares, or back to the CPU.

use std::{sync::Arc, time::Duration};

use codec::{Frame, GpuFrame, GpuFrameAllocator, Pixels};
use crossbeam_channel::{Receiver, bounded};
use parking_lot::Mutex;
use protocol::{Size, cost::GpuPass};
use wgpu::{Buffer, BufferAsyncError, BufferUsages, CommandEncoder, SubmissionIndex, Texture};

use crate::{Gpu, GpuError, YuvConversion, timer::PassTimer};

/// Frames of one view that can be under way at once: one being drawn, and one being encoded.
pub const FRAMES_IN_FLIGHT: usize = 2;

/// Where a frame's rows lie in its buffer: RGBA, or luma and then chroma.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct FrameLayout {
    pub(crate) size: Size,
    pub(crate) conversion: YuvConversion,
}

impl FrameLayout {
    fn stride(self) -> u32 {
        match self.conversion {
            YuvConversion::Shader => GpuFrame::stride(self.size),
            YuvConversion::Cpu(_) => {
                (self.size.width * 4).next_multiple_of(wgpu::COPY_BYTES_PER_ROW_ALIGNMENT)
            }
        }
    }

    fn bytes(self) -> u64 {
        let first_plane = u64::from(self.stride()) * u64::from(self.size.height);
        first_plane * if self.conversion == YuvConversion::Shader { 3 } else { 2 } / 2
    }
}

#[derive(Clone)]
struct OutputBuffers {
    /// The pixels, unless they are `shared`, and after them the passes' timestamps.
    read_back: Buffer,
    shared: Option<GpuFrame>,
}

/// Free buffers, the most recently used last. One is allocated only when the pool is empty.
#[derive(Clone, Default)]
pub(crate) struct BufferPool(Arc<Mutex<Vec<OutputBuffers>>>);

/// Where one view's frames go.
pub(crate) struct ViewOutputs {
    layout: FrameLayout,
    allocator: Option<GpuFrameAllocator>,
    free: BufferPool,
    /// Each frame that is under way holds a clone.
    in_flight: Arc<()>,
}

impl ViewOutputs {
    /// Frames that are read back use the buffers of `pool`, which other views share.
    pub(crate) fn new(
        layout: FrameLayout,
        pool: &BufferPool,
        allocator: Option<GpuFrameAllocator>,
    ) -> Self {
        // An encoder keeps each GPU frame that it is given, so those cannot be shared between views.
        let free = if allocator.is_some() { BufferPool::default() } else { pool.clone() };
        Self { layout, allocator, free, in_flight: Arc::default() }
    }

    /// Counts the buffers that it may yet allocate.
    pub(crate) fn memory_bytes(&self) -> u64 {
        self.layout.bytes() * FRAMES_IN_FLIGHT as u64
    }

    /// `None` while the view has as many frames under way as it may.
    pub(crate) fn acquire(&self, gpu: &Gpu) -> Option<FrameOutput> {
        if Arc::strong_count(&self.in_flight) > FRAMES_IN_FLIGHT {
            return None;
        }
        let free = self.free.0.lock().pop();
        Some(FrameOutput {
            layout: self.layout,
            buffers: free.unwrap_or_else(|| self.allocate(gpu)),
            is_mapped: false,
            pool: self.free.clone(),
            _in_flight: self.in_flight.clone(),
        })
    }

    fn allocate(&self, gpu: &Gpu) -> OutputBuffers {
        let frame = self.allocator.as_ref().map(|allocator| allocator.allocate(self.layout.size));
        let shared = frame.transpose().unwrap_or_else(|error| {
            tracing::warn!(%error, "a view's frames must be read back");
            None
        });
        let size = PassTimer::BYTES + if shared.is_some() { 0 } else { self.layout.bytes() };
        let read_back = gpu.create_buffer(size, BufferUsages::MAP_READ | BufferUsages::COPY_DST);
        OutputBuffers { read_back, shared }
    }
}

/// One frame's buffers, which are free again when this is dropped.
pub(crate) struct FrameOutput {
    layout: FrameLayout,
    buffers: OutputBuffers,
    is_mapped: bool,
    pool: BufferPool,
    _in_flight: Arc<()>,
}

impl FrameOutput {
    pub(crate) fn read_back(&self) -> &Buffer {
        &self.buffers.read_back
    }

    pub(crate) fn copy_from(&self, encoder: &mut CommandEncoder, texture: &Texture) {
        let buffer = self.buffers.shared.as_ref().map_or(self.read_back(), GpuFrame::buffer);
        let bytes_per_row = Some(self.layout.stride());
        let layout = wgpu::TexelCopyBufferLayout { offset: 0, bytes_per_row, rows_per_image: None };
        let target = wgpu::TexelCopyBufferInfo { buffer, layout };
        encoder.copy_texture_to_buffer(texture.as_image_copy(), target, texture.size());
    }
}

impl Drop for FrameOutput {
    fn drop(&mut self) {
        if self.is_mapped {
            self.read_back().unmap();
        }
        self.pool.0.lock().push(self.buffers.clone());
    }
}

/// Parts of the time that drawing a frame took.
#[derive(Clone, Copy, Debug, Default)]
pub struct DrawTimes {
    /// CPU time for posing its models.
    pub animation: Duration,
    /// Wall-clock time for submitting it. Some drivers do much of the device's work there.
    pub submission: Duration,
}

/// A frame that the GPU may still be drawing. Whoever needs it waits for it, so the thread that
/// draws never does.
pub struct PendingFrame {
    gpu: Gpu,
    output: FrameOutput,
    submission: Option<SubmissionIndex>,
    mapping: Receiver<Result<(), BufferAsyncError>>,
    is_timed: bool,
    pub times: DrawTimes,
}

impl PendingFrame {
    pub(crate) fn new(
        gpu: &Gpu,
        mut output: FrameOutput,
        submission: Option<SubmissionIndex>,
        is_timed: bool,
        times: DrawTimes,
    ) -> Self {
        let (done, mapping) = bounded(1);
        output.read_back().map_async(wgpu::MapMode::Read, .., move |result| _ = done.send(result));
        output.is_mapped = true;
        Self { gpu: gpu.clone(), output, submission, mapping, is_timed, times }
    }

    pub fn wait(self) -> Result<FinishedFrame, GpuError> {
        let wait = wgpu::PollType::Wait { submission_index: self.submission, timeout: None };
        self.gpu.device.poll(wait).map_err(|_| GpuError::Lost)?;
        // Another thread's poll can finish the mapping, and waiting for that one's call is brief.
        let mapped = self.mapping.recv_timeout(protocol::limits::PEER_TIMEOUT);
        if !matches!(mapped, Ok(Ok(()))) || self.gpu.has_failed() {
            return Err(GpuError::Lost);
        }
        let bytes = self.output.read_back().get_mapped_range(..).map_err(|_| GpuError::Lost)?;
        let gpu_ms = self.is_timed.then(|| PassTimer::read(&self.gpu, &bytes));
        Ok(FinishedFrame { bytes, output: self.output, gpu_ms })
    }
}

/// A frame that has been drawn. Nothing draws on it until this is dropped.
pub struct FinishedFrame {
    /// Before `output`, which unmaps it.
    bytes: wgpu::BufferView,
    output: FrameOutput,
    /// The device's time for each pass, if this frame's were measured.
    pub gpu_ms: Option<[f32; GpuPass::COUNT]>,
}

impl FinishedFrame {
    pub fn frame(&self) -> Frame<'_> {
        if let Some(shared) = &self.output.buffers.shared {
            return Frame::Gpu(shared);
        }
        let layout = self.output.layout;
        let bytes = &self.bytes[..self.read_back_bytes()];
        let stride = layout.stride() as usize;
        let pixels = match layout.conversion {
            YuvConversion::Shader => Pixels::Nv12 { bytes, stride },
            YuvConversion::Cpu(converter) => Pixels::Rgba { bytes, stride, converter },
        };
        Frame::Cpu(layout.size, pixels)
    }

    /// The bytes of pixels that came back to the CPU.
    pub fn read_back_bytes(&self) -> usize {
        self.bytes.len() - PassTimer::BYTES as usize
    }

    /// # Panics
    ///
    /// Unless it is converted on the CPU, since otherwise there is only YUV.
    pub fn to_image(&self) -> image::RgbImage {
        let Frame::Cpu(size, Pixels::Rgba { bytes, stride, .. }) = self.frame() else {
            panic!("the frame was converted by a shader");
        };
        image::RgbImage::from_fn(size.width, size.height, |x, y| {
            let pixel = &bytes[y as usize * stride + x as usize * 4..];
            image::Rgb([pixel[0], pixel[1], pixel[2]])
        })
    }
}
